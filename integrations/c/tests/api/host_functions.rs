//! Scripts that call the host.

use std::sync::Arc;

use crate::*;

type Body = Box<dyn Fn(*mut Call, &[Value]) + Sync>;

unsafe fn bind(
    host: &Host,
    declaration: &CStr,
    threading: Threading,
    body: impl Fn(*mut Call, &[Value]) + Sync + 'static,
) {
    unsafe extern "C" fn serve(call: *mut Call, arguments: *const Value, count: usize, data: *mut c_void) {
        (*data.cast::<Body>())(call, std::slice::from_raw_parts(arguments, count));
    }
    unsafe extern "C" fn release(data: *mut c_void) {
        drop(Box::from_raw(data.cast::<Body>()));
    }
    let data = Box::into_raw(Box::new(Box::new(body) as Body)).cast();
    succeeds(abreast_bind_function(host.engine, declaration.as_ptr(), threading, Some(serve), data, Some(release)));
}

#[test]
fn arguments_come_with_their_declared_types() {
    unsafe {
        let mut host = Host::new();
        let declaration =
            c"string a::show(bool, int8, uint64, float32, string, Unit, array<Unit>, optional<int16>, map<int32, string>, tuple<uint8, float>)";
        bind(&host, declaration, ABREAST_PARALLEL, |call, arguments| {
            abreast_return(call, string(&show(list(arguments))));
        });
        bind(&host, c"optional<array<string>> a::show(int)", ABREAST_PARALLEL, |call, _| {
            abreast_return(call, list(&[string("overload")]));
        });
        host.start(
            r#"map<int, string> names; names[1] = "one";
            string shown = a::show(true, -3, 4, 0.5, "a", Unit(), [Unit(), Unit()], null, names, (6, 7.0));
            auto other = a::show(1);"#,
        );
        assert_eq!(show(host.get(c"string shown")), "'[true -3 4u 0.5 'a' Unit 2 x Unit none {1 'one'} [6 7.0]]'");
        assert_eq!(show(host.get(c"optional<array<string>> other")), "['overload']");
    }
}

