//! Lending the host's world.

use std::panic::{AssertUnwindSafe, catch_unwind};

use abreast::{Callback, Coroutine, Engine, Error, ErrorKind, Limits, Reentry, Script};

use crate::{TIERS, engine, failure, start};

#[derive(Default)]
struct World {
    heights: Vec<i64>,
    log: Vec<i64>,
}

fn engine_with_world() -> Engine {
    let mut engine = engine();
    engine
        .world::<World>()
        .function("height", |world: &World, at: usize| world.heights.get(at).copied().ok_or("off the map"))
        .function("note", |what: i64, world: &mut World| world.log.push(what));
    engine
}

fn tick(script: &mut Script, world: &mut World) -> Result<(), Error> {
    script.function::<(), ()>("tick")?.call(&mut script.lend(world), ())
}

const NOT_LENT: &str = "this function needs the host's embedding::world::World, which has not been lent to this call";
const READ_ONLY: &str = "this function writes the host's embedding::world::World, which this call may only read";

#[test]
fn bodies_read_the_world_and_serial_code_writes_it() {
    let text = "void tick() {
        for (int round = 0; round < 3; round++) {
            note(parallel_transform(range(500), i => height(i)).sum());
            raise_all();
        }
        try { height(500); } catch (var error) { note(error.message.size()); }
    }";
    for tier in TIERS {
        let mut engine = engine_with_world();
        engine.tier(tier).function("raise_all", |world: &mut World| world.heights.iter_mut().for_each(|h| *h += 1));
        let mut world = World { heights: vec![2; 500], ..World::default() };
        tick(&mut start(&engine, text), &mut world).unwrap();
        assert_eq!(world.log, [1000, 1500, 2000, "off the map".len() as i64]);
    }
}

#[test]
fn a_body_cannot_write_the_world_by_any_route() {
    let refusal = "host function 'note' writes the host's world and cannot be called in a parallel body";
    for text in [
        "parallel_for (int x : [1]) { note(x); }",
        "void f(int x) { note(x); } parallel_for (int x : [1]) { f(x); }",
        "function<void(int)> f = (int x) => note(x); parallel_for (int x : [1]) { f(x); }",
    ] {
        let mut world = World::default();
        let mut script = engine_with_world().compile("test.ab", text).unwrap().instantiate(Limits::new());
        let error = script.lend(&mut world).run().unwrap_err();
        assert!(error.message().contains(refusal), "{text}: {error}");
        assert!(world.log.is_empty());
    }
}

#[test]
fn the_world_is_gone_after_its_call_however_that_ends() {
    let text = "void tick() { note(1); } void fail() { note(2); crash(); }";
    let mut engine = engine_with_world();
    engine.function("crash", |_: &mut World| -> () { panic!("on purpose") });
    let (mut script, mut world) = (start(&engine, text), World::default());
    let [tick, fail] = ["tick", "fail"].map(|name| script.function::<(), ()>(name).unwrap());
    let unlent = |script: &mut Script| tick.call(script, ()).unwrap_err().message().to_owned();

    assert_eq!(unlent(&mut script), NOT_LENT);
    tick.call(&mut script.lend(&mut world), ()).unwrap();
    assert_eq!(unlent(&mut script), NOT_LENT);
    assert!(fail.call(&mut script.lend(&mut world), ()).unwrap_err().message().contains("on purpose"));
    assert_eq!(unlent(&mut script), NOT_LENT);
    assert_eq!(tick.call(&mut script.lend_to_read(&world), ()).unwrap_err().message(), READ_ONLY);
    assert_eq!(tick.call(&mut script.lend(&mut 5), ()).unwrap_err().message(), NOT_LENT);
    assert_eq!(world.log, [1, 2]);
    assert_eq!(failure(&engine, "note(1);"), NOT_LENT);
}

#[test]
fn whatever_runs_script_code_can_have_the_world() {
    let text = "class Guard { ~Guard() { note(4); } }
        Guard guard;
        int first = height(0);
        function<void(int)> handler = (int x) => note(x);
        coroutine void steps() { note(2); yield; }
        auto waiting = steps();
        void tick() { note(first); }";
    let (engine, mut world) = (engine_with_world(), World { heights: vec![7, 3], ..World::default() });
    let mut script = engine.compile("test.ab", text).unwrap().instantiate(Limits::new());
    script.lend(&mut world).run().unwrap();
    script.get::<Callback<i64, ()>>("handler").unwrap().call(&mut script.lend(&mut world), 1).unwrap();
    script.get::<Coroutine<()>>("waiting").unwrap().resume(&mut script.lend(&mut world)).unwrap();

    let edited = engine.compile("test.ab", &format!("{text} int second = height(1);")).unwrap();
    assert_eq!(script.reload(&edited).unwrap_err().message(), NOT_LENT);
    script.lend(&mut world).reload(&edited).unwrap();
    assert_eq!(script.get::<i64>("second").unwrap(), 3);
    assert_eq!(script.function::<(), ()>("tick").unwrap().call(&mut script, ()).unwrap_err().message(), NOT_LENT);
    script.lend(&mut world).finish().unwrap();
    assert_eq!(world.log, [1, 2, 4]);
}

