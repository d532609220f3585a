//! The text of every refusal that the effects give: what the body does, where, through which calls, why elements
//! could collide there, and the way out.

use super::names::{name_of, variable_of};
use super::rewrites::Rewrite;
use super::verdict::Written;
use crate::diagnostic::{Code, Diagnostic, Note};
use crate::effects::Context;
use crate::effects::summaries::path::{Path, Step};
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
    /// One of those calls is another parallel statement, which is refused for the same reason.
    pub is_in_inner_statement: bool,
    /// Which elements could collide, or what could not be seen.
    pub reason: Note,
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
            notes: [&self.reason].into_iter().chain(&self.calls).cloned().collect(),
            ..Code::RefusedLoop.error(self.span, self.text(statement, sources)).hint(&self.hint)
        }
    }
}

/// A refusal without its place.
struct Wording {
    message: String,
    reason: String,
    hint: String,
}

fn worded(message: impl Into<String>, reason: impl Into<String>, hint: String) -> Wording {
    Wording { message: message.into(), reason: reason.into(), hint }
}

impl Wording {
    fn at(self, span: Span) -> Refusal {
        let Self { message, reason, hint } = self;
        Refusal {
            message,
            span,
            calls: Vec::new(),
            is_in_inner_statement: false,
            reason: Note { span, message: reason },
            hint,
        }
    }

    fn witnessed(self, context: Context<'_>, witness: &Witness) -> Refusal {
        let span = visible(context, witness).last().map_or(witness.span, |link| link.span);
        nested(context, &self.at(span), witness)
    }

    /// The same for an access to an array, about which the scan of the indexes may know more.
    fn witnessed_by_index(self, context: Context<'_>, region: &Region, name: &str, witness: &Witness) -> Refusal {
        let refusal = self.witnessed(context, witness);
        let doubts = || context.effects.remarks.doubts.iter().filter(|doubt| doubt.statement == region.span);
        let is_around =
            |place: &&Span| place.file == refusal.span.file && place.range().contains(&refusal.span.range().start);
        let around = doubts().flat_map(|doubt| doubt.places.iter().filter(is_around).map(move |place| (place, doubt)));
        let nearest = around.min_by_key(|(place, _)| place.range().len()).map(|(_, doubt)| doubt);
        match nearest.or_else(|| doubts().find(|doubt| doubt.name == name)) {
            Some(doubt) => Refusal { reason: doubt.reason.clone(), hint: doubt.hint.clone(), ..refusal },
            None => refusal,
        }
    }
}

/// The links of a witness that stand in the script's own text.
fn visible<'w>(context: Context<'_>, witness: &'w Witness) -> Vec<&'w Witness> {
    let is_shown = |link: &&Witness| {
        !context.sources.is_library(link.span) && context.module.functions[link.function].purpose != Purpose::Glue
    };
    witness.chain().filter(is_shown).collect()
}

fn calls(context: Context<'_>, witness: &Witness) -> Vec<Note> {
    let call = |pair: &[&Witness]| Note {
        span: pair[0].span,
        message: format!("this runs {}", describe(context, pair[1].function)),
    };
    visible(context, witness).windows(2).filter(|pair| pair[0].span != pair[1].span).map(call).collect()
}

fn is_body(context: Context<'_>, function: ir::FuncId) -> bool {
    context.module.regions.iter().any(|region| region.element == function)
}

fn describe(context: Context<'_>, id: ir::FuncId) -> String {
    let function = &context.module.functions[id];
    // A lambda is a class, written at the same place as its body.
    let is_lambda =
        context.module.types.classes.iter().any(|class| class.home.is_some() && class.span == function.span);
    match &function.purpose {
        Purpose::Constructor(class) => format!("the constructor of '{class}'"),
        Purpose::FieldInitializer(class) => format!("a field initializer of '{class}'"),
        Purpose::Destructor(class) => format!("the destructor of '{class}'"),
        _ if is_lambda => "a lambda".into(),
        _ if is_body(context, id) => format!("the {}", function.name),
        _ => format!("'{}'", function.name),
    }
}

/// Names the innermost constructor, field initializer or destructor on the way, since no call of it may be in sight.
fn construction(context: Context<'_>, witness: &Witness) -> String {
    let implicit = witness.chain().map(|link| link.function).filter(|&id| {
        matches!(
            context.module.functions[id].purpose,
            Purpose::Constructor(_) | Purpose::FieldInitializer(_) | Purpose::Destructor(_)
        )
    });
    implicit.last().map(|id| format!(" in {}", describe(context, id))).unwrap_or_default()
}

