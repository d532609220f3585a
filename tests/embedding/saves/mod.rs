//! A state that goes to bytes, and comes back.

mod world;

use abreast::{Callback, Coroutine, Description, Engine, ErrorKind, Limit, Limits, Pool, Script, field};

use self::world::WORLD;
use crate::{TIERS, call, start};

fn engine() -> Engine {
    world::bind(&mut crate::engine()).clone()
}

#[track_caller]
fn loaded(engine: &Engine, text: &str, bytes: &[u8]) -> (Script, Vec<String>) {
    let mut script = engine.compile("other.ab", text).unwrap().instantiate(Limits::new());
    let losses = script.load(bytes).unwrap();
    (script, losses.iter().map(ToString::to_string).collect())
}

fn steps(script: &mut Script, count: usize) -> Vec<(String, u64)> {
    (0..count).map(|_| (call(script, "step"), script.hash().unwrap())).collect()
}

#[test]
fn a_loaded_script_goes_on_as_an_unbroken_run_does() {
    let mut unbroken = world::after(&engine(), 0, Limits::new());
    let mut engines: Vec<_> = TIERS.map(|tier| engine().tier(tier).clone()).into();
    engines.push(engine().skip_optimizer().pool(Pool::new(1)).clone());
    let mut bytes = unbroken.save().unwrap();
    for engine in engines.iter().cycle().take(10) {
        let (mut script, losses) = loaded(engine, WORLD, &bytes);
        assert_eq!((losses, script.hash().unwrap()), (Vec::new(), unbroken.hash().unwrap()));
        assert_eq!(steps(&mut script, 2), steps(&mut unbroken, 2));
        bytes = script.save().unwrap();
    }
}

/// Every release must open this file, so it is never made again.
#[test]
fn a_save_in_format_1_still_loads() {
    let bytes = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/embedding/saves/format1.save")).unwrap();
    let later = WORLD.replace("class Node { int hits;", "class Extra { } class Node { Extra extra; int hits;");
    let later = later.replace("enum Event { tick,", "enum Event { born(string name), tick,");
    for (text, engine) in [(WORLD, engine()), (&later, engine().skip_optimizer().clone())] {
        let (mut script, losses) = loaded(&engine, text, &bytes);
        assert_eq!((losses, script.get::<i64>("steps").unwrap()), (Vec::new(), 5));
        let mut unbroken = world::after(&engine, 5, Limits::new());
        if text != WORLD {
            // Another version works its constants out again.
            unbroken.reload(&engine.compile("other.ab", text).unwrap()).unwrap();
        }
        (0..6).for_each(|_| assert_eq!(call(&mut script, "step"), call(&mut unbroken, "step")));
    }
}

/// Every release must open this file too. A new class of the library's goes into a new one.
#[cfg(feature = "regex")]
#[test]
fn a_save_of_the_librarys_classes_still_loads() {
    const LIBRARY: &str = include_str!("library.ab");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/embedding/saves/library.save");
    let engine = engine().grant_io(Vec::new()).clone();
    for text in [LIBRARY, &format!("class Extra {{ }} array<Extra> extras; {LIBRARY}")] {
        let mut unbroken = start(&engine, text);
        steps(&mut unbroken, 5);
        let (mut script, losses) = loaded(&engine, text, &std::fs::read(path).unwrap());
        assert_eq!((losses, script.get::<i64>("steps").unwrap()), (Vec::new(), 5));
        (0..6).for_each(|_| assert_eq!(call(&mut script, "step"), call(&mut unbroken, "step")));
    }
}

#[test]
fn loading_again_and_again_takes_no_more_memory() {
    let mut script = world::after(&engine(), 5, Limits::new());
    let bytes = script.save().unwrap();
    script.load(&bytes).unwrap();
    let live = script.live_bytes();
    (0..20).for_each(|_| drop(script.load(&bytes).unwrap()));
    assert_eq!((script.live_bytes(), script.save().unwrap()), (live, bytes));
}

