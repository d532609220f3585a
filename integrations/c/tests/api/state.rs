//! Limits, snapshots, reloads and saves.

use crate::*;

const GAME: &str = "random rng; array<Unit> units(50, Unit()); int turns = 0;
    int tick() { parallel_for (auto& unit : units) { unit.health -= rng.next_int(0, 3); } turns++; return turns; }";

unsafe fn hash(host: &Host) -> u64 {
    let mut hash = 0;
    succeeds(abreast_script_hash(host.script, &mut hash));
    hash
}

#[test]
fn each_limit_has_its_error_and_the_script_goes_on() {
    let source = "void hang() { while (true) { } } int one() { return 1; }
        void hoard() { array<int> all(1 << 24, 0); all[1] = 1; print(all); }
        int dive(int n) { return n == 0 ? 0 : dive(n - 1) ^ n; } void sink() { dive(1000); }";
    let (none, long) = (Limits::default(), 60_000_000);
    let cases = [
        (Limits { memory_cap: 1 << 20, ..none }, "void hoard()", ABREAST_ERROR_MEMORY, "out of memory"),
        (Limits { call_depth: 50, ..none }, "void sink()", ABREAST_ERROR_CALL_DEPTH, "nested calls"),
        (Limits { steps: 100, ..none }, "void hang()", ABREAST_ERROR_STEPS, "out of steps"),
        (
            Limits { timeout_microseconds: 20_000, start_up_timeout_microseconds: long, ..none },
            "void hang()",
            ABREAST_ERROR_TIMEOUT,
            "deadline",
        ),
    ];
    unsafe {
        let mut host = Host::new();
        succeeds(abreast_engine_count_steps(host.engine));
        for (limits, declaration, kind, message) in cases {
            host.instantiate(source, limits, null_mut());
            is_refused(host.error_of("int one()", &[]), "have not run");
            succeeds(abreast_script_run(host.script));
            fails(host.error_of(declaration, &[]), kind, message);
            assert_eq!(show(host.call("int one()", &[])), "1");
        }
        host.start(source);
        abreast_script_cancel(host.script);
        fails(host.error_of("int one()", &[]), ABREAST_ERROR_CANCELLED, "cancelled");
        assert_eq!(show(host.call("int one()", &[])), "1");
    }
}

#[test]
fn steps_and_bytes_are_told() {
    unsafe {
        let (mut host, mut usage) = (Host::new(), Usage::default());
        succeeds(abreast_engine_count_steps(host.engine));
        let limits = Limits { steps: 1, start_up_steps: 1000, ..Limits::default() };
        host.instantiate("array<int> xs(800, 0); void hang() { while (true) { } }", limits, null_mut());
        succeeds(abreast_script_run(host.script));
        succeeds(abreast_script_usage(host.script, &mut usage));
        assert!(usage.live_bytes >= 6400 && usage.steps >= 100);

        let before = usage.steps;
        succeeds(abreast_script_set_steps(host.script, 30));
        fails(host.error_of("void hang()", &[]), ABREAST_ERROR_STEPS, "out of steps");
        succeeds(abreast_script_usage(host.script, &mut usage));
        assert_eq!(usage.steps - before, 30);
    }
}

#[test]
fn a_snapshot_rolls_back() {
    unsafe {
        let (host, mut snapshot) = (Host::running(GAME), null_mut());
        succeeds(abreast_script_snapshot(host.script, &mut snapshot));
        let start = hash(&host);
        host.call("int tick()", &[]);
        let after = hash(&host);
        succeeds(abreast_script_restore(host.script, snapshot));
        assert!(hash(&host) == start && start != after);
        host.call("int tick()", &[]);
        assert_eq!(hash(&host), after);
        is_refused(abreast_script_restore(Host::running(GAME).script, snapshot), "of another program");
        abreast_snapshot_free(snapshot);
    }
}

#[test]
fn a_function_is_found_again_after_a_reload() {
    unsafe {
        let (host, mut tick, mut losses) = (Host::running(GAME), null_mut(), null_mut());
        succeeds(abreast_script_function(host.script, c"int tick()".as_ptr(), &mut tick));
        succeeds(abreast_script_call(host.script, tick, null(), 0, null_mut()));
        let reload = |source, losses| {
            let program = host.compile(source);
            succeeds(abreast_script_reload(host.script, program, losses));
            abreast_program_free(program);
        };
        reload("random rng; int turns = 0; int tick() { return turns + 100; }", &raw mut losses);
        let lost = notes(&*losses);
        assert!(lost.len() == 1 && lost[0].contains("'units'"), "{lost:?}");
        abreast_report_free(losses);
        let mut result = abreast_none();
        succeeds(abreast_script_call(host.script, tick, null(), 0, &mut result));
        assert_eq!(show(result), "101");

        reload("string tick() { return \"\"; }", null_mut());
        is_refused(abreast_script_call(host.script, tick, null(), 0, &mut result), "the script's 'tick' is string()");
        abreast_function_free(tick);
    }
}

#[test]
fn a_save_plays_on_in_another_engine() {
    unsafe {
        let (first, mut second, mut save) = (Host::running(GAME), Host::new(), null_mut());
        first.call("int tick()", &[]);
        succeeds(abreast_script_save(first.script, &mut save));
        let Buffer { data, size } = *save;
        second.instantiate(GAME, Limits::default(), null_mut());
        is_refused(abreast_script_load(second.script, data.cast(), size / 2, null_mut()), "cut short");
        succeeds(abreast_script_load(second.script, data.cast(), size, null_mut()));
        abreast_buffer_free(save);
        assert_eq!([&first, &second].map(|host| show(host.call("int tick()", &[]))), ["2", "2"]);
        assert_eq!(hash(&first), hash(&second));

        succeeds(abreast_script_finish(first.script));
        is_refused(first.error_of("int tick()", &[]), "it has finished");
    }
}
