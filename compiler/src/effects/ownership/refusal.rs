//! The text of every refusal that the effects give: what the body does, where, through which calls, and the way out.

use super::admit::Written;
use crate::diagnostic::{Code, Diagnostic, Note};
use crate::effects::Context;
use crate::effects::summaries::path::{Path, Root, Step};
use crate::effects::summaries::summary::{Kind, Witness};
use crate::interface::{HostEffect, HostId, MemberKind};
use crate::ir::{self, Purpose};
use crate::region::{Region, Shape};
use crate::source::{Sources, Span};
use crate::types::{Type, TypeId};

#[derive(Clone, Debug)]
pub struct Refusal {
    /// Without the statement's name before it or the position after it.
    pub message: String,
    pub span: Span,
    /// The calls from the body to the construct.
    pub calls: Vec<Note>,
    pub hint: String,
}

/// The way by which a refusal was reached does not make it another, so recursion gives finitely many.
impl PartialEq for Refusal {
    fn eq(&self, other: &Self) -> bool {
        (&self.message, self.span) == (&other.message, other.span)
    }
}

impl Eq for Refusal {}

impl std::hash::Hash for Refusal {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.message, self.span).hash(state);
    }
}

impl Refusal {
    /// The message of the error that is raised. A callee that is refused when it is called has no statement's name.
    pub fn text(&self, statement: Option<&str>, sources: &Sources) -> String {
        let prefix = statement.map(|name| format!("{name}: ")).unwrap_or_default();
        let position =
            if sources.is_library(self.span) { String::new() } else { format!(" at {}", sources.position(self.span)) };
        format!("{prefix}{}{position}", self.message)
    }

    pub fn diagnostic(&self, statement: Option<&str>, sources: &Sources) -> Diagnostic {
        Diagnostic {
            notes: self.calls.clone(),
            ..Code::RefusedLoop.error(self.span, self.text(statement, sources)).hint(&self.hint)
        }
    }
}

fn at(span: Span, message: impl Into<String>, hint: impl Into<String>) -> Refusal {
    Refusal { message: message.into(), span, calls: Vec::new(), hint: hint.into() }
}

/// The links of a witness that stand in the script's own text.
fn visible<'w>(context: Context<'_>, witness: &'w Witness) -> Vec<&'w Witness> {
    let is_shown = |link: &&Witness| {
        !context.sources.is_library(link.span) && context.module.functions[link.function].purpose != Purpose::Glue
    };
    witness.chain().filter(is_shown).collect()
}

fn witnessed(context: Context<'_>, witness: &Witness, message: impl Into<String>, hint: impl Into<String>) -> Refusal {
    let links = visible(context, witness);
    let call = |pair: &[&Witness]| Note {
        span: pair[0].span,
        message: format!("this runs {}", describe(&context.module.functions[pair[1].function])),
    };
    let calls = links.windows(2).filter(|pair| pair[0].span != pair[1].span).map(call).collect();
    Refusal { calls, ..at(links.last().map_or(witness.span, |link| link.span), message, hint) }
}

fn describe(function: &ir::Function) -> String {
    match &function.purpose {
        Purpose::Constructor(class) => format!("the constructor of '{class}'"),
        Purpose::FieldInitializer(class) => format!("a field initializer of '{class}'"),
        Purpose::Destructor(class) => format!("the destructor of '{class}'"),
        _ if function.name == "lambda" => "a lambda".into(),
        _ if function.name.ends_with(" body") => format!("the {}", function.name),
        _ => format!("'{}'", function.name),
    }
}

/// Names the innermost constructor, field initializer or destructor on the way, since no call of it may be in sight.
fn construction(context: Context<'_>, witness: &Witness) -> String {
    let functions = witness.chain().map(|link| &context.module.functions[link.function]);
    let implicit = functions.filter(|function| {
        matches!(function.purpose, Purpose::Constructor(_) | Purpose::FieldInitializer(_) | Purpose::Destructor(_))
    });
    implicit.last().map(|function| format!(" in {}", describe(function))).unwrap_or_default()
}

