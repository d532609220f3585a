//! Typed tree in, IR out.
//!
//! Lowering is careful and leaves thrift to the passes after it: every local is a slot, every value that is borrowed is
//! held, and every reference has a lease. There are four ways to lower an expression:
//!
//! - `scalar` gives its value.
//! - `init` constructs it at an address. If that raises, nothing is left there to drop.
//! - `prepare` and `walk` find the place that it names.
//! - `effect` drops its value.

mod assertion;
mod builder;
mod builtins;
mod call;
mod cleanup;
mod coroutine;
mod cycles;
mod derived;
mod dynamic;
mod element;
mod expr;
mod function;
mod globals;
mod in_place;
mod invariants;
mod marks;
mod parts;
mod place;
mod receivers;
mod region;
mod steps;
mod stmt;
mod structures;
mod suspension;
mod task;
mod top_level;

use hashbrown::HashMap;

use self::builder::State;
use self::globals::Readiness;
use self::steps::Steps;
use crate::diagnostic::{Code, Diagnostic};
use crate::id::Table;
use crate::interface::Interface;
use crate::ir::{self, Access, FuncId, Module, TextId};
use crate::options::Options;
use crate::source::Sources;
use crate::typed::visit::{Node, walk};
use crate::typed::{Callee, Checked, Expr, ExprKind};
use crate::types::{Passing, Signature, TypeId};

struct Lowerer<'p> {
    program: &'p Checked,
    interface: &'p Interface,
    sources: &'p Sources,
    module: Module,
    texts: HashMap<Vec<u8>, TextId>,
    /// For a function that returns a reference, its twin for callers who only read the result.
    readers: HashMap<FuncId, FuncId>,
    readiness: Readiness,
    /// Without a parallel statement, nobody needs the notes that refusals are made from.
    has_regions: bool,
    options: Options,
    /// If the program counts them.
    steps: Option<Steps<'p>>,
    /// The calls that are handed an argument's value, each with that argument.
    handed_over: HashMap<*const Expr, &'p Expr>,
    /// The function being built.
    state: State<'p>,
    /// The functions that hold the parallel body being built, outermost first.
    outer: Vec<State<'p>>,
}

/// Refuses a tree that holds a mistake, which the checker should have reported.
pub fn lower(
    program: &Checked,
    interface: &Interface,
    sources: &Sources,
    options: Options,
) -> Result<Module, Diagnostic> {
    let (mut has_regions, mut mistake) = (false, None);
    for function in program.functions.iter() {
        walk(function.body.as_deref().unwrap_or_default(), &mut |node| {
            let Node::Expr(expr) = node else { return };
            has_regions |= matches!(expr.kind, ExprKind::Parallel(_));
            if is_mistake(program, expr) {
                mistake.get_or_insert(expr.span);
            }
        });
    }
    if let Some(span) = mistake {
        return Err(Code::Internal.error(span, "internal error: this expression has not passed its check"));
    }
    let mut lowerer = Lowerer {
        program,
        interface,
        sources,
        module: Module { counts_steps: options.counts_steps, ..empty_module(program, interface) },
        texts: HashMap::new(),
        readers: HashMap::new(),
        readiness: Readiness::new(program, interface),
        has_regions,
        options,
        steps: options.counts_steps.then(|| Steps::new(program, interface)),
        handed_over: in_place::handed_over(program, interface, options),
        state: State::new(&program.functions[program.main], program.main, ir::Function::default()),
        outer: Vec::new(),
    };
    let present: Vec<_> = program.functions.ids().filter(|&id| program.functions[id].body.is_some()).collect();
    for &id in present.iter().filter(|&&id| program.functions[id].returns_reference) {
        let reader = lowerer.reserve();
        lowerer.readers.insert(id, reader);
    }
    for id in present {
        lowerer.function(id, id, Access::Write);
        if let Some(&reader) = lowerer.readers.get(&id) {
            lowerer.function(id, reader, Access::Read);
        }
    }
    lowerer.module.dispatches.iter_mut().for_each(|table| table.targets.sort_unstable());
    cycles::choose_tracked(&mut lowerer.module, interface);
    Ok(lowerer.module)
}

/// Whether an expression stands for one that had an error, or calls a function that had one.
fn is_mistake(program: &Checked, expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Call(Callee::Function(callee), ..) if program.functions[callee].body.is_none() => true,
        _ => expr.ty == TypeId::UNKNOWN,
    }
}

fn export(program: &Checked, id: FuncId) -> ir::Export {
    let function = &program.functions[id];
    let parameters = || function.parameters.iter().map(|&local| &function.locals[local]);
    let signature = Signature {
        parameters: parameters().map(|local| (local.ty, local.passing)).collect(),
        result: function.result,
    };
    let writes = parameters().map(|local| local.passing == Passing::Reference && local.is_written).collect();
    ir::Export { function: id, signature, writes }
}

fn empty_module(program: &Checked, interface: &Interface) -> Module {
    let mut globals = program.globals.clone();
    let mut offset = 0;
    for global in globals.iter_mut() {
        global.offset = offset;
        offset = offset.saturating_add(program.types.size(global.ty).next_multiple_of(8));
    }
    let table = |table: &crate::typed::Dispatch| ir::Dispatch {
        kind: table.kind,
        what: table.what.clone(),
        targets: table.targets.clone(),
    };
    Module {
        types: program.types.clone(),
        functions: program.functions.iter().map(|_| ir::Function::default()).collect(),
        globals,
        dispatches: program.dispatches.iter().map(table).collect(),
        main: program.main,
        needs: globals::needs(program, interface),
        error_type: program.error_type,
        catches_errors: program.catches_errors,
        generator: program.generator,
        callables: program.callables.clone(),
        exports: program.exports.iter().map(|&id| export(program, id)).collect(),
        host_operands: Table::filled(interface.functions.len(), Vec::new()),
        ..Module::default()
    }
}

impl Lowerer<'_> {
    /// An id for a function that the tree does not have.
    fn reserve(&mut self) -> FuncId {
        self.module.functions.push(ir::Function::default())
    }

    fn text_id(&mut self, text: &[u8]) -> TextId {
        *self.texts.entry_ref(text).or_insert_with(|| self.module.texts.push(text.to_vec()))
    }
}