#[test]
fn a_call_back_has_only_as_much_of_the_world_as_its_host_function_leaves() {
    type Work = Callback<(), ()>;
    let mut engine = engine_with_world();
    engine
        .function("plainly", |mut script: Reentry, work: Work| work.call(&mut script, ()))
        .function("reading", |_: &World, mut script: Reentry, work: Work| work.call(&mut script, ()))
        .function("writing", |mut script: Reentry, work: Work, _: &mut World| work.call(&mut script, ()))
        .function("passing_on", |world: &mut World, mut script: Reentry, work: Work| {
            work.call(&mut script.lend(world), ())
        });
    for (call, refusal) in [
        ("plainly([]() { note(1); })", None),
        ("passing_on([]() { note(1); })", None),
        ("reading([]() { height(0); })", None),
        ("reading([]() { note(1); })", Some(READ_ONLY)),
        ("reading([]() { plainly([]() { note(1); }); })", Some(READ_ONLY)),
        ("writing([]() { height(0); })", Some(NOT_LENT)),
    ] {
        let text = format!(
            r#"string said; void tick() {{ try {{ {call}; }} catch (var e) {{ said = e.message; }} note(9); }}"#
        );
        let (mut script, mut world) = (start(&engine, &text), World { heights: vec![1], ..World::default() });
        tick(&mut script, &mut world).unwrap();
        let said = script.get::<String>("said").unwrap();
        assert!(refusal.map_or(said.is_empty(), |refusal| said.starts_with(refusal)), "{call}: {said}");
        assert_eq!(world.log.last(), Some(&9), "{call}");
    }
}

#[test]
fn members_take_the_world_too() {
    struct Probe(usize);
    let mut engine = engine_with_world();
    engine
        .object::<Probe>("Probe")
        .constructor(|world: &World| Probe(world.heights.len() - 1))
        .method("depth", |probe: &Probe, world: &World| world.heights[probe.0])
        .method("report", |probe: &Probe, world: &mut World| world.log.push(probe.0 as i64));
    let text = "void tick() { Probe p; p.report(); note(p.depth()); parallel_for (int i : [1]) { p.report(); } }";
    let mut world = World { heights: vec![4, 6], ..World::default() };
    let error = tick(&mut start(&engine, text), &mut world).unwrap_err();
    assert!(error.message().contains("'Probe::report' writes the host's world"), "{error}");
    assert_eq!((error.kind, world.log), (ErrorKind::Uncaught, vec![1, 6]));
}

#[test]
fn scripts_on_several_threads_can_read_one_world() {
    let program = engine_with_world().compile("test.ab", "int look(int at) { return height(at); }").unwrap();
    let world = &World { heights: vec![5, 8], ..World::default() };
    let look = |at: i64| {
        let mut script = program.start(Limits::new()).unwrap();
        script.function::<i64, i64>("look").unwrap().call(&mut script.lend_to_read(world), at).unwrap()
    };
    let seen = std::thread::scope(|scope| [0, 1].map(|at| scope.spawn(move || look(at))).map(|it| it.join().unwrap()));
    assert_eq!(seen, [5, 8]);
}

#[test]
fn a_binding_that_could_alias_the_world_is_refused() {
    let refusal = |bind: fn(&mut Engine)| {
        let panic = catch_unwind(AssertUnwindSafe(|| bind(&mut Engine::new()))).unwrap_err();
        panic.downcast_ref::<String>().cloned().or(panic.downcast_ref::<&str>().map(|&text| text.into())).unwrap()
    };
    let twice = refusal(|engine| _ = engine.world::<World>().function("f", |_: &World, _: &mut World| {}));
    assert_eq!(twice, "a host function that writes the world can take it only once");
    let late = refusal(|engine| _ = engine.function("f", |_: &World| {}).world::<World>());
    assert!(late.contains("as a world before any function takes it"), "{late}");
}

/// Generated code calls such functions in a way of its own, which must end as the general one does.
#[test]
fn a_function_of_numbers_is_called_once_however_it_ends() {
    struct Calls(i64);
    let mut engine = crate::engine();
    engine.world::<Calls>().function("host", |calls: &mut Calls, index: usize, scale: f32| {
        calls.0 += 1;
        match index {
            0 => Ok(-0.0),
            1 => Err("refused"),
            2 => panic!("at two"),
            _ => Ok(index as f64 * f64::from(scale)),
        }
    });
    let text = "string f(int index) { string last;
        for (int i = 0; i < 100; i++) { try { last = `${host(index, 0.5)}`; } catch (e) { last = e.message; } } return last; }";
    for (tier, mut engine) in
        TIERS.into_iter().flat_map(|tier| [(tier, engine.clone()), (tier, engine.clone().count_steps().clone())])
    {
        let mut script = start(engine.tier(tier), text);
        let f = script.function::<i64, String>("f").unwrap();
        for (index, shown, count) in [
            (5, "2.5", 100),
            (0, "-0.0", 100),
            (1, "refused", 100),
            (2, "a host function panicked: at two", 1),
            (-1, "-1 does not fit in usize", 0),
        ] {
            let mut calls = Calls(0);
            let ended = f.call(&mut script.lend(&mut calls), index).unwrap_or_else(|error| error.message().to_owned());
            assert_eq!((&*ended, calls.0), (shown, count), "on {tier:?}");
        }
        assert!(f.call(&mut script, 5).unwrap().ends_with("which has not been lent to this call"));
    }
}
