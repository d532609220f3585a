//! Text in, [`Program`] out. No I/O, no threads of its own, no unsafe.

#![forbid(unsafe_code)]

pub mod arith;
pub mod bytecode;
mod check;
pub mod diagnostic;
pub mod effects;
mod elaborate;
mod explain;
mod hand_over;
pub mod id;
pub mod index;
pub mod interface;
pub mod ir;
mod lints;
pub mod loops;
mod lower;
mod optimize;
mod options;
pub mod program;
pub mod region;
mod resolve;
pub mod source;
mod stack;
pub mod syntax;
mod typed;
pub mod types;
pub mod vector;
pub mod workers;

pub use self::explain::{Explanation, disassemble, dump_ir, dump_kernels, explain, explanations};
pub use self::optimize::{Plans, Version, is_fallback, plan_loops};
pub use self::options::Options;

use self::bytecode::Bytecode;
use self::diagnostic::Diagnostic;
use self::effects::{Context, Effects, Loans};
use self::id::Table;
use self::index::Index;
use self::interface::{Interface, Library};
use self::ir::{FuncId, Module};
use self::program::Program;
use self::source::{Loaded, Loader, Sources, Span};
use self::syntax::Unit;
use self::typed::Checked;
use self::vector::Survey;
use self::workers::{Alone, Workers};

/// Why a script did not load: at least one error, among any warnings, in source order.
#[derive(Debug)]
pub struct Rejected {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

/// What there is to say about a script that loads: its warnings, and then the refusals of its parallel statements.
#[derive(Debug)]
pub struct Findings {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

/// What an editor needs to know about a program, whether or not it loads.
pub struct Indexed {
    pub sources: Sources,
    pub unit: Unit,
    pub index: Index,
}

pub fn compile(
    main: Loaded,
    loader: &dyn Loader,
    library: &Library,
    options: Options,
    workers: &dyn Workers,
) -> Result<Program, Rejected> {
    let interface = library.interface();
    let ((module, effects, bytecode, loops), Findings { sources, diagnostics: warnings }) =
        run_passes(library, |sources, diagnostics| {
            let checked = check_text(main, loader, library, options, sources, diagnostics)?;
            let (mut module, effects, loans) = analyze(checked, interface, options, sources, diagnostics)?;
            let (bytecode, loops) = generate(&mut module, &loans, interface, options, workers, sources, diagnostics)?;
            Some((module, effects, bytecode, loops))
        })?;
    Ok(Program { sources, interface: interface.clone(), module, effects, bytecode, loops, warnings })
}

/// Finds all that [`compile`] would report. It generates code only to see whether a huge function fits its frame.
pub fn check(main: Loaded, loader: &dyn Loader, library: &Library, options: Options) -> Result<Findings, Rejected> {
    let interface = library.interface();
    let (refusals, mut findings) = run_passes(library, |sources, diagnostics| {
        let checked = check_text(main, loader, library, options, sources, diagnostics)?;
        let (mut module, effects, loans) = analyze(checked, interface, options, sources, diagnostics)?;
        if bytecode::may_exceed_frames(&module) {
            generate(&mut module, &loans, interface, options, &Alone, sources, diagnostics)?;
        }
        Some(Context { module: &module, interface, sources, effects: &effects }.refusals())
    })?;
    findings.diagnostics.extend(refusals);
    Ok(findings)
}

/// Finds what each name means. If `place_cursor` gives a place, it finds instead what could be named there, and checks
/// only the code that bears on that.
pub fn index(
    main: Loaded,
    loader: &dyn Loader,
    library: &Library,
    place_cursor: impl FnOnce(&Sources) -> Option<Span>,
) -> Indexed {
    stack::with_room_to_compile(|| {
        let mut sources = library.sources();
        let mut unit = syntax::load(main, loader, library, &mut sources, &mut Vec::new());
        let cursor = place_cursor(&sources);
        if let Some(cursor) = cursor {
            unit.focus_on(cursor);
        }
        let recorder = check::Recorder::new(cursor);
        let index = check::check(resolve::resolve(&unit, library), &sources, Options::default(), Some(recorder))
            .index
            .unwrap_or_default();
        Indexed { sources, unit, index }
    })
}

/// From text to a typed tree that has no errors.
fn check_text(
    main: Loaded,
    loader: &dyn Loader,
    library: &Library,
    options: Options,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Checked> {
    let unit = syntax::load(main, loader, library, sources, diagnostics);
    diagnostics.extend(library.errors.iter().cloned());
    if unit.damage.is_total() || !library.errors.is_empty() {
        return None;
    }
    let mut names = resolve::resolve(&unit, library);
    sources.imported = std::mem::take(&mut names.imported);
    let check::Outcome { program, diagnostics: found, .. } = check::check(names, sources, options, None);
    passed(diagnostics, found.into_iter().filter(|found| !unit.damage.explains(found, sources)))?;
    diagnostics.extend(lints::lint(&unit, &program, library.interface()));
    Some(program)
}

/// From there to IR with its effects.
fn analyze(
    mut checked: Checked,
    interface: &Interface,
    options: Options,
    sources: &Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Module, Effects, Table<FuncId, Loans>)> {
    elaborate::elaborate(&mut checked, interface);
    let remarks = effects::find_outputs(&mut checked, interface, sources);
    let lowered = lower::lower(&checked, interface, sources, options);
    let module = lowered.map_err(|error| diagnostics.push(error)).ok()?;
    drop(checked);
    let (effects, loans, found) = effects::analyze(&module, interface, sources, remarks);
    passed(diagnostics, found)?;
    Some((module, effects, loans))
}

/// From there to bytecode.
fn generate(
    module: &mut Module,
    loans: &Table<FuncId, Loans>,
    interface: &Interface,
    options: Options,
    workers: &dyn Workers,
    sources: &Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Bytecode, Survey)> {
    let optimizes = options.optimizes && !options.is_debugged;
    effects::expand_loans(module, loans, optimizes);
    if options.checks_races {
        ir::watch::watch(module);
    }
    if options.is_debugged {
        optimize::prepare_for_debugger(module);
    } else {
        optimize::optimize(module, optimizes, workers);
    }
    let loops = if options.vectorizes && optimizes { vector::gate(module, interface) } else { Survey::default() };
    if options.is_profiled {
        optimize::add_checkpoints(module, sources);
    }
    let bytecode = bytecode::generate(module, interface, workers).map_err(|error| diagnostics.push(error)).ok()?;
    Some((bytecode, loops))
}

/// The passes give nothing if they have reported an error.
fn run_passes<T>(
    library: &Library,
    passes: impl FnOnce(&mut Sources, &mut Vec<Diagnostic>) -> Option<T>,
) -> Result<(T, Findings), Rejected> {
    let (mut sources, mut diagnostics) = (library.sources(), Vec::new());
    let result = stack::with_room_to_compile(|| passes(&mut sources, &mut diagnostics));
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    diagnostics.dedup();
    match result {
        Some(result) => Ok((result, Findings { sources, diagnostics })),
        None => Err(Rejected { sources, diagnostics }),
    }
}

/// Adds what a pass found, and stops at any error so far.
fn passed(diagnostics: &mut Vec<Diagnostic>, found: impl IntoIterator<Item = Diagnostic>) -> Option<()> {
    diagnostics.extend(found);
    (!diagnostics.iter().any(Diagnostic::is_error)).then_some(())
}
