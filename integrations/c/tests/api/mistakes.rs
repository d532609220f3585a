//! What a host can get wrong. Each is an error that says what, and changes nothing.

use crate::*;

#[test]
fn a_null_argument_is_an_error() {
    unsafe extern "C" fn nothing(_: *mut Call, _: *const Value, _: usize, _: *mut c_void) {}
    unsafe {
        let host = Host::running("int n = 1; void f(int x) { }");
        let (engine, script, program) = (host.engine, host.script, host.compile(""));
        let (name, global, prototype) = (c"a".as_ptr(), c"int n".as_ptr(), c"void f(int)".as_ptr());
        let (mut function, one) = (null_mut(), abreast_int(1));
        succeeds(abreast_script_function(script, prototype, &mut function));
        let layout = Description { name, size: 8, align: 8, fields: null(), field_count: 0, defaults: null() };
        let nameless = Field { declaration: null(), offset: 0, size: 8 };
        let cases = [
            ("engine", abreast_engine_set_threads(null_mut(), 1)),
            ("engine", abreast_engine_set_tier(null_mut(), 0)),
            ("engine", abreast_engine_count_steps(null_mut())),
            ("engine", abreast_engine_grant_io(null_mut())),
            ("loader", abreast_engine_set_loader(engine, None, null_mut(), None)),
            ("spawn", abreast_engine_set_job_system(engine, 2, None, null_mut(), None)),
            ("console", abreast_set_console(None, null_mut())),
            ("declaration", abreast_bind_function(engine, null(), 0, Some(nothing), null_mut(), None)),
            ("function", abreast_bind_function(engine, prototype, 0, None, null_mut(), None)),
            ("engine", abreast_bind_struct(null_mut(), &layout)),
            ("description", abreast_bind_struct(engine, null())),
            ("name", abreast_bind_struct(engine, &Description { name: null(), ..layout })),
            ("fields", abreast_bind_struct(engine, &Description { field_count: 1, ..layout })),
            ("declaration", abreast_bind_struct(engine, &Description { fields: &nameless, field_count: 1, ..layout })),
            ("engine", abreast_bind_constant(null_mut(), global, one)),
            ("declaration", abreast_bind_constant(engine, null(), one)),
            ("engine", abreast_export_bindings(null(), &mut null_mut())),
            ("json", abreast_export_bindings(engine, null_mut())),
            ("engine", abreast_compile(null(), name, name, 1, &mut null_mut())),
            ("name", abreast_compile(engine, null(), name, 1, &mut null_mut())),
            ("source", abreast_compile(engine, name, null(), 1, &mut null_mut())),
            ("program", abreast_compile(engine, name, name, 1, null_mut())),
            ("engine", abreast_compile_file(null(), name, &mut null_mut())),
            ("path", abreast_compile_file(engine, null(), &mut null_mut())),
            ("program", abreast_compile_file(engine, name, null_mut())),
            ("program", abreast_program_warnings(null(), &mut null_mut())),
            ("report", abreast_program_warnings(program, null_mut())),
            ("program", abreast_script_new(null(), null(), null_mut(), &mut null_mut())),
            ("script", abreast_script_new(program, null(), null_mut(), null_mut())),
            ("script", abreast_script_run(null_mut())),
            ("script", abreast_script_finish(null_mut())),
            ("script", abreast_script_set_steps(null_mut(), 1)),
            ("script", abreast_script_usage(null_mut(), &mut Usage::default())),
            ("usage", abreast_script_usage(script, null_mut())),
            ("script", abreast_script_function(null_mut(), prototype, &mut null_mut())),
            ("declaration", abreast_script_function(script, null(), &mut null_mut())),
            ("function", abreast_script_function(script, prototype, null_mut())),
            ("script", abreast_script_call(null_mut(), function, &one, 1, null_mut())),
            ("function", abreast_script_call(script, null(), &one, 1, null_mut())),
            ("arguments", abreast_script_call(script, function, null(), 1, null_mut())),
            ("script", abreast_script_get(null_mut(), global, &mut abreast_none())),
            ("declaration", abreast_script_get(script, null(), &mut abreast_none())),
            ("value", abreast_script_get(script, global, null_mut())),
            ("script", abreast_script_set(null_mut(), global, one)),
            ("declaration", abreast_script_set(script, null(), one)),
            ("data", abreast_script_set(script, c"string n".as_ptr(), abreast_string(null()))),
            ("items", abreast_script_set(script, c"array<string> n".as_ptr(), abreast_list_of(null(), 1))),
            ("type_name", abreast_script_set(script, c"Unit n".as_ptr(), abreast_struct(null(), name.cast(), 12))),
            ("data", abreast_script_set(script, c"Unit n".as_ptr(), abreast_struct(c"Unit".as_ptr(), null(), 12))),
            ("script", abreast_script_hash(null_mut(), &mut 0)),
            ("hash", abreast_script_hash(script, null_mut())),
            ("script", abreast_script_snapshot(null_mut(), &mut null_mut())),
            ("snapshot", abreast_script_snapshot(script, null_mut())),
            ("script", abreast_script_restore(null_mut(), null())),
            ("snapshot", abreast_script_restore(script, null())),
            ("script", abreast_script_reload(null_mut(), program, null_mut())),
            ("program", abreast_script_reload(script, null(), null_mut())),
            ("script", abreast_script_save(null_mut(), &mut null_mut())),
            ("save", abreast_script_save(script, null_mut())),
            ("script", abreast_script_load(null_mut(), name.cast(), 1, null_mut())),
            ("data", abreast_script_load(script, null(), 1, null_mut())),
        ];
        for (argument, error) in cases {
            is_refused(error, &format!("'{argument}' is null"));
        }
        assert_eq!(show(host.get(c"int n")), "1");
        assert!(!abreast_program_has_function(null(), name) && !abreast_program_has_function(program, null()));
        abreast_function_free(function);
        abreast_program_free(program);
    }
}

