//! After each fault and each limit, the script can be called again and nothing has leaked.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use abreast::{Canceller, Engine, Error, ErrorKind, Function, Limit, Limits, Pool, Reentry, Script};

use crate::{TIERS, call, engine, start};

const WORK: &str = "string work() { return parallel_transform(range(50), i => `${i}`).join(\"\").substr(0, 3); }";

/// Calls the script's `f`, which must fail, on every tier.
fn survives(engine: &mut Engine, limits: &Limits, text: &str, check: impl Fn(&Error)) {
    for tier in TIERS {
        let mut script =
            engine.tier(tier).compile("test.ab", &format!("{WORK}{text}")).unwrap().start(limits.clone()).unwrap();
        check(&script.function::<(), ()>("f").unwrap().call(&mut script, ()).unwrap_err());
        assert_works(script);
    }
}

fn assert_works(mut script: Script) {
    assert_eq!(call(&mut script, "work"), "012");
    assert_eq!(script.leaked_bytes(), 0);
}

const CALLS_HOST: &str = "void f() { array<string> out(99); parallel_for (int i = 0; i < 99; i++) { string s = `${i}`; out[i] = s + host(i); } }";

#[test]
fn a_host_function_returns_an_error_on_a_worker() {
    let mut engine = engine();
    engine.function("host", |i: i64| if i < 40 { Ok(i) } else { Err(format!("no {i}")) });
    survives(&mut engine, &Limits::new(), CALLS_HOST, |error| assert_eq!(error.message(), "no 40"));
}

#[test]
fn a_host_function_panics_on_a_worker() {
    let mut engine = engine();
    engine.function("host", |i: i64| if i == 40 { panic!("at {i}") } else { i });
    survives(&mut engine, &Limits::new(), CALLS_HOST, |error| {
        assert_eq!(error.message(), "a host function panicked: at 40")
    });
}

#[test]
fn each_limit_ends_the_call() {
    let is = |limit| move |error: &Error| assert_eq!(error.kind, ErrorKind::Limit(limit));
    let hoards =
        "void f() { parallel_for (int i = 0; i < 4; i++) { array<string> all; while (true) { all.push(`${i}`); } } }";
    survives(&mut engine(), &Limits::new().memory_cap(4 << 20), hoards, is(Limit::Memory));
    survives(
        &mut engine(),
        &Limits::new().call_depth(100),
        "void f() { string s = `${work()}`; f(); }",
        is(Limit::CallDepth),
    );
    let (canceller, mut engine) = (Canceller::default(), engine());
    let remote = canceller.clone();
    engine.function("cancel_later", move || {
        drop(thread::spawn({
            let remote = remote.clone();
            move || remote.cancel()
        }))
    });
    survives(
        &mut engine,
        &Limits::new().cancelled_by(&canceller),
        "void f() { cancel_later(); while (true) { } }",
        is(Limit::Cancelled),
    );
}

/// Only the call that never ends has a deadline, so it does not matter how slowly the others run.
#[test]
fn a_deadline_ends_the_call() {
    let spins = "void f() { array<int> out(99); parallel_for (int i = 0; i < 99; i++) { int k = i; while (k >= 0) { k ^= 1; } out[i] = k; } }";
    for tier in TIERS {
        let mut script = start(engine().tier(tier), &format!("{WORK}{spins}"));
        script.set_timeout(Duration::from_millis(50));
        let error = script.function::<(), ()>("f").unwrap().call(&mut script, ()).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Limit(Limit::Deadline));
        script.set_timeout(Duration::MAX);
        assert_works(script);
    }
}

/// Each call's reference pins all the arrays on its way. With 40 of them, the records of 3,000 calls take about 3 MB.
#[test]
fn the_records_of_references_count_against_the_cap() {
    let nested = |depth: usize| {
        let [ty, value, element] = [("array<", "int", ">"), ("[", "1", "]"), ("", "deep", "[0]")]
            .map(|(before, inner, after)| before.repeat(depth) + inner + &after.repeat(depth));
        format!(
            "{ty} deep = {value};
            void down(int n) {{ if (n < 0) {{ deep.clear(); }} int& inner = {element}; if (n != 0) {{ down(n - 1); }} inner++; }}
            void f() {{ down(3000); }}"
        )
    };
    let limits = Limits::new().memory_cap(2 << 20);
    survives(&mut engine(), &limits, &nested(40), |error| assert_eq!(error.kind, ErrorKind::Limit(Limit::Memory)));
    let mut script = engine().compile("test.ab", &nested(1)).unwrap().start(limits).unwrap();
    script.function::<(), ()>("f").unwrap().call(&mut script, ()).unwrap();
}

