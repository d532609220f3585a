//! Calling a script, lending it memory, and using its globals.

use crate::*;

#[test]
fn each_type_crosses_both_ways() {
    let pair = [abreast_int(1), string("b")];
    let (words, entries) = ([string("a"), string("")], [string("k"), list(&pair)]);
    let (rows, ints) = ([list(&words), list(&[])], [1i32, 2, 3]);
    let numbered = [abreast_int(3), abreast_int(4)];
    let cases = [
        ("bool", abreast_bool(true), "true"),
        ("int", abreast_int(i64::MIN), "-9223372036854775808"),
        ("uint64", abreast_uint64(u64::MAX), "18446744073709551615u"),
        ("float", abreast_float(0.1), "0.1"),
        ("float32", abreast_float(0.1), "0.10000000149011612"),
        ("string", string("héllo"), "'héllo'"),
        ("Unit", abreast_struct(c"Unit".as_ptr(), std::ptr::from_ref(&NEW_UNIT).cast(), size_of::<Unit>()), "Unit"),
        ("array<int32>", abreast_array(c"int32".as_ptr(), ints.as_ptr().cast(), 4, 3), "3 x int32"),
        ("array<Unit>", abreast_array(c"Unit".as_ptr(), null(), size_of::<Unit>(), 0), "0 x Unit"),
        ("array<array<string>>", list(&rows), "[['a' ''] []]"),
        ("optional<int>", abreast_none(), "none"),
        ("optional<array<string>>", list(&words), "['a' '']"),
        ("map<string, tuple<int, string>>", abreast_map_of(entries.as_ptr(), 2), "{'k' [1 'b']}"),
        ("map<int, uint8>", abreast_map_of(numbered.as_ptr(), 2), "{3 4}"),
    ];
    unsafe {
        let mut host = Host::new();
        for (ty, value, shown) in cases {
            host.start(&format!("{ty} kept; {ty} same({ty} x) {{ return x; }}"));
            let result = host.call(&format!("{ty} same({ty})"), &[value]);
            assert_eq!(show(result), shown);
            // A result may be passed straight back.
            let result = host.call(&format!("{ty} same(const {ty}& x)"), &[result]);
            let global = CString::new(format!("{ty} kept")).unwrap();
            succeeds(abreast_script_set(host.script, global.as_ptr(), result));
            assert_eq!(show(host.get(&global)), shown);
        }
    }
}

#[test]
fn enums_vars_and_numbers_of_other_sizes_are_converted() {
    unsafe {
        let host = Host::running(
            "enum Team { Alliance, Horde }
            Team other(Team team) { return team == Team::Horde ? Team::Alliance : Team::Horde; }
            var anything = [1, 2];
            int twice(int x) { return 2 * x; }
            float twice(float x) { return 3.0 * x; }",
        );
        assert_eq!(show(host.call("string other(string)", &[string("Horde")])), "'Alliance'");
        is_refused(host.error_of("string other(string)", &[string("Hoard")]), "has no member 'Hoard'");
        assert_eq!(elements::<i64>(host.get(c"array<int> anything")), [1, 2]);
        assert_eq!(elements::<i16>(host.get(c"array<int16> anything")), [1, 2]);
        assert_eq!(elements::<f32>(host.get(c"array<float32> anything")), [1.0, 2.0]);
        succeeds(abreast_script_set(host.script, c"array<string> anything".as_ptr(), list(&[string("a")])));
        assert_eq!(show(host.get(c"array<string> anything")), "['a']");
        assert_eq!(show(host.call("int8 twice(int8)", &[abreast_int(-64)])), "-128");
        assert_eq!(show(host.call("float32 twice(float32)", &[abreast_float(1.0)])), "3.0");
        is_refused(host.error_of("int8 twice(int8)", &[abreast_int(64)]), "128 does not fit in int8");
        is_refused(host.error_of("int twice(uint8)", &[abreast_int(-1)]), "-1 does not fit in uint8");
    }
}