/// The variable that a path starts in, and how many of its steps lie behind that name.
fn variable_of(context: Context<'_>, region: &Region, path: &Path) -> (String, usize) {
    let (module, types) = (context.module, &context.module.types);
    let mut name = match path.root {
        Root::Global(global) => module.globals[global].name.clone(),
        Root::Parameter(at) => module.functions[region.element]
            .parameters
            .get(at)
            .map(|parameter| parameter.name.clone())
            .unwrap_or_default(),
        _ => String::new(),
    };
    let mut used = 0;
    for (at, step) in path.steps.iter().enumerate() {
        match *step {
            // A lambda's field is the variable that it captured, and a method knows its object's fields by their names.
            Step::Field { owner, offset, .. } if let Some(class) = types.class_of(owner) => {
                let is_variable =
                    types.classes[class].kind == crate::types::ClassKind::Lambda || (name == "this" && used == at);
                let fields = types
                    .objects_under(class)
                    .into_iter()
                    .filter_map(|object| types.class_of(object))
                    .flat_map(|class| &types.classes[class].fields);
                if is_variable && let Some(field) = fields.into_iter().find(|field| field.offset == offset) {
                    (name, used) = (field.name.clone(), at + 1);
                }
            }
            Step::Follow(_) if used == at => used += 1,
            _ => {}
        }
    }
    (name, used)
}

pub fn name_of(context: Context<'_>, region: &Region, path: &Path) -> String {
    variable_of(context, region, path).0
}

/// Whether the variable that a path starts in is one of the library's own.
pub fn is_librarys(context: Context<'_>, region: &Region, path: &Path) -> bool {
    let types = &context.module.types;
    let named = &path.steps[..variable_of(context, region, path).1];
    let captor = named.iter().rev().find_map(|step| match *step {
        Step::Field { owner, .. } => types.class_of(owner),
        _ => None,
    });
    context.sources.is_library(match (captor, path.root) {
        (Some(class), _) => types.classes[class].span,
        (None, Root::Global(global)) => context.module.globals[global].span,
        _ => region.span,
    })
}

pub fn serial_call(context: Context<'_>, host: HostId, witness: &Witness) -> Refusal {
    let function = &context.interface.functions[host];
    let (name, class) = (&function.name, context.interface.owner(function).unwrap_or_default());
    let message = match function.member.as_ref().map(|member| member.kind) {
        _ if function.effect == HostEffect::Reentrant => {
            format!("host function '{name}' calls back into the script and cannot be called in a parallel body")
        }
        Some(MemberKind::Constructor) => {
            let what = match hybrid(context, witness) {
                Some(hybrid) => format!("class '{hybrid}' has a host base '{class}'"),
                None => format!("host class '{class}' is"),
            };
            format!("{what} marked serial_only_constructor() and cannot be constructed in a parallel body")
        }
        Some(_) => format!(
            "host static method '{class}::{name}' is marked serial_static_method() and cannot be called in a parallel body"
        ),
        None => format!(
            "host function '{name}' is marked serial_function() and cannot be called in a parallel body{}",
            construction(context, witness)
        ),
    };
    // It is the construction of the script's class that is refused, and not a line of its constructor.
    if let Some(class) = hybrid(context, witness).filter(|_| function.member.is_some()) {
        let outside = witness.chain().take_while(|link| constructed(context, link) != Some(class));
        let span =
            outside.filter(|link| !context.sources.is_library(link.span)).last().map_or(witness.span, |link| link.span);
        return at(span, message, "construct it before the loop");
    }
    let hint = if name == "print" {
        "store the text and print it after the loop, or use eprint"
    } else {
        "call it before or after the loop"
    };
    witnessed(context, witness, message, hint)
}

/// The class over a host's object whose instance the link's function makes.
fn constructed<'c>(context: Context<'c>, link: &Witness) -> Option<&'c str> {
    let (function, types) = (&context.module.functions[link.function], &context.module.types);
    let result = *function.blocks[ir::Function::ENTRY].parameters.first()?;
    let class = types.class_of(function.insts[result].ty).filter(|&class| types.classes[class].base.is_some())?;
    let is_constructor = function.parameters[0].role == ir::Role::Result && function.purpose != Purpose::Function;
    (is_constructor && types.classes[types.root_of(class)].host.is_some()).then_some(&types.classes[class].name)
}