#[test]
fn a_later_version_loads_by_the_rules_of_a_reload() {
    let later = WORLD
        .replace("enum Mood { calm,", "class Extra { } array<Extra> extras(2); enum Mood { bored = 9, calm = 1,")
        .replace("class Node { int hits;", "class Node { string name = `n`; int hits;")
        .replace("now += step;", "now += 100 * step;")
        .replace("int steps;", "int steps; int loads; void on_reload() { loads++; }")
        .replace("vec3 position;", "vec2 position;");
    let mut running = world::after(&engine(), 5, Limits::new());
    let (mut script, losses) = loaded(&engine(), &later, &running.save().unwrap());
    assert_eq!(losses, ["global 'position' starts afresh: it was math::vec3 and is now math::vec2"]);
    assert_eq!(script.get::<i64>("loads").unwrap(), 1);

    running.reload(&engine().compile("other.ab", &later).unwrap()).unwrap();
    assert_eq!(steps(&mut script, 9), steps(&mut running, 9));
}

#[test]
fn bytes_that_are_no_save_are_a_clear_error_that_changes_nothing() {
    let mut script = world::after(&engine(), 3, Limits::new());
    let (good, length) = script.save().map(|bytes| (bytes.clone(), bytes.len())).unwrap();
    call(&mut script, "step");
    let hash = script.hash().unwrap();
    let changed =
        |at: usize| good.iter().enumerate().map(|(index, &byte)| byte ^ (3 * u8::from(index == at))).collect();
    for (bytes, message) in [
        (Vec::new(), "this is not a save of an Abreast script".to_owned()),
        (WORLD.into(), "this is not a save of an Abreast script".into()),
        (good[..20].into(), "this save is cut short: it ends inside its header".into()),
        (good[..500].into(), format!("this save is cut short: it has 500 of its {length} bytes")),
        ([&good[..], b"\n"].concat(), "this save is damaged: it is longer than its header says".into()),
        (changed(8), "this save has format 2, and this release of Abreast reads only format 1".into()),
        (changed(length - 99), "this save is damaged: its checksum is wrong".into()),
    ] {
        let error = script.load(&bytes).unwrap_err();
        assert_eq!((error.kind, error.message()), (ErrorKind::Usage, &*message));
    }
    for at in (0..length).step_by(61) {
        assert!(script.load(&changed(at)).is_err() && script.load(&good[..at]).is_err());
    }
    assert_eq!(script.hash().unwrap(), hash);
}

#[test]
fn a_load_stays_within_the_memory_cap() {
    let program =
        engine().compile("a.ab", "array<string> rows; void fill(int n) { rows = range(n).map(i => `${i}`); }").unwrap();
    let mut large = program.start(Limits::new()).unwrap();
    large.function::<i64, ()>("fill").unwrap().call(&mut large, 50_000).unwrap();
    let mut small = program.start(Limits::new().memory_cap(1 << 20)).unwrap();
    assert_eq!(small.load(&large.save().unwrap()).unwrap_err().kind, ErrorKind::Limit(Limit::Memory));
    assert_eq!(small.get::<Vec<String>>("rows").unwrap().len(), 0);
}

#[test]
fn a_long_chain_and_a_deep_value_need_no_deep_stack() {
    let text = "class N { shared_ptr<N> next; } shared_ptr<N> head; var nest;
        for (int i = 0; i < 30000; i++) { head = new N(head); nest = [nest]; }";
    let mut script = start(&engine(), text);
    assert_eq!(loaded(&engine(), text, &script.save().unwrap()).0.hash().unwrap(), script.hash().unwrap());
}

#[test]
fn a_host_object_must_say_how() {
    let (plain, text) = (crate::objects::engine().0, "Meter m = Meter(1);");
    assert_eq!(
        start(&plain, text).save().unwrap_err().message(),
        "host class 'Meter' cannot be saved: bind it with saveable()"
    );

    let bytes = start(&engine(), text).save().unwrap();
    assert_eq!(
        start(&plain, text).load(&bytes).unwrap_err().message(),
        "host class 'Meter' cannot be loaded: bind it with saveable()"
    );
    let mut picky = plain.clone();
    picky.object::<crate::objects::Meter>("Meter").saveable(|_| Vec::new(), |_| Err("too old"));
    assert_eq!(start(&picky, text).load(&bytes).unwrap_err().message(), "the host could not load a 'Meter': too old");
}

