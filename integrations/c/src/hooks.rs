//! Where a host puts in its own systems: its files for imports, its threads for parallel loops, and its log.

use std::ffi::{c_char, c_void};
use std::sync::atomic::{AtomicBool, Ordering};

use abreast::{Loaded, Loader, Pool, Stream};

use crate::Release;
use crate::engine::{Engine, thread_count};
use crate::error::{Error, Failure, contain, guard};
use crate::pointers::{Data, OwnedData, new_handle, null_argument, slice, text, utf8};
use crate::storage::Storage;

/// Serves `import "path";` in the file that is named `importer`. If it has the file, it calls `abreast_import_provide`.
/// It runs on the thread that compiles.
pub type ImportFunction =
    Option<unsafe extern "C" fn(request: *mut Import, importer: *const c_char, path: *const c_char, data: *mut c_void)>;

/// The import that a loader is serving, until it returns.
pub struct Import(Result<Loaded, String>);

struct HostLoader {
    function: unsafe extern "C" fn(*mut Import, *const c_char, *const c_char, *mut c_void),
    data: OwnedData,
}

impl Loader for HostLoader {
    fn load(&self, importer: &str, path: &str) -> Result<Loaded, String> {
        if path.contains('\0') {
            return Err("its path has a zero byte".to_owned());
        }
        let (mut request, mut storage) = (Import(Err("the host has no such file".to_owned())), Storage::default());
        // SAFETY: the host has given this function for this data, and the rest outlasts the call.
        unsafe { (self.function)(&raw mut request, storage.text(importer), storage.text(path), self.data.get()) };
        request.0
    }
}

/// Has a function serve `import` statements, which otherwise fail.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_engine_set_loader(
    engine: *mut Engine,
    loader: ImportFunction,
    data: *mut c_void,
    release: Release,
) -> *mut Error {
    guard(|| {
        let data = OwnedData::new(data, release);
        let function = loader.ok_or_else(|| null_argument("loader"))?;
        Engine::replace(engine, |engine| engine.loader(HostLoader { function, data }))
    })
}

/// Answers an import with `length` bytes of UTF-8, which are copied. Two imports that are given one `name` are one
/// file. If it gives false, the import fails with the reason.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_import_provide(
    request: *mut Import,
    name: *const c_char,
    source: *const c_char,
    length: usize,
) -> bool {
    let Some(request) = request.as_mut() else { return false };
    let read = || -> Result<Loaded, Failure> {
        let (name, source) = (text(name, "name")?, utf8(slice(source.cast(), length, "source")?, "source")?);
        Ok(Loaded { name: name.to_owned(), identity: name.to_owned(), text: source.to_owned() })
    };
    contain(false, || {
        request.0 = read().map_err(|failure| failure.to_string());
        request.0.is_ok()
    })
}

/// Some help with parallel loops, for one of the host's threads to give.
pub struct Job(Box<dyn FnOnce() + Send>);

/// Queues a job for another thread, and returns without running it. It may be called on any thread.
pub type SpawnFunction = Option<unsafe extern "C" fn(job: *mut Job, data: *mut c_void)>;

/// Has parallel loops borrow the host's threads, up to so many with the calling one. No loop waits for a job to start.
///
/// `data` is released when the engine, all that has come from it, and every job are gone. That may be on any thread.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_engine_set_job_system(
    engine: *mut Engine,
    threads: u32,
    spawn: SpawnFunction,
    data: *mut c_void,
    release: Release,
) -> *mut Error {
    guard(|| {
        let data = OwnedData::new(data, release);
        let spawn = spawn.ok_or_else(|| null_argument("spawn"))?;
        let pool = Pool::with_helpers(thread_count(threads)?, move |work| spawn(new_handle(Job(work)), data.get()));
        Engine::replace(engine, |engine| engine.pool(pool))
    })
}

/// Runs a job and frees it. Each job must be run once, however late. It ends soon after there is nothing to help with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_job_run(job: *mut Job) {
    if !job.is_null() {
        contain((), Box::from_raw(job).0);
    }
}

/// Takes what a script prints, on the thread that has called the script. It must not call a script itself.
pub type ConsoleFunction =
    Option<unsafe extern "C" fn(text: *const c_char, length: usize, is_error: bool, data: *mut c_void)>;

/// Sends all that the scripts of this process print to a function, in place of the standard streams. It can be set once.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_set_console(console: ConsoleFunction, data: *mut c_void) -> *mut Error {
    static IS_SET: AtomicBool = AtomicBool::new(false);
    guard(|| {
        let (console, data) = (console.ok_or_else(|| null_argument("console"))?, Data::new(data));
        if IS_SET.swap(true, Ordering::Relaxed) {
            return Err(Failure::Usage("the console has been set already".to_owned()));
        }
        abreast::capture_console(move |stream, text| {
            let mut storage = Storage::default();
            console(storage.text(text), text.len(), matches!(stream, Stream::Errors), data.get());
        });
        Ok(())
    })
}