/// The script's class whose construction leads to that of a host's object.
fn hybrid<'c>(context: Context<'c>, witness: &Witness) -> Option<&'c str> {
    let links: Vec<_> = witness.chain().collect();
    let is_own = links
        .last()
        .is_some_and(|link| matches!(context.module.functions[link.function].purpose, Purpose::Constructor(_)));
    links.iter().rev().skip(1).take_while(|_| is_own).map_while(|link| constructed(context, link)).last()
}

/// A refusal that was made further in.
pub fn nested(context: Context<'_>, inner: &Refusal, witness: &Witness) -> Refusal {
    Refusal { calls: witnessed(context, witness, "", "").calls, ..inner.clone() }
}

pub fn yields(span: Span) -> Refusal {
    at(
        span,
        "body yields, which would suspend one element in the middle of the loop",
        "collect the values in an array, and yield them after the loop",
    )
}

pub fn draws_where_it_may_not(context: Context<'_>, witness: &Witness) -> Refusal {
    let message = "a destructor, a weight, a key, a less or a scan's op may not draw from a captured generator";
    witnessed(context, witness, message, "draw the numbers beforehand, and keep them with the elements")
}

pub fn observer_writes(context: Context<'_>, witness: &Witness) -> Refusal {
    witnessed(
        context,
        witness,
        "a weight, a key, a less or a scan's op may not write what its arguments reach",
        "make the change in a parallel_for of its own",
    )
}

pub fn unknown_callee(span: Span, passes_handles: bool) -> Refusal {
    let what =
        if passes_handles { "hand a handle to another function value" } else { "draw from a captured generator" };
    at(
        span,
        format!("a function that is not known until it is called may not {what} in a parallel body"),
        "let the body capture the function itself",
    )
}

pub fn enclosing_write(context: Context<'_>, region: &Region, kind: &Kind, path: &Path, witness: &Witness) -> Refusal {
    const READ_ONLY: &str = "captured reads are read-only";
    let (name, used) = variable_of(context, region, path);
    let (rest, within) = (&path.steps[used..], construction(context, witness));
    let is_member =
        matches!(rest.last(), Some(Step::Field { .. })) && rest.iter().all(|step| !matches!(step, Step::Index(..)));
    let is_generator = Some(path.ty()) == context.module.generator;
    let output = region.outputs.iter().find(|output| output.array.name == name);
    let own = "write the element, a zipped array or out[i]; for a total, use parallel_reduce";
    let (message, hint) = match kind {
        Kind::Bind(note) if matches!(&context.module.notes[*note], ir::Note::Receiver { method, .. } if method == "store_element") =>
        {
            let message = format!("body writes a bit of captured '{name}', which shares its word with others");
            (message, "write an array<bool>, and make the bits from that")
        }
        Kind::Bind(note) if let ir::Note::Receiver { method, class } = &context.module.notes[*note] => (
            format!(
                "method '{method}' of '{class}' writes its object, and captured '{name}' is read-only (write a local copy, or the element)"
            ),
            own,
        ),
        Kind::Bind(note)
            if let ir::Note::Argument { function, parameter, read_only_as } = &context.module.notes[*note] =>
        {
            let advice = read_only_as
                .as_ref()
                .map(|fixed| format!("; '{function}' only reads it: declare it {fixed}"))
                .unwrap_or_default();
            let hint = if read_only_as.is_some() {
                "declare the parameter const"
            } else {
                "pass a local copy, the element or out[i]"
            };
            (
                format!(
                    "argument passes enclosing state '{name}' to reference parameter '{parameter}' of '{function}' ({READ_ONLY}{advice})"
                ),
                hint,
            )
        }
        Kind::HostWrite(host) if is_generator => {
            let function = &context.interface.functions[*host].name;
            let reason = "seed before the loop: each element draws its own stream from it";
            (
                format!("{function} cannot be called on captured '{name}' in a parallel body ({reason})"),
                "or make a generator in the body",
            )
        }
        Kind::Draw => (
            format!("body draws from a generator inside '{name}' that is not the element's own"),
            "capture one generator, or give each element its own: rngs[i]",
        ),
        _ if let Some(output) = output => (beyond_slot(output), "use one form of index for it throughout the body"),
        _ if is_member => (format!("member store reaches captured state '{name}' ({READ_ONLY}){within}"), own),
        _ if rest.iter().any(|step| matches!(step, Step::Index(..))) => (
            format!("body writes enclosing state '{name}'{within}"),
            "an element owns out[i + c], a row out[i * k + e], a column out[e * n + i] or out[order[i]], with i the loop variable; \
             to change other elements, collect events with parallel_flat_map and apply them afterwards",
        ),
        Kind::Bind(_) => {
            (format!("body writes enclosing state '{name}'{within}"), "to only read it, bind a const reference")
        }
        _ => (format!("body writes enclosing state '{name}'{within}"), own),
    };
    witnessed(context, witness, message, hint)
}