#[test]
fn a_function_with_no_error_to_give_ignores_null() {
    unsafe {
        assert!(!abreast_return(null_mut(), abreast_none()) && abreast_call_context(null()).is_null());
        assert!(!abreast_call_poll(null_mut()) && !abreast_call_take_steps(null_mut(), 1));
        assert!(!abreast_import_provide(null_mut(), null(), null(), 0));
        abreast_raise(null_mut(), null());
        abreast_script_cancel(null());
        abreast_job_run(null_mut());
        abreast_buffer_free(null_mut());
        abreast_engine_free(null_mut());
        abreast_error_free(null_mut());
        abreast_function_free(null_mut());
        abreast_program_free(null_mut());
        abreast_report_free(null_mut());
        abreast_script_free(null_mut());
        abreast_snapshot_free(null_mut());
    }
}

#[test]
fn a_value_of_the_wrong_type_is_an_error() {
    unsafe {
        let host = Host::running(
            "int calls = 0; const int FIXED = 1; array<float32> weights = [1.0];
            void f(array<Unit>& units, const array<Unit>& others) { calls++; units[0].x = 1.0; }
            void g(tuple<int, string> pair, map<int, int> entries) { calls++; }",
        );
        let (f, g) = ("void f(array<Unit>&, array<Unit>)", "void g(tuple<int, string>, map<int, int>)");
        let mut army = [NEW_UNIT; 4];
        let (all, none) = (units(&mut army), units(&mut []));
        let (name, data) = (c"Unit".as_ptr(), all.r#as.span.data);
        let (ints, pair) = ([abreast_int(1); 2], [abreast_int(1), string("a")]);
        let cases = [
            (f, vec![all], "'f' takes 2 arguments, but is given 1"),
            (
                f,
                vec![all, abreast_int(1)],
                "argument 2 of 'f': expected ABREAST_ARRAY for array<Unit>, but found ABREAST_INT",
            ),
            (f, vec![Value { kind: 77, ..all }, none], "the unknown kind 77"),
            (f, vec![abreast_writable_array(c"Tower".as_ptr(), data, 12, 4), none], "expected Unit, but found Tower"),
            (f, vec![abreast_writable_array(name, data, 8, 4), none], "the size of Unit is 12, and not 8"),
            (f, vec![abreast_writable_array(name, data.byte_add(1), 12, 1), none], "not aligned to 4 bytes"),
            (f, vec![abreast_writable_array(name, data, 12, usize::MAX / 8), none], "cannot have"),
            (f, vec![abreast_array(name, data, 12, 4), none], "it is not writable"),
            (f, vec![all, abreast_array(name, data.byte_add(36), 12, 1)], "overlaps an earlier argument"),
            (g, vec![list(&ints), none], "item 1: expected ABREAST_STRING"),
            (g, vec![list(&ints[..1]), none], "expected tuple<int, string>, but found 1 items"),
            (g, vec![list(&pair), abreast_map_of(ints.as_ptr(), 1)], "has no value"),
            ("void f(array<Unit>, array<Unit>)", vec![], "but the host calls it as void(const array<Unit>&, "),
            ("int f(array<Unit>&, array<Unit>)", vec![], "but the host calls it as int("),
            ("void missing()", vec![], "no function 'missing'"),
        ];
        for (declaration, arguments, message) in cases {
            is_refused(host.error_of(declaration, &arguments), message);
        }

        let get = |declaration: &CStr| abreast_script_get(host.script, declaration.as_ptr(), &mut abreast_none());
        is_refused(get(c"string calls"), "expected string, but found int");
        is_refused(get(c"Unit calls"), "expected Unit, but found int");
        is_refused(get(c"array<Unit> weights"), "expected Unit, but found float32");
        is_refused(get(c"int missing"), "no global 'missing'");
        let set = |declaration: &CStr, value| abreast_script_set(host.script, declaration.as_ptr(), value);
        is_refused(set(c"int FIXED", ints[0]), "is const");
        is_refused(set(c"string calls", string("a")), "global 'calls'");
        is_refused(set(c"array<Unit> calls", all), "global 'calls'");
        is_refused(set(c"array<string> calls", list(&[])), "expected int, but found a list");
        assert_eq!(show(host.get(c"int calls")), "0");

        host.call(f, &[abreast_writable_array(name, data, 12, 3), abreast_array(name, data.byte_add(36), 12, 1)]);
    }
}

#[test]
fn a_declaration_that_cannot_be_read_is_an_error() {
    let deep = format!("void f({}int{})", "array<".repeat(5000), ">".repeat(5000));
    let cases = [
        ("", "expected a type at its end"),
        ("f()", "'f' is no described struct"),
        ("void f", "expected '(' at its end"),
        ("void f(int,)", "expected a type before ')'"),
        ("void f();", "';' is left over"),
        ("void while()", "expected a name before 'while()'"),
        ("void é()", "expected a name"),
        ("void f(double x)", "'double' is no described struct"),
        ("void f(int& x)", "can be written, and not int"),
        ("void f(array<int, int>)", "'array' does not take 2 type arguments"),
        ("void f(map<float, int>)", "the key of a map"),
        ("void f(optional<optional<int>>)", "cannot hold an optional"),
        (&deep, "at most 16 deep"),
    ];
    unsafe {
        let host = Host::running("");
        for (declaration, message) in cases {
            is_refused(host.error_of(declaration, &[]), message);
        }
        let error = abreast_compile(host.engine, c"a.ab".as_ptr(), c"a\xff".as_ptr(), 2, &mut null_mut());
        is_refused(error, "'source' must be UTF-8, but byte 1 is not");
        is_refused(abreast_engine_set_threads(host.engine, 0), "from 1 to 1024");
        is_refused(abreast_engine_set_tier(host.engine, 9), "no tier 9");
    }
}

#[test]
fn a_layout_that_no_struct_has_is_an_error() {
    let int_at = |offset| field(c"int32 a", offset, 4);
    let cases = [
        (c"Unit", (4, 4), vec![], "has been declared already"),
        (c"My Struct", (4, 4), vec![], "'Struct' is left over"),
        (c"S", (8, 8), vec![field(c"int a", 0, 4)], "field 'a' of 'S' has 4 bytes, but int has 8"),
        (c"S", (8, 8), vec![field(c"string a", 0, 8)], "must be a number, a bool or a described struct"),
        (c"S", (8, 4), vec![int_at(0), int_at(4)], "two fields that are named 'a'"),
        (c"S", (8, 4), vec![int_at(0), field(c"int16 b", 2, 2)], "no possible layout"),
        (c"S", (8, 4), vec![int_at(2)], "no possible layout"),
        (c"S", (8, 4), vec![int_at(8)], "no possible layout"),
        (c"S", (8, 4), vec![int_at(usize::MAX)], "no possible layout"),
        (c"S", (8, 2), vec![int_at(0)], "no possible layout"),
        (c"S", (0, 1), vec![], "no possible layout"),
        (c"S", (8, 0), vec![], "no possible layout"),
        (c"S", (128, 128), vec![], "no possible layout"),
        (c"S", (usize::MAX, 1), vec![], "no possible layout"),
    ];
    unsafe {
        let host = Host::new();
        for (name, layout, fields, message) in cases {
            is_refused(describe(host.engine, name, layout, &fields), message);
        }
        succeeds(describe(host.engine, c"S", (16, 4), &[int_at(0), field(c"Unit unit", 4, 12)]));
        abreast_program_free(host.compile("S s; s.unit.x = s.a;"));
    }
}

#[test]
fn a_function_is_not_lent_a_struct_of_another_engines_layout() {
    unsafe {
        let source = "void clear(array<Unit>& units) { for (auto& unit : units) { unit.x = 0.0; } }";
        let (host, mut function) = (Host::running(source), null_mut());
        succeeds(abreast_script_function(host.script, c"void clear(array<Unit>&)".as_ptr(), &mut function));

        let other = Host { engine: abreast_engine_new(), script: null_mut() };
        succeeds(describe(other.engine, c"Unit", (400, 4), &[field(c"float32 x", 396, 4)]));
        let program = other.compile(source);
        succeeds(abreast_script_reload(host.script, program, null_mut()));
        let error = abreast_script_call(host.script, function, &units(&mut [NEW_UNIT]), 1, null_mut());
        is_refused(error, "this script has another 'Unit'");
        abreast_program_free(program);
        abreast_function_free(function);
    }
}
