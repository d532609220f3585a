//! The host's own files, threads and log.

use std::sync::Mutex;
use std::thread::JoinHandle;

use crate::*;

#[test]
fn a_loader_serves_imports() {
    unsafe extern "C" fn load(request: *mut Import, importer: *const c_char, path: *const c_char, _: *mut c_void) {
        let source = format!("string from = \"{}\";", text(importer));
        match text(path).as_str() {
            "rules.ab" => abreast_import_provide(request, path, source.as_ptr().cast(), source.len()),
            "broken.ab" => abreast_import_provide(request, path, null(), 1),
            _ => false,
        };
    }
    unsafe {
        let mut host = Host::new();
        succeeds(abreast_engine_set_loader(host.engine, Some(load), null_mut(), None));
        host.start("import \"rules.ab\"; string seen = from;");
        assert_eq!(show(host.get(c"string seen")), "'a.ab'");
        fails(host.try_to_compile("import \"other.ab\";", &mut null_mut()), ABREAST_ERROR_COMPILE, "no such file");
        fails(host.try_to_compile("import \"broken.ab\";", &mut null_mut()), ABREAST_ERROR_COMPILE, "'source' is null");
    }
}

#[test]
fn a_job_system_is_asked_for_help() {
    static THREADS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());
    unsafe extern "C" fn spawn(job: *mut Job, _: *mut c_void) {
        let job = job.expose_provenance();
        let run = move || abreast_job_run(std::ptr::with_exposed_provenance_mut(job));
        THREADS.lock().unwrap().push(std::thread::spawn(run));
    }
    unsafe {
        let mut host = Host::new();
        succeeds(abreast_engine_set_job_system(host.engine, 2, Some(spawn), null_mut(), None));
        host.start("int digits(int n) { return parallel_reduce(range(n), 0, (sum, x) => sum + format(x).size(), (a, b) => a + b); }");
        assert_eq!(show(host.call("int digits(int)", &[abreast_int(100_000)])), "488890");
        let threads = std::mem::take(&mut *THREADS.lock().unwrap());
        assert!(!threads.is_empty());
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    }
}

#[test]
fn the_console_gets_what_is_printed() {
    static LINES: Mutex<Vec<(String, usize, bool)>> = Mutex::new(Vec::new());
    unsafe extern "C" fn log(line: *const c_char, length: usize, is_error: bool, _: *mut c_void) {
        LINES.lock().unwrap().push((text(line), length, is_error));
    }
    unsafe {
        succeeds(abreast_set_console(Some(log), null_mut()));
        is_refused(abreast_set_console(Some(log), null_mut()), "set already");
        Host::running("print(1); eprint(\"no\");");
    }
    assert_eq!(*LINES.lock().unwrap(), [("1\n".to_owned(), 2, false), ("no\n".to_owned(), 3, true)]);
}
