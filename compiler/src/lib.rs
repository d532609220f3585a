//! Text in, [`Program`] out. No I/O, no threads, no unsafe.

#![forbid(unsafe_code)]

pub mod arith;
pub mod bytecode;
mod check;
pub mod diagnostic;
pub mod effects;
mod explain;
pub mod id;
pub mod interface;
pub mod ir;
pub mod loops;
mod lower;
mod optimize;
pub mod program;
pub mod region;
pub mod source;
mod stack;
pub mod syntax;
pub mod types;
pub mod vectorize;

use std::sync::Arc;

pub use self::explain::explain;

use self::diagnostic::Diagnostic;
use self::interface::Interface;
use self::program::Program;
use self::source::{Loaded, Loader, Sources};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Off, the program is a reference for testing the optimizer.
    pub optimizes: bool,
    /// More text will follow, so a reference at the top level ends with its last use.
    pub is_interactive: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { optimizes: true, is_interactive: false }
    }
}

/// Why a script did not load: at least one error, among any warnings, in source order.
#[derive(Debug)]
pub struct Rejected {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn compile(
    main: Loaded,
    loader: &dyn Loader,
    interface: &Arc<Interface>,
    options: Options,
) -> Result<Program, Rejected> {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let compiled = stack::with_room_to_compile(|| {
        let unit =
            syntax::load(main, loader, &interface.modules, &interface.classes_text(), &mut sources, &mut diagnostics);
        let undeclared = interface
            .undeclared_class()
            .map(|name| format!("the host uses the type {name}, which it has not declared"));
        passed(&mut diagnostics, undeclared.map(|message| Diagnostic::error(Default::default(), message)))?;
        let (checked, found) = check::check(&unit, interface, &sources);
        passed(&mut diagnostics, found)?;
        let lowered = lower::lower(&checked, interface, &sources, options.is_interactive);
        let mut module = lowered.map_err(|error| diagnostics.push(error)).ok()?;
        let (effects, found) = effects::analyze(&mut module, interface, &sources, options.optimizes);
        passed(&mut diagnostics, found)?;
        optimize::optimize(&mut module, options.optimizes);
        let bytecode = bytecode::generate(&module, interface).map_err(|error| diagnostics.push(error)).ok()?;
        let lanes = module.regions.iter().map(|region| vectorize::vectorize(&module, interface, region)).collect();
        Some((module, effects, bytecode, lanes))
    });
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    diagnostics.dedup();
    match compiled {
        Some((module, effects, bytecode, lanes)) => {
            let (interface, warnings) = (interface.clone(), diagnostics);
            Ok(Program { sources, interface, module, effects, bytecode, lanes, warnings })
        }
        None => Err(Rejected { sources, diagnostics }),
    }
}

/// Adds what a pass found, and stops at any error so far.
fn passed(diagnostics: &mut Vec<Diagnostic>, found: impl IntoIterator<Item = Diagnostic>) -> Option<()> {
    diagnostics.extend(found);
    (!diagnostics.iter().any(Diagnostic::is_error)).then_some(())
}
