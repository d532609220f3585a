use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use abreast::{Callback, Coroutine, Engine, ErrorKind, Limits, Loaded, Loader, Serde};

use crate::{engine, failure, start};

#[test]
fn values_convert_both_ways() {
    let mut engine = engine();
    engine
        .function("twice", |x: i64| 2 * x)
        .function("twice", |text: &str| text.repeat(2))
        .function("lengths", |words: Vec<String>| {
            words.into_iter().map(|word| (word.clone(), word.len() as i64)).collect::<BTreeMap<_, _>>()
        })
        .function("half", |x: i64| (x % 2 == 0).then_some(x / 2))
        .constant("game::LIVES", 3i64);
    let text = r#"string s = `${twice(game::LIVES)} ${twice("é")} ${lengths(["a", "bc"])} ${half(4)} ${half(3)}`; array<float> fs;"#;
    let mut script = start(&engine, text);
    assert_eq!(script.get::<String>("s").unwrap(), r#"6 éé {"a": 1, "bc": 2} 2 null"#);
    script.set("fs", vec![1.5, 2.5]).unwrap();
    script.slice_mut::<f64>("fs").unwrap()[0] = 4.0;
    assert_eq!(script.get::<Vec<f64>>("fs").unwrap(), [4.0, 2.5]);
    assert!(script.set("fs", "text".to_owned()).is_err());
    assert_eq!(script.slice::<f64>("fs").unwrap(), [4.0, 2.5]);
}

#[test]
fn serde_types_convert_both_ways() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Level {
        name: String,
        doors: Vec<u8>,
    }
    let mut script = start(
        &engine(),
        "class Level { string name; array<int> doors; } Level open(Level level) { level.doors.push(7); return level; }",
    );
    let open = script.function::<Serde<Level>, Serde<Level>>("open").unwrap();
    let opened = open.call(&mut script, Serde(Level { name: "cave".into(), doors: vec![1] })).unwrap();
    assert_eq!(opened.0, Level { name: "cave".into(), doors: vec![1, 7] });
}

#[test]
fn a_signature_is_checked_once_and_errors_carry_the_stack() {
    let mut script = start(&engine(), "int inner(int x) { return 1 / x; }\nint outer(int x) { return inner(x); }");
    let mistake = script.function::<String, i64>("outer").unwrap_err();
    assert_eq!(mistake.message(), "the script's 'outer' is int(int), but the host calls it as int(string)");
    let outer = script.function::<i64, i64>("outer").unwrap();
    let error = outer.call(&mut script, 0).unwrap_err();
    assert_eq!(error.to_string(), "Division by zero\n  in inner at test.ab:1:27\n  in outer at test.ab:2:27");
    assert_eq!(outer.call(&mut script, 1).unwrap(), 1);
}

#[test]
fn a_script_that_has_not_started_cannot_be_called() {
    let program = engine().compile("test.ab", "throw 1; string s = \"a\"; string f() { return s; }").unwrap();
    let mut script = program.instantiate(Limits::new());
    assert_eq!(script.run().unwrap_err().kind, ErrorKind::Uncaught);
    assert_eq!(script.function::<(), String>("f").unwrap_err().kind, ErrorKind::Usage);
}

#[test]
fn the_host_holds_functions_and_coroutines() {
    let (mut engine, kept) = (engine(), Arc::new(Mutex::new(None)));
    let slot = kept.clone();
    engine.serial_function("on_hit", move |handler: Callback<i64, i64>| *slot.lock().unwrap() = Some(handler));
    let text =
        "int total = 0; on_hit((int x) => total += x); coroutine int count(int n) { while (n > 0) { yield n--; } }";
    let mut script = start(&engine, text);
    let handler = kept.lock().unwrap().take().unwrap();
    assert_eq!([2, 3].map(|x| handler.call(&mut script, x).unwrap()), [2, 5]);
    let counting = script.function::<i64, Coroutine<i64>>("count").unwrap().call(&mut script, 2).unwrap();
    assert_eq!([(); 3].map(|()| counting.resume(&mut script).unwrap()), [Some(2), Some(1), None]);
    assert_eq!(
        handler.call(&mut start(&engine, text), 1).unwrap_err().message(),
        "this value belongs to another script"
    );
}

#[test]
fn a_serial_function_is_refused_in_a_body() {
    let mut engine = engine();
    engine.serial_function("play", |_: i64| {});
    let refusal = "parallel_for: host function 'play' is marked serial_function() and cannot be called in a parallel body at 1:30";
    assert_eq!(failure(&engine, "parallel_for (int x : [1]) { play(x); }"), refusal);
}

#[test]
fn nothing_outside_is_reached_without_a_grant() {
    for text in
        ["io::read_text(\"a\");", "time::now();", "random::from_entropy();", "import \"a.ab\";", "io::file(\"a\");"]
    {
        assert!(Engine::new().compile("test.ab", text).is_err(), "{text}");
    }
    struct Pack;
    impl Loader for Pack {
        fn load(&self, _: &str, path: &str) -> Result<Loaded, String> {
            Ok(Loaded { name: path.into(), identity: path.into(), text: "int x = 4;".into() })
        }
    }
    assert_eq!(start(engine().loader(Pack), "import \"a.ab\";").get::<i64>("x").unwrap(), 4);
}

#[test]
fn exported_bindings_check_scripts() {
    let mut host = engine();
    host.serial_function("play", |_: i64| {}).class::<crate::lending::Unit>();
    let mut checker = Engine::new();
    checker.declare_bindings(&host.export_bindings()).unwrap();
    let program =
        checker.compile("a.ab", "void f(array<Unit>& us) { parallel_for (auto& u : us) { play(u.hp); } }").unwrap();
    assert!(program.refusals()[0].message.contains("serial_function()"));
    assert!(checker.compile("a.ab", "play(\"x\");").is_err());
}

#[test]
fn any_var_takes_containers_and_serde_loses_nothing() {
    let mut script = start(&engine(), "string show(var x) { return to_string(x); }");
    let show = script.function::<Serde<BTreeMap<u8, Vec<f64>>>, String>("show").unwrap();
    assert_eq!(show.call(&mut script, Serde([(7, vec![f64::INFINITY])].into())).unwrap(), r#"{"7": [inf]}"#);
    let show = script.function::<Serde<u64>, String>("show").unwrap();
    assert!(show.call(&mut script, Serde(u64::MAX)).unwrap_err().message().contains("does not fit"));
}

#[test]
fn one_canceller_stops_each_of_its_scripts_once() {
    let (canceller, program) = (abreast::Canceller::default(), engine().compile("test.ab", "void f() { }").unwrap());
    let new_script = || program.start(Limits::new().cancelled_by(&canceller)).unwrap();
    let scripts = [new_script(), new_script()].map(|mut script| (script.function::<(), ()>("f").unwrap(), script));
    canceller.cancel();
    for (f, mut script) in scripts {
        assert_eq!([(); 2].map(|()| f.call(&mut script, ()).is_ok()), [false, true]);
    }
    new_script();
}

#[test]
fn a_host_may_take_the_name_of_a_library_class() {
    let mut engine = abreast::Engine::new();
    engine.function("set", |x: i64| x + 1).function("regex", || 2_i64);
    let program = engine.compile("a.ab", "assert(set(1) == regex());").unwrap();
    program.start(abreast::Limits::new()).unwrap();
}