/// The key has 2^60 parts, which share their memory.
#[test]
fn a_huge_key_is_refused_and_never_found() {
    let text = "class Key { array<Key> parts; } Key huge; map<Key, int> table; table[huge] = 1;
        for (int i = 0; i < 60; i++) { huge = Key([huge, huge]); }
        string f() { try { table[huge] = 2; } catch (e) { return `${e} ${table.size()}`; } return ``; }";
    assert_eq!(call(&mut start(&engine(), text), "f"), "a map's key cannot hold more than 16777216 values 1");
}

#[test]
fn a_deep_recursion_gives_its_memory_back() {
    let text =
        "int deep(int n) { return n == 0 ? 0 : deep(n - 1) * 3 % 7 + 1; } deep(90000); array<int> large(2800000);";
    for tier in TIERS {
        let program = engine().tier(tier).compile("test.ab", text).unwrap();
        assert!(program.start(Limits::new().memory_cap(24 << 20)).is_ok(), "on {tier:?}");
    }
}

#[test]
fn dead_cycles_are_weighed_by_more_than_one_element() {
    let text = "class Node { shared_ptr<Node> self; map<string, string> notes; array<string> lines; }
        for (int i = 0; i < 300; i++) { auto n = new Node(); n.self = n; n.notes[`id`] = `1`; n.notes[`body`] = `x`.repeat(100000); }
        for (int i = 0; i < 300; i++) { auto n = new Node(); n.self = n; n.lines = [`x`.repeat(100000), `id`, `end`]; }";
    assert!(engine().compile("test.ab", text).unwrap().start(Limits::new().memory_cap(8 << 20)).is_ok());
}

fn reentrant() -> Engine {
    let mut engine = engine();
    engine.function("again", |mut script: Reentry<'_>, depth: i64| {
        Function::<i64, i64>::new(&mut script, "down")?.call(&mut script, depth)
    });
    engine
}

const DESCENDS: &str = "int deep(int n) { return n == 0 ? 0 : 1 + deep(n - 1); }
    int down(int n) { array<int> own = [n]; int& mine = own[0]; int below = n == 0 ? deep(20000) : again(n - 1); return below + mine - n + 1; }
    void f() { down(1000000); }";

#[test]
fn a_callback_reenters_and_grows_the_stack() {
    for tier in TIERS {
        let mut script = start(reentrant().tier(tier), &format!("{WORK}{DESCENDS}"));
        assert_eq!(script.function::<i64, i64>("down").unwrap().call(&mut script, 500).unwrap(), 20501);
        assert_works(script);
    }
    survives(&mut reentrant(), &Limits::new().call_depth(2000), DESCENDS, |error| {
        assert_eq!(error.kind, ErrorKind::Limit(Limit::CallDepth))
    });
}