#[test]
fn references_are_written_and_aligned() {
    unsafe {
        let mut host = Host::new();
        succeeds(describe(host.engine, c"Wide", (64, 64), &[field(c"int n", 0, 8)]));
        bind(&host, c"void bump(Wide& wide, array<int>& items)", ABREAST_PARALLEL, |call, arguments| {
            let [wide, items] = [0, 1].map(|at| arguments[at].r#as.span);
            if !wide.data.addr().is_multiple_of(64) || !wide.is_writable {
                return abreast_raise(call, null());
            }
            *wide.data.cast::<i64>() += 1;
            if items.count > 0 {
                *items.data.cast::<i64>() = 9;
            }
        });
        host.start(
            "class Holder { int before; Wide wide; }
            Holder first; Holder second;
            array<int> items = [1, 2]; auto copy = items; array<int> empty;
            bump(first.wide, items); bump(second.wide, empty);
            array<int> all = [first.wide.n, second.wide.n, items[0], copy[0]];",
        );
        assert_eq!(elements::<i64>(host.get(c"array<int> all")), [1, 1, 9, 1]);
    }
}

#[test]
fn only_a_parallel_function_runs_in_a_body_and_it_has_its_context() {
    unsafe {
        let mut host = Host::new();
        let add_bonus = |call: *mut Call, arguments: &[Value]| {
            abreast_return(call, abreast_int(arguments[0].r#as.integer + *abreast_call_context(call).cast::<i64>()));
        };
        bind(&host, c"int anywhere(int)", ABREAST_PARALLEL, add_bonus);
        bind(&host, c"int here(int)", ABREAST_SERIAL, add_bonus);
        let source =
            "int good() { return parallel_reduce(range(5000), 0, (sum, x) => sum + anywhere(x) - x, (a, b) => a + b); }
            void bad() { parallel_for (int x : range(9)) { here(x); } }
            int serial() { return here(1); }";
        let mut bonus = 2i64;
        host.instantiate(source, Limits::default(), (&raw mut bonus).cast());
        succeeds(abreast_script_run(host.script));
        assert_eq!(show(host.call("int good()", &[])), "10000");
        fails(host.error_of("void bad()", &[]), ABREAST_ERROR_UNCAUGHT, "'here'");

        let (program, mut snapshot) = (host.compile(source), null_mut());
        succeeds(abreast_script_reload(host.script, program, null_mut()));
        succeeds(abreast_script_snapshot(host.script, &mut snapshot));
        succeeds(abreast_script_restore(host.script, snapshot));
        assert_eq!(show(host.call("int serial()", &[])), "3");
        abreast_snapshot_free(snapshot);
        abreast_program_free(program);
    }
}

#[test]
fn a_wrong_result_is_an_error_that_the_script_can_catch() {
    unsafe {
        let mut host = Host::new();
        bind(&host, c"array<string> act(int how)", ABREAST_SERIAL, |call, arguments| match arguments[0].r#as.integer {
            0 => abreast_raise(call, c"no".as_ptr()),
            1 => assert!(!abreast_return(call, list(&[abreast_int(1)]))),
            2 => assert!(abreast_return(call, list(&[string("a")])) && !abreast_return(call, list(&[]))),
            _ => {}
        });
        host.start("string attempt(int how) { try { act(how); } catch (e) { return e.message; } return \"\"; }");
        let messages = [0, 1, 2, 3].map(|how| show(host.call("string attempt(int)", &[abreast_int(how)])));
        let expected = [
            "'no'",
            "'the result of 'act': item 0: expected ABREAST_STRING for string, but found ABREAST_INT'",
            "'the host's 'act' has returned twice'",
            "'the host's 'act' has returned no value'",
        ];
        assert_eq!(messages, expected);
    }
}

#[test]
fn a_function_obeys_the_limits() {
    unsafe {
        let mut host = Host::new();
        succeeds(abreast_engine_count_steps(host.engine));
        bind(&host, c"void pay(uint64 steps)", ABREAST_SERIAL, |call, arguments| {
            abreast_call_take_steps(call, arguments[0].r#as.uint64);
        });
        bind(&host, c"int wait()", ABREAST_SERIAL, |call, _| {
            abreast_script_cancel(*abreast_call_context(call).cast());
            while abreast_call_poll(call) {}
        });
        let source =
            "void spend(uint64 n) { try { pay(n); } catch (e) { } } void hang() { try { wait(); } catch (e) { } }";
        let context = (&raw mut host.script).cast();
        host.instantiate(source, Limits { steps: 100, ..Limits::default() }, context);
        succeeds(abreast_script_run(host.script));
        host.call("void spend(uint64)", &[abreast_uint64(90)]);
        fails(host.error_of("void spend(uint64)", &[abreast_uint64(101)]), ABREAST_ERROR_STEPS, "out of steps");
        fails(host.error_of("void hang()", &[]), ABREAST_ERROR_CANCELLED, "cancelled");
    }
}

#[test]
fn a_function_cannot_call_its_script_but_can_free_it() {
    unsafe {
        let mut host = Host::new();
        bind(&host, c"string meddle()", ABREAST_SERIAL, |call, _| {
            let script = abreast_call_context(call).cast::<*mut Script>();
            let error = abreast_script_run(*script);
            abreast_return(call, abreast_string((*error).text));
            abreast_error_free(error);
            abreast_script_free(script.replace(null_mut()));
        });
        let mut handle = null_mut::<Script>();
        host.instantiate(
            "void go() { string said = meddle(); throw said; }",
            Limits::default(),
            (&raw mut handle).cast(),
        );
        (&raw mut handle).write(host.script);
        succeeds(abreast_script_run(host.script));
        let error = host.error_of("void go()", &[]);
        host.script = null_mut();
        fails(error, ABREAST_ERROR_UNCAUGHT, "the script is in use");
    }
}

#[test]
fn data_is_released_with_the_last_handle_that_can_call_it() {
    unsafe {
        let (mut host, data) = (Host::new(), Arc::new(5));
        let held = data.clone();
        bind(&host, c"int five()", ABREAST_SERIAL, move |call, _| _ = abreast_return(call, abreast_int(*held)));
        host.start("int get() { return five(); }");
        abreast_engine_free(std::mem::take(&mut host.engine));
        assert_eq!((show(host.call("int get()", &[])), Arc::strong_count(&data)), ("5".to_owned(), 2));
        drop(host);
        assert_eq!(Arc::strong_count(&data), 1);

        unsafe extern "C" fn release(data: *mut c_void) {
            drop(Arc::from_raw(data.cast::<i64>()));
        }
        let held = Arc::into_raw(data.clone()).cast_mut().cast();
        is_refused(abreast_bind_function(null_mut(), null(), 0, None, held, Some(release)), "'engine' is null");
        assert_eq!(Arc::strong_count(&data), 1);
    }
}

#[test]
fn exported_bindings_check_scripts() {
    unsafe {
        let (host, mut json) = (Host::new(), null_mut());
        bind(&host, c"void heal(Unit& unit)", ABREAST_SERIAL, |_, _| {});
        succeeds(abreast_export_bindings(host.engine, &mut json));
        let mut checker = abreast::Engine::new();
        checker.declare_bindings(&text((*json).data.cast())).unwrap();
        abreast_buffer_free(json);
        checker.check("a.ab", "Unit unit; heal(unit); print(unit.health);").unwrap();
        assert!(checker.check("a.ab", "print(Unit().sprite);").unwrap_err().to_string().contains("'sprite'"));
    }
}