#[test]
fn the_hidden_fields_of_a_struct_stay_out_of_a_save() {
    #[derive(Clone, Copy, Default)]
    struct Token {
        id: i64,
        secret: [u8; 8],
    }
    let mut engine = crate::engine();
    engine.describe(&Description::<Token>::new("Token").field(field!(Token, id)));
    let mut script = start(&engine, "array<Token> tokens(1);");
    script.slice_mut::<Token>("tokens").unwrap()[0] = Token { id: 7, secret: *b"password" };
    let bytes = script.save().unwrap();
    assert!(!bytes.windows(8).any(|window| window == b"password"));
    let losses = script.load(&bytes).unwrap();
    assert_eq!(losses[0].to_string(), "the fields of the host's Token that scripts cannot see have their defaults");
    let token = script.slice::<Token>("tokens").unwrap()[0];
    assert_eq!((token.id, token.secret), (7, [0; 8]));
}

#[test]
fn the_host_gets_back_what_it_held() {
    let text = "function<int()> counter() { int n = 0; return () => ++n; } coroutine int count() { for (int i = 0; ; i++) { yield i; } }";
    let counter =
        |script: &mut Script| script.function::<(), Callback<(), i64>>("counter").unwrap().call(script, ()).unwrap();
    let mut first = start(&engine(), text);
    let (early, late) =
        (counter(&mut first), first.function::<(), Coroutine<i64>>("count").unwrap().call(&mut first, ()).unwrap());
    early.call(&mut first, ()).unwrap();
    late.resume(&mut first).unwrap();
    let bytes = first.save().unwrap();

    let mut second = start(&engine(), text);
    let same = counter(&mut second);
    second.load(&bytes).unwrap();
    let claimed = second.claim::<Coroutine<i64>>(late.key()).unwrap();
    assert_eq!(second.hash().unwrap(), first.hash().unwrap());
    assert_eq!((same.call(&mut second, ()).unwrap(), claimed.resume(&mut second).unwrap()), (2, Some(1)));
    assert_eq!(
        second.claim::<Coroutine<i64>>(late.key()).unwrap_err().message(),
        "the last load has left no value with the key 1"
    );
}

#[test]
fn two_modules_with_the_same_names_keep_their_own_state() {
    let folder = tempfile::tempdir().unwrap();
    let module =
        |step| format!("class Count {{ int n; }} Count count; function<int()> next = () => count.n += {step};");
    for (name, step) in [("a.ab", 1), ("b.ab", 10)] {
        std::fs::write(folder.path().join(name), module(step)).unwrap();
    }
    let (mut engine, main) = (engine(), folder.path().join("main.ab").display().to_string());
    engine.loader(abreast::Files);
    let (a, b, show) =
        ("import \"a.ab\" as a;", "import \"b.ab\" as b;", "string show() { return `${a::next()} ${b::next()}`; }");
    let mut script = engine.compile(&main, &[a, b, show].concat()).unwrap().start(Limits::new()).unwrap();
    call(&mut script, "show");
    let mut other = engine.compile(&main, &[b, a, show].concat()).unwrap().instantiate(Limits::new());
    assert_eq!(other.load(&script.save().unwrap()).unwrap(), []);
    assert_eq!(call(&mut other, "show"), "2 20");
}

#[test]
fn a_handle_that_was_dropped_before_a_load_takes_no_value_with_it() {
    let text = "function<int()> answer(int n) { return () => n; }";
    let answer =
        |script: &mut Script, n| script.function::<i64, Callback<(), i64>>("answer").unwrap().call(script, n).unwrap();
    let [mut first, mut second] = [(); 2].map(|()| start(&engine(), text));
    let saved = answer(&mut first, 1);
    drop(answer(&mut second, 2));
    second.load(&first.save().unwrap()).unwrap();
    let claimed = second.claim::<Callback<(), i64>>(saved.key()).unwrap();
    assert_eq!(claimed.call(&mut second, ()).unwrap(), 1);
}