/// CI also runs this with no optimization at all.
#[test]
fn a_small_stack_is_enough() {
    let work = || {
        let nested = format!("int x = {}1{};", "(1 + ".repeat(150), ")".repeat(150));
        let chain = "class Node { shared_ptr<Node> next; } shared_ptr<Node> list; for (int i = 0; i < 50000; i++) { auto n = new Node(); n.next = list; list = n; }";
        for tier in TIERS {
            let mut script = start(reentrant().tier(tier), &format!("{WORK}{DESCENDS}{nested}{chain}"));
            assert_eq!(script.function::<i64, i64>("down").unwrap().call(&mut script, 200).unwrap(), 20201);
            let saved = script.snapshot().unwrap();
            script.restore(&saved).unwrap();
            assert_works(script);
        }
    };
    thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn two_threads_share_a_pool_while_each_holds_its_own_lock() {
    let pool = Arc::new(Pool::new(3));
    let host = |pool: Arc<Pool>| {
        let (lock, mut engine) = (Arc::new(Mutex::new(())), Engine::new());
        let (own, owner) = (lock.clone(), thread::current().id());
        // A caller that helped with the other's loop would meet this while it holds its own lock.
        engine.pool(pool).function("note", move |i: i64| {
            assert!(thread::current().id() == owner || thread::current().name() == Some("abreast-worker"));
            assert!(own.try_lock().is_err());
            i
        });
        let mut script = start(
            &engine,
            &format!("{WORK} string f() {{ return `${{parallel_tabulate(20000, i => note(i))[777]}}`; }}"),
        );
        let _guard = lock.lock().unwrap();
        (0..30).for_each(|_| assert_eq!(call(&mut script, "f"), "777"));
        assert_works(script);
    };
    thread::scope(|scope| _ = [(); 2].map(|()| scope.spawn(|| host(pool.clone()))));
}

#[test]
fn the_hosts_own_threads_can_help_or_never_come() {
    for pool in [Pool::with_helpers(3, |work| drop(thread::spawn(work))), Pool::with_helpers(3, drop)] {
        let text = format!("{WORK} string f() {{ return `${{parallel_tabulate(200000, i => `${{i}}`).back()}}`; }}");
        let mut script = start(Engine::new().pool(pool), &text);
        assert_eq!(call(&mut script, "f"), "199999");
        assert_works(script);
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn flush_to_zero_on_the_calling_thread_changes_nothing() {
    const FLUSHING: u32 = 0x9FC0;
    let mut control = FLUSHING;
    // SAFETY: the test's thread does no float arithmetic of its own from here on.
    unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &control) };
    for tier in TIERS {
        let text = format!(
            "{WORK} float tiny = 1e-308; string f() {{ return `${{1e-308 / 1e10}} ${{parallel_tabulate(40, i => tiny / 1e10)[0]}}`; }}"
        );
        let mut script = start(engine().tier(tier), &text);
        assert_eq!(call(&mut script, "f"), "1e-318 1e-318");
        assert_works(script);
    }
    // SAFETY: it only stores the register.
    unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &mut control) };
    assert_eq!(control & !0x3F, FLUSHING);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_stays_open_through_a_reload_and_is_closed_with_its_script() {
    let path = std::fs::canonicalize("tests/scripts/language/_io_sample.txt").unwrap();
    let is_open = || {
        let descriptors = std::fs::read_dir("/proc/self/fd").unwrap();
        descriptors.flatten().any(|entry| std::fs::read_link(entry.path()).is_ok_and(|file| file == path))
    };
    let text = format!("auto lines = io::lines({path:?}); string next() {{ lines.next(); return lines.value(); }}");
    let program = engine().grant_io(Vec::new()).compile("test.ab", &text).unwrap();
    let mut script = program.start(Limits::new()).unwrap();
    call(&mut script, "next");
    script.reload(&program).unwrap();
    assert_eq!(call(&mut script, "next"), "world");
    assert!(is_open());
    drop(script);
    assert!(!is_open());
}

/// The cancellation comes long before the loop has used up its fuel.
#[test]
fn an_operation_on_much_data_obeys_a_cancellation() {
    let operations = [
        "text.rfind(`ab`)",
        "(text + text).size()",
        "cast<int>(text == other)",
        "range(1000000).size()",
        "xs.remove(0)",
    ];
    for (tier, operation) in TIERS.into_iter().flat_map(|tier| operations.map(|operation| (tier, operation))) {
        let (canceller, mut engine) = (Canceller::default(), engine());
        let limits = Limits::new().cancelled_by(&canceller);
        engine.tier(tier).serial_function("cancel", move || canceller.cancel());
        let text = format!(
            "string text = `a`.repeat(1000000); string other = `a`.repeat(1000000); auto xs = range(1000000); int total;
            cancel(); for (int i = 0; i < 3; i++) {{ total += {operation}; }}"
        );
        let error = engine.compile("test.ab", &text).unwrap().start(limits).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Limit(Limit::Cancelled), "{operation} on {tier:?}");
    }
}

#[test]
fn from_json_can_be_cancelled_while_it_reads() {
    let canceller = Canceller::default();
    let text = "string text = `[` + `1,`.repeat(50000) + `1]`; int read() { return from_json(text).size(); }";
    let mut script = engine().compile("test.ab", text).unwrap().start(Limits::new().cancelled_by(&canceller)).unwrap();
    let read = script.function::<(), i64>("read").unwrap();
    canceller.cancel_after_polls(12);
    assert_eq!(read.call(&mut script, ()).unwrap_err().kind, ErrorKind::Limit(Limit::Cancelled));
    assert_eq!(read.call(&mut script, ()).unwrap(), 50001);
}

#[test]
fn shared_rows_cannot_make_the_hosts_copy_far_larger_than_the_cap() {
    let text = "array<array<int>> square(int side) { return array<array<int>>(side, array<int>(side)); }";
    let program = crate::engine().compile("test.ab", text).unwrap();
    let mut script = program.start(abreast::Limits::new().memory_cap(4 << 20)).unwrap();
    let square = script.function::<i64, Vec<Vec<i64>>>("square").unwrap();
    assert!(matches!(square.call(&mut script, 20_000).unwrap_err().kind, abreast::ErrorKind::Limit(_)));
    assert_eq!(square.call(&mut script, 700).unwrap().len(), 700);
}