#[test]
fn lent_memory_is_written_in_place_on_every_tier() {
    let source = "array<Unit> kept;
        void tick(array<Unit>& units, Unit& leader, Unit model) {
            parallel_for (auto& unit : units) { unit.x += 1.0; unit.health -= 1; }
            kept = units;
            model.health = 3;
            units[0] = model;
            units[1] = Unit();
            leader.health = units.size();
        }
        void grow(array<Unit>& units) { units.push(Unit()); }";
    for tier in [ABREAST_TIER_AUTO, ABREAST_TIER_INTERPRETER, ABREAST_TIER_LANES, ABREAST_TIER_NATIVE] {
        unsafe {
            let mut host = Host::new();
            succeeds(abreast_engine_set_tier(host.engine, tier));
            host.start(source);
            let (mut army, mut leader) = (vec![Unit { sprite: 1, ..NEW_UNIT }; 1001], NEW_UNIT);
            let model = Unit { sprite: 9, ..NEW_UNIT };
            let arguments = [
                units(&mut army),
                abreast_writable_struct(c"Unit".as_ptr(), (&raw mut leader).cast(), size_of::<Unit>()),
                abreast_struct(c"Unit".as_ptr(), (&raw const model).cast(), size_of::<Unit>()),
            ];
            assert_eq!(show(host.call("void tick(array<Unit>&, Unit&, Unit)", &arguments)), "none");
            let moved = Unit { x: 1.5, health: 99, sprite: 1 };
            assert_eq!([army[0], army[1], army[1000]], [Unit { health: 3, ..model }, NEW_UNIT, moved]);
            assert_eq!((leader.health, model.health), (1001, 100));

            fails(host.error_of("void grow(array<Unit>&)", &[units(&mut army)]), ABREAST_ERROR_UNCAUGHT, "in grow");
            drop(army);
            assert_eq!(elements::<Unit>(host.get(c"array<Unit> kept")), [moved; 1001]);
        }
    }
}

#[test]
fn a_class_of_the_scripts_may_hold_a_struct() {
    unsafe {
        let host = Host::running(
            "class Squad { bool flag; Unit unit; }
            var boxed = Unit();
            map<string, Squad> squads;
            Unit heal(Unit& unit) { squads[\"a\"] = Squad(true, unit); unit.health++; return squads[\"a\"].unit; }",
        );
        let mut unit = NEW_UNIT;
        let lent = abreast_writable_struct(c"Unit".as_ptr(), (&raw mut unit).cast(), size_of::<Unit>());
        assert_eq!(elements::<Unit>(host.call("Unit heal(Unit&)", &[lent])), [NEW_UNIT]);
        assert_eq!(unit.health, 101);
        succeeds(abreast_script_set(host.script, c"Unit boxed".as_ptr(), lent));
        assert_eq!(elements::<Unit>(host.get(c"Unit boxed")), [unit]);
    }
}

#[test]
fn constants_have_their_types() {
    unsafe {
        let mut host = Host::new();
        succeeds(abreast_bind_constant(host.engine, c"uint8 Team::Horde".as_ptr(), abreast_int(1)));
        succeeds(abreast_bind_constant(host.engine, c"float32 TENTH".as_ptr(), abreast_float(0.1)));
        is_refused(abreast_bind_constant(host.engine, c"string NAME".as_ptr(), string("a")), "a number or a bool");
        host.start("string shown = format(\"{} {}\", Team::Horde + 1, TENTH);");
        assert_eq!(show(host.get(c"string shown")), "'2 0.1'");
    }
}

#[test]
fn errors_and_warnings_have_their_places() {
    unsafe {
        let mut host = Host::new();
        let mut program = std::ptr::dangling_mut();
        let error = host.try_to_compile("int a = 1;\nint b = missing;", &mut program);
        assert!(program.is_null() && text((*error).message).contains("'missing'"));
        assert!(notes(&(*error).report)[0].starts_with("a.ab:2: "));
        fails(error, ABREAST_ERROR_COMPILE, "a.ab:2:9");
        let error = abreast_compile_file(host.engine, c"no/such/file.ab".as_ptr(), &mut program);
        fails(error, ABREAST_ERROR_COMPILE, "cannot read no/such/file.ab");

        let mut report = null_mut();
        let program = host.compile("int n;\nvoid race() { parallel_for (int x : [1, 2]) { n += x; } }");
        succeeds(abreast_program_warnings(program, &mut report));
        assert!(notes(&*report)[0].starts_with("a.ab:2: parallel_for: body writes enclosing state 'n'"));
        assert!(abreast_program_has_function(program, c"race".as_ptr()));
        assert!(!abreast_program_has_function(program, c"n".as_ptr()));
        abreast_report_free(report);
        abreast_program_free(program);

        host.start("void inner() { throw \"no\"; }\nvoid outer() { inner(); }");
        let error = host.error_of("void outer()", &[]);
        assert_eq!(text((*error).message), "no");
        assert_eq!(notes(&(*error).report), ["a.ab:1: inner", "a.ab:2: outer"]);
        fails(error, ABREAST_ERROR_UNCAUGHT, "in outer at a.ab:2");

        succeeds(abreast_engine_grant_io(host.engine));
        host.start("void quit() { io::exit(3); }");
        let error = host.error_of("void quit()", &[]);
        assert_eq!((*error).exit_status, 3);
        fails(error, ABREAST_ERROR_EXIT, "status 3");
    }
}
