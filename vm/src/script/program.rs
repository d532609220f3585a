//! A compiled script, with the settings that its runs will have.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use abreast_compiler::diagnostic::Diagnostic;
use abreast_compiler::source::{Loaded, Loader, Sources, Span};
use abreast_compiler::types::ClassKind;
use abreast_compiler::workers::Workers;
use abreast_compiler::{Options, Rejected};
use abreast_runtime::{Job, Pool};

use super::Script;
use crate::control::{DefaultFloats, Error, Limits};
use crate::execute::{Executable, Settings};
use crate::host::Bindings;
use crate::state::Instance;

/// A script that has been checked and compiled. Copies are cheap, and share their machine code.
#[derive(Clone)]
pub struct Program {
    pub(super) executable: Arc<Executable>,
    pub(super) settings: Settings,
}

/// Lends the compiler the threads that the program's loops will run on.
struct PoolWorkers<'p>(&'p Pool);

impl Workers for PoolWorkers<'_> {
    fn share(&self, count: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
        /// About how long a small function takes to optimize.
        const NANOS: f64 = 30_000.0;
        self.0.run(Job {
            length: count as u64,
            grain: 1,
            expected_nanos: Some(NANOS),
            measure: false,
            task: &|range, _| {
                let _floats = DefaultFloats::enter();
                task(range.start as usize..range.end as usize);
            },
            limit: &AtomicU64::new(u64::MAX),
        });
    }
}

impl Program {
    /// The machine trusts its program, so it takes none but those that it has had compiled itself.
    #[doc(hidden)]
    pub fn compile(
        main: Loaded,
        loader: &dyn Loader,
        bindings: &Bindings,
        mut options: Options,
        mut settings: Settings,
    ) -> Result<Self, Rejected> {
        options.is_debugged = settings.watcher.is_some();
        options.is_profiled = settings.profiler.is_some();
        if options.is_debugged {
            // So nothing moves while a debugger looks, and it meets the elements of a parallel loop in their order.
            settings.pool = Arc::new(Pool::new(1));
        }
        // Constants are folded with the same rounding that scripts run with.
        let _floats = DefaultFloats::enter();
        let program =
            abreast_compiler::compile(main, loader, bindings.library(), options, &PoolWorkers(&settings.pool))?;
        if let Some(watcher) = &settings.watcher {
            watcher.0.compiled(&program);
        }
        // SAFETY: the program has just been compiled against these bindings.
        let executable = unsafe { Executable::new(program, bindings.functions.clone(), &bindings.classes) };
        Ok(Self { executable: Arc::new(executable), settings })
    }

    /// Runs the top-level statements, and gives the script with its globals as they left them.
    pub fn start(&self, limits: Limits) -> Result<Script, Error> {
        let mut script = self.instantiate(limits);
        script.run().map(|()| script)
    }

    /// A script whose top-level statements wait for [`Script::run`].
    pub fn instantiate(&self, limits: Limits) -> Script {
        Script(Instance::new(self.executable.clone(), self.settings.clone(), limits.afresh()))
    }

    /// The files that the spans of its diagnostics lead into.
    pub fn sources(&self) -> &Sources {
        &self.executable.program.sources
    }

    /// Whether it has a function of this name that a host could call.
    pub fn has_function(&self, name: &str) -> bool {
        let module = &self.executable.program.module;
        module.exports.iter().any(|export| module.functions[export.function].name == name)
    }

    /// Each function that a host could call, with the place of its declaration, in the order of those places.
    pub fn functions(&self) -> Vec<(&str, Span)> {
        let module = &self.executable.program.module;
        let exported = module.exports.iter().map(|export| &module.functions[export.function]);
        let mut functions: Vec<_> = exported.map(|function| (function.name.as_str(), function.span)).collect();
        functions.sort_by_key(|&(_, span)| span);
        functions
    }

    /// The names of the script's own globals and classes, and of the functions that a host could call.
    pub fn names(&self) -> BTreeSet<String> {
        let module = &self.executable.program.module;
        let globals = module.globals.iter().map(|global| (&global.name, global.span));
        let functions = module.exports.iter().map(|export| &module.functions[export.function]);
        let classes = module.types.classes.iter().filter(|class| class.kind == ClassKind::Script);
        let all = globals
            .chain(functions.map(|function| (&function.name, function.span)))
            .chain(classes.map(|class| (&class.name, class.span)));
        let is_own = |(name, span): &(&String, _)| !self.sources().is_library(*span) && !name.contains('<');
        all.filter(is_own).map(|(name, _)| name.clone()).collect()
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.executable.program.warnings
    }

    /// The parallel loops that will raise instead of running, with the reasons. One inside a `try` is a warning.
    pub fn refusals(&self) -> Vec<Diagnostic> {
        self.executable.program.refusals()
    }

    /// For each loop, how it runs on vector lanes or why not, and for a parallel one, what it reads, writes and checks.
    pub fn explain(&self) -> String {
        abreast_compiler::explain(&self.executable.program, self.settings.target())
    }

    /// The bytecode, beside its source lines.
    pub fn disassemble(&self) -> String {
        abreast_compiler::disassemble(&self.executable.program)
    }

    /// The optimized IR, from which both the bytecode and machine code are made, and then the vector IR. Their form may change in any release.
    pub fn dump_ir(&self) -> String {
        let program = &self.executable.program;
        abreast_compiler::dump_ir(program) + &abreast_compiler::dump_kernels(program, self.settings.target())
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program").finish_non_exhaustive()
    }
}