pub fn serial_call(context: Context<'_>, host: HostId, witness: &Witness) -> Refusal {
    let function = &context.interface.functions[host];
    let (name, class) = (&function.name, context.interface.owner(function).unwrap_or_default());
    let message = match function.member.as_ref().map(|member| member.kind) {
        _ if function.effect == HostEffect::Reentrant => {
            format!("host function '{name}' calls back into the script and cannot be called in a parallel body")
        }
        kind if function.writes_world => {
            let path = if kind.is_some() { format!("{class}::{name}") } else { name.clone() };
            format!("host function '{path}' writes the host's world and cannot be called in a parallel body")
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
    let reason = "any two elements could call it at once, or in either order";
    // It is the construction of the script's class that is refused, and not a line of its constructor.
    if let Some(class) = hybrid(context, witness).filter(|_| function.member.is_some()) {
        let outside = witness.chain().take_while(|link| constructed(context, link) != Some(class));
        let span =
            outside.filter(|link| !context.sources.is_library(link.span)).last().map_or(witness.span, |link| link.span);
        return worded(message, reason, Rewrite::BeforeLoop.hint("")).at(span);
    }
    let rewrite = if name == "print" { Rewrite::Print } else { Rewrite::AfterLoop };
    worded(message, reason, rewrite.hint("")).witnessed(context, witness)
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
    let is_in_inner_statement = visible(context, witness).iter().skip(1).any(|link| is_body(context, link.function));
    Refusal { calls: calls(context, witness), is_in_inner_statement, ..inner.clone() }
}

pub fn yields(span: Span) -> Refusal {
    let message = "body yields, which would suspend one element in the middle of the loop";
    worded(message, "any two elements could yield at once", Rewrite::Yield.hint("")).at(span)
}

pub fn draws_where_it_may_not(context: Context<'_>, witness: &Witness) -> Refusal {
    let message = "a destructor, a weight, a key, a less or a scan's op may not draw from a captured generator";
    let reason = "the compiler cannot see how often this runs, or for which element";
    worded(message, reason, Rewrite::DrawFirst.hint("")).witnessed(context, witness)
}

pub fn observer_writes(context: Context<'_>, witness: &Witness) -> Refusal {
    let message = "a weight, a key, a less or a scan's op may not write what its arguments reach";
    let reason = "any two elements could be given one object at once";
    worded(message, reason, Rewrite::ChangeFirst.hint("")).witnessed(context, witness)
}

pub fn unknown_callee(span: Span, passes_handles: bool) -> Refusal {
    let what =
        if passes_handles { "hand a handle to another function value" } else { "draw from a captured generator" };
    let message = format!("a function that is not known until it is called may not {what} in a parallel body");
    let reason = "the compiler cannot see before the loop that this function will be called";
    worded(message, reason, Rewrite::CaptureFunction.hint("")).at(span)
}

const READ_ONLY: &str = "captured reads are read-only";

pub fn enclosing_write(context: Context<'_>, region: &Region, kind: &Kind, path: &Path, witness: &Witness) -> Refusal {
    let (name, used) = variable_of(context, region, path);
    let (rest, within) = (&path.steps[used..], construction(context, witness));
    let is_indexed = rest.iter().any(|step| matches!(step, Step::Index(..)));
    let output = region.outputs.iter().find(|output| output.array.name == name);
    let usual_hint = || hint_for_write(context, path, &name, used);
    let is_array = rest.is_empty() && matches!(context.module.types[path.ty()], Type::Array(_));
    let (message, hint) = match kind {
        Kind::Bind(note) if let Some(worded) = lends_enclosing(&context.module.notes[*note], &name, is_array) => worded,
        Kind::HostWrite(host) if Some(path.ty()) == context.module.generator => {
            let function = &context.interface.functions[*host].name;
            let advice = "seed before the loop: each element draws its own stream from it";
            let message = format!("{function} cannot be called on captured '{name}' in a parallel body ({advice})");
            (message, Rewrite::OwnGenerator.hint(&name))
        }
        Kind::Draw => {
            let message = format!("body draws from a generator inside '{name}' that is not the element's own");
            let reason = "the compiler cannot see which generator this is, so two elements could draw from one";
            return worded(message, reason, Rewrite::Generators.hint(&name)).witnessed(context, witness);
        }
        _ if let Some(output) = output => (beyond_slot(output), Rewrite::Gather.hint(&name)),
        _ if !is_indexed && matches!(rest.last(), Some(Step::Field { .. })) => {
            (format!("member store reaches captured state '{name}' ({READ_ONLY}){within}"), usual_hint())
        }
        Kind::Bind(_) if !is_indexed => {
            (format!("body writes enclosing state '{name}'{within}"), Rewrite::ConstReference.hint(&name))
        }
        _ => (format!("body writes enclosing state '{name}'{within}"), usual_hint()),
    };
    let reason = format!("any two elements that get here could write the same part of '{name}'");
    worded(message, reason, hint).witnessed_by_index(context, region, &name, witness)
}

/// What to write instead depends on what is written. `name` stands for the first `used` steps of the path.
fn hint_for_write(context: Context<'_>, path: &Path, name: &str, used: usize) -> String {
    let first_index = (used..path.steps.len()).find(|&at| matches!(path.steps[at], Step::Index(..)));
    let at = first_index.unwrap_or(path.steps.len());
    let (rewrite, stand_in) = match context.module.types[path.type_at(at)] {
        Type::Map(..) => (Rewrite::Groups, "totals"),
        Type::Array(_) if first_index.is_some() => (Rewrite::Order, "out"),
        Type::Array(_) => (Rewrite::Collect, "out"),
        Type::Int => (Rewrite::Total, "total"),
        Type::Float => (Rewrite::FloatTotal, "total"),
        _ => return Rewrite::Total.hint("total"),
    };
    rewrite.hint(if at == used { name } else { stand_in })
}

/// The message and the hint for enclosing state that is given to a method or a `T&` parameter.
fn lends_enclosing(note: &ir::Note, name: &str, is_array: bool) -> Option<(String, String)> {
    let (message, rewrite) = match note {
        ir::Note::Receiver { is_packed: true, .. } => {
            (format!("body writes a bit of captured '{name}', which shares its word with others"), Rewrite::Bools)
        }
        ir::Note::Receiver { method, class, .. } => {
            let fault = format!("method '{method}' of '{class}' writes its object, and captured '{name}' is read-only");
            (format!("{fault} (write a local copy, or the element)"), Rewrite::LocalCopy)
        }
        ir::Note::Argument { function, parameter, read_only_as } => {
            let fault = format!(
                "argument passes enclosing state '{name}' to reference parameter '{parameter}' of '{function}'"
            );
            match read_only_as {
                Some(fixed) => (
                    format!("{fault} ({READ_ONLY}; '{function}' only reads it: declare it {fixed})"),
                    Rewrite::ConstParameter,
                ),
                None if is_array => (format!("{fault} ({READ_ONLY})"), Rewrite::LendPart),
                None => (format!("{fault} ({READ_ONLY})"), Rewrite::LocalCopy),
            }
        }
        _ => return None,
    };
    Some((message, rewrite.hint(name)))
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
    let name = name_of(context, region, path);
    // A copy of a handle would still lead to the same array.
    let crosses_handle = path.steps.iter().skip(1).any(|step| matches!(step, Step::Deref(_)));
    let (message, rewrite) = match output {
        Some(output) => (beyond_slot(output), Rewrite::ReadCopy),
        None if crosses_handle => {
            (format!("body reads '{name}', whose handles lead to what the loop writes"), Rewrite::CopyArray)
        }
        None => (format!("body reads '{name}', which the loop writes"), Rewrite::ReadCopy),
    };
    let reason = "any element could read here what another element is writing";
    worded(message, reason, rewrite.hint(&name)).witnessed_by_index(context, region, &name, witness)
}

pub fn element_holds_captured(context: Context<'_>, region: &Region, path: &Path, witness: &Witness) -> Refusal {
    let name = name_of(context, region, path);
    let message = format!("an element holds the object of captured '{name}', which other elements read");
    let reason = "that element could write the object while any other reads it here";
    worded(message, reason, Rewrite::CopyObject.hint(&name)).witnessed(context, witness)
}

const UNKNOWN_OBJECT: &str =
    "the compiler cannot see which object this is, so two elements could be using the same one";

pub fn foreign_host_object(context: Context<'_>, region: &Region, path: &Path, witness: &Witness) -> Refusal {
    let name = name_of(context, region, path);
    let place = if name.is_empty() { "whose origin is not known".into() } else { format!("inside '{name}'") };
    let message = format!("body uses a host object {place}, which other elements may reach");
    worded(message, UNKNOWN_OBJECT, Rewrite::CaptureHandle.hint(&name)).witnessed(context, witness)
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
    let is_element = matches!(path.steps.first(), Some(Step::Index(..))) && first == 1 && !path.is_lost();
    let hint = match types[path.type_at(first)] {
        Type::Shared(object) if is_element && object != TypeId::VOID => {
            let by_value = format!("hold the objects by value, in an array<{}>", types.name(object));
            format!("{by_value}, or {}", Rewrite::WalkHandles.hint(&name))
        }
        Type::Weak(_) if first == 0 => Rewrite::Lock.hint(&name),
        _ => Rewrite::TwoLoops.hint(&name),
    };
    let message =
        format!("body follows {what}, whose object other elements may reach{}", construction(context, witness));
    worded(message, UNKNOWN_OBJECT, hint).witnessed(context, witness)
}

/// For a range that is an earlier one again. Both are counted from 0.
pub fn repeated_range_message(earlier: usize, range: usize) -> String {
    match earlier {
        0 => format!("zipped array {} is the range itself", range + 1),
        _ => format!("zipped arrays {} and {} are the same array", earlier + 1, range + 1),
    }
}

pub fn unfit_columns_message(name: &str, [first, last]: [i64; 2], width: i64) -> String {
    format!("columns {first} to {last} of '{name}' do not fit in a row of {width}, so two could share slots")
}
