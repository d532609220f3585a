//! Engines and their settings, and the programs that they compile.

use std::ffi::c_char;
use std::sync::{Arc, Mutex, MutexGuard};

use abreast::{LoadError, Pool};

use crate::error::{Error, Failure, Report, contain, guard};
use crate::pointers::{
    OwnedData, borrow, free_handle, free_shared, handle_out, new_handle, new_shared, slice, text, utf8,
};
use crate::storage::publish;
use crate::types::Structs;

/// What scripts may use of their host, and how they run. Any thread may use it.
pub struct Engine(Mutex<Setup>);

#[derive(Clone)]
pub(crate) struct Setup {
    pub engine: abreast::Engine,
    pub declared: Arc<Declared>,
}

/// What the host has declared. Programs and scripts share it as it was when they were compiled.
#[derive(Clone, Default)]
pub(crate) struct Declared {
    pub structs: Structs,
    /// The data of the host's functions. The VM does not own it, because the thread that makes machine code may be the
    /// last to hold a program, and the host would then see it released there, after it has freed every handle.
    pub data: Vec<Arc<OwnedData>>,
}

impl Engine {
    pub(crate) unsafe fn lock<'a>(engine: *const Self) -> Result<MutexGuard<'a, Setup>, Failure> {
        borrow(engine, "engine")?.0.lock().map_err(|_| Failure::poisoned())
    }

    /// Changes a setting that may hold a callback's data. What it replaces is released only once the engine is
    /// unlocked, since the host's `release` may use the engine.
    pub(crate) unsafe fn replace(
        engine: *const Self,
        change: impl FnOnce(&mut abreast::Engine) -> &mut abreast::Engine,
    ) -> Result<(), Failure> {
        let mut setup = Self::lock(engine)?;
        let before = setup.engine.clone();
        change(&mut setup.engine);
        drop((setup, before));
        Ok(())
    }
}

/// A compiled script, which starts any number of scripts. Any thread may use it, and it does not need its engine.
pub struct Program {
    pub(crate) program: abreast::Program,
    pub(crate) declared: Arc<Declared>,
}

/// Which code runs a script: one of the `ABREAST_TIER_` constants. All give the same results.
pub type Tier = u32;
/// Whatever is fastest. This is the default.
pub const ABREAST_TIER_AUTO: Tier = 0;
/// Bytecode only.
pub const ABREAST_TIER_INTERPRETER: Tier = 1;
/// Bytecode with interpreted vector lanes. It generates no machine code.
pub const ABREAST_TIER_LANES: Tier = 2;
/// Machine code that is made before it first runs, with no vector lanes.
pub const ABREAST_TIER_NATIVE: Tier = 3;

/// The version of the library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn abreast_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// A new engine, whose scripts have the library but reach no file, clock or entropy.
#[unsafe(no_mangle)]
pub extern "C" fn abreast_engine_new() -> *mut Engine {
    contain(std::ptr::null_mut(), || {
        new_handle(Engine(Mutex::new(Setup { engine: abreast::Engine::new(), declared: Arc::default() })))
    })
}

/// Frees an engine. Its programs and scripts go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_engine_free(engine: *mut Engine) {
    free_handle(engine);
}

/// Has parallel loops use up to so many threads, the calling one included. By default they leave one core to the host.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_engine_set_threads(engine: *mut Engine, threads: u32) -> *mut Error {
    guard(|| {
        Engine::lock(engine)?.engine.pool(Pool::new(thread_count(threads)?));
        Ok(())
    })
}

pub(crate) fn thread_count(threads: u32) -> Result<usize, Failure> {
    const MOST_THREADS: u32 = 1024;
    match threads {
        1..=MOST_THREADS => Ok(threads as usize),
        _ => Err(Failure::Usage(format!("'threads' must be from 1 to {MOST_THREADS}, and not {threads}"))),
    }
}

/// Chooses which code runs the scripts.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_engine_set_tier(engine: *mut Engine, tier: Tier) -> *mut Error {
    guard(|| {
        Engine::lock(engine)?.engine.tier(match tier {
            ABREAST_TIER_AUTO => abreast::Tier::Auto,
            ABREAST_TIER_INTERPRETER => abreast::Tier::Interpreter,
            ABREAST_TIER_LANES => abreast::Tier::Lanes,
            ABREAST_TIER_NATIVE => abreast::Tier::Native,
            _ => return Err(Failure::Usage(format!("there is no tier {tier}"))),
        });
        Ok(())
    })
}

/// Has scripts count their steps, so that their limits can give each call a budget.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_engine_count_steps(engine: *mut Engine) -> *mut Error {
    guard(|| {
        Engine::lock(engine)?.engine.count_steps();
        Ok(())
    })
}

/// Lets scripts use files, the clock and entropy. They then import from files, until another loader is set.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_engine_grant_io(engine: *mut Engine) -> *mut Error {
    guard(|| Engine::replace(engine, |engine| engine.grant_io(Vec::new())))
}

unsafe fn compile(
    engine: *const Engine,
    with: impl FnOnce(&abreast::Engine) -> Result<abreast::Program, LoadError>,
) -> Result<*mut Program, Failure> {
    // A copy compiles, so that the loader and other threads can use the engine meanwhile.
    let Setup { engine, declared } = {
        let setup = Engine::lock(engine)?;
        // The copies then share one table of names.
        setup.engine.library();
        setup.clone()
    };
    Ok(new_shared(Program { program: with(&engine)?, declared }))
}

/// Compiles `length` bytes of UTF-8, which messages will call `name`.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_compile(
    engine: *const Engine,
    name: *const c_char,
    source: *const c_char,
    length: usize,
    program: *mut *mut Program,
) -> *mut Error {
    guard(|| {
        let program = handle_out(program, "program")?;
        let (name, source) = (text(name, "name")?, utf8(slice(source.cast(), length, "source")?, "source")?);
        *program = compile(engine, |engine| engine.compile(name, source))?;
        Ok(())
    })
}

/// Compiles a file. If it has changed since it was last read, this first waits until it is no longer being written.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_compile_file(
    engine: *const Engine,
    path: *const c_char,
    program: *mut *mut Program,
) -> *mut Error {
    guard(|| {
        let (program, path) = (handle_out(program, "program")?, text(path, "path")?);
        *program = compile(engine, |engine| engine.compile_file(path))?;
        Ok(())
    })
}

/// Gives the program's warnings, and then the parallel loops that will be refused when they are reached.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_program_warnings(program: *const Program, report: *mut *mut Report) -> *mut Error {
    guard(|| {
        let (report, program) = (handle_out(report, "report")?, &borrow(program, "program")?.program);
        let diagnostics = [program.warnings(), &program.refusals()].concat();
        *report = publish(|storage| Report::of_diagnostics(storage, &diagnostics, program.sources()));
        Ok(())
    })
}

/// Whether the program has a function of this name that the host could call. It is false if an argument is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_program_has_function(program: *const Program, name: *const c_char) -> bool {
    contain(false, || match (program.as_ref(), text(name, "name")) {
        (Some(program), Ok(name)) => program.program.has_function(name),
        _ => false,
    })
}

/// Frees a program. Its scripts go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_program_free(program: *mut Program) {
    free_shared(program);
}