fn beyond_slot(output: &crate::region::Output) -> String {
    let (name, variable) = (&output.array.name, &output.variable);
    match output.shape {
        Shape::Slot if output.layout.is_none() => {
            format!("body touches '{name}' beyond the slot it writes, {name}[{variable}]")
        }
        Shape::Slot => format!("body touches '{name}' beyond the slot it writes, which is one for each {variable}"),
        Shape::Row => format!("body touches '{name}' beyond the row it writes, {name}[{variable} * k + e]"),
        Shape::Block => format!("body touches '{name}' beyond the block it writes, {name}[{variable} + e]"),
        Shape::Column => format!("body touches '{name}' beyond the column it writes, {name}[e * n + {variable}]"),
    }
}

/// `written` is the array that the read is sure to meet, if that is known before the loop runs.
pub fn reads_written(
    context: Context<'_>,
    region: &Region,
    path: &Path,
    written: Option<&Written>,
    witness: &Witness,
) -> Refusal {
    let output =
        written.and_then(|written| region.outputs.iter().find(|output| output.array.address == written.array.address));
    let message = output
        .map_or_else(|| format!("body reads '{}', which the loop writes", name_of(context, region, path)), beyond_slot);
    witnessed(
        context,
        witness,
        message,
        "read from a copy made before the loop, which costs nothing until it is written",
    )
}

pub fn element_holds_captured(context: Context<'_>, region: &Region, path: &Path, witness: &Witness) -> Refusal {
    let message = format!(
        "an element holds the object of captured '{}', which other elements read",
        name_of(context, region, path)
    );
    witnessed(context, witness, message, "copy the object before the loop, and read the copy")
}

pub fn foreign_host_object(context: Context<'_>, region: &Region, path: &Path, witness: &Witness) -> Refusal {
    let name = name_of(context, region, path);
    let place = if name.is_empty() { "whose origin is not known".into() } else { format!("inside '{name}'") };
    let message = format!("body uses a host object {place}, which other elements may reach");
    witnessed(context, witness, message, "copy it into a variable before the loop and capture that, or zip its array")
}

pub fn foreign_handle(context: Context<'_>, region: &Region, path: &Path, witness: &Witness) -> Refusal {
    let types = &context.module.types;
    let first = path.steps.iter().position(|step| matches!(step, Step::Deref(_))).unwrap_or(0);
    let name = name_of(context, region, &path.prefix(first));
    let what = match types[path.type_at(first)] {
        _ if name.is_empty() => "a handle whose origin is not known".into(),
        Type::Weak(_) if first == 0 => format!("captured weak_ptr '{name}'"),
        _ => format!("a handle inside '{name}'"),
    };
    let hint = match (path.steps.first(), &types[path.type_at(first)]) {
        (Some(Step::Index(..)), &Type::Shared(object)) if first == 1 && object != TypeId::VOID => {
            format!("hold the objects by value, in an array<{}>, or walk this array as the range", types.name(object))
        }
        (_, Type::Weak(_)) => "lock it before the loop, and capture the shared_ptr".into(),
        _ => "copy the handle into a variable before the loop and capture that, or hold the object by value".into(),
    };
    let message =
        format!("body follows {what}, whose object other elements may reach{}", construction(context, witness));
    witnessed(context, witness, message, hint)
}
