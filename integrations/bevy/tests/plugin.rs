//! The plugin, under small scripts.

mod common;

use std::sync::Mutex;

use abreast::{Engine, ErrorKind, Limit, Limits, Plain, ScriptValue, Tier};
use bevy_abreast::{
    AbreastPlugin, EntityId, ScriptFailed, ScriptWorld, Scripting, WorldBindings, new_engine, script_system,
    script_system_with_messages, world_system,
};
use bevy_app::{App, TaskPoolPlugin, Update};
use bevy_ecs::prelude::*;
use bevy_math::{IVec2, Mat4, Quat, Vec3, Vec4};
use bevy_time::Time;
use bevy_transform::components::Transform;

use self::common::{Folder, get};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Plain)]
struct Health {
    points: i32,
}

#[derive(Resource, Clone, Debug, Default, PartialEq, ScriptValue)]
struct Journal {
    lines: Vec<String>,
}

#[derive(Message, Clone, Debug, PartialEq, ScriptValue)]
struct Hit {
    #[abreast(via = EntityId)]
    target: Entity,
    damage: i32,
}

fn engine() -> Engine {
    let mut engine = new_engine();
    engine.component::<Health>().resource::<Journal>().message::<Hit>();
    engine.function("note", |world: &mut ScriptWorld, line: String| {
        world.resource_mut::<Journal>().map(|mut journal| journal.lines.push(line))
    });
    engine
}

fn app(folder: &Folder) -> App {
    let mut app = folder.app(AbreastPlugin::for_assets(engine()));
    app.init_resource::<Journal>().add_message::<Hit>().add_systems(Update, world_system("tick"));
    app
}

/// Plays a frame, and gives what the scripts have noted since the last one.
fn play(app: &mut App) -> Vec<String> {
    app.update();
    std::mem::take(&mut app.world_mut().resource_mut::<Journal>().lines)
}

fn failures(app: &mut App) -> Vec<ScriptFailed> {
    app.world_mut().resource_mut::<Messages<ScriptFailed>>().drain().collect()
}

#[test]
fn instances_have_their_own_globals_and_run_in_the_order_of_their_making() {
    let counting = |name: &str| format!("int count = 0; void tick() {{ note(`{name} ${{++count}}`); }}");
    let folder = Folder::new(&[("a.ab", &counting("a")), ("b.ab", &counting("b")), ("idle.ab", "")]);
    let mut app = app(&folder);
    let [first, ..] = ["b.ab", "idle.ab", "a.ab"].map(|path| common::start(&mut app, path));
    assert_eq!(play(&mut app), ["b 1", "a 1"]);
    common::start(&mut app, "b.ab");
    // Another component moves the entity to another table.
    app.world_mut().entity_mut(first).insert(Health::default());
    assert_eq!(play(&mut app), ["b 2", "a 2", "b 1"]);
    app.world_mut().despawn(first);
    assert_eq!(play(&mut app), ["a 3", "b 2"]);
    assert!(failures(&mut app).is_empty());
}

#[test]
fn saving_an_import_reloads_the_script_and_a_bad_save_changes_nothing() {
    let main = r#"import "rules/pace.ab" as rules; int at = 0; void tick() { at += rules::pace(); note(`${at}`); }"#;
    let pace = r#"import "../base.ab"; int pace() { return BASE; }"#;
    let folder = Folder::new(&[("main.ab", main), ("rules/pace.ab", pace), ("base.ab", "const int BASE = 1")]);
    let mut app = app(&folder);
    let entity = common::start(&mut app, "main.ab");
    assert_eq!(play(&mut app), [""; 0]);

    for (path, text, expected, fails) in [
        ("base.ab", "const int BASE = 1;", "1", false),
        ("base.ab", "const int BASE = 10;", "11", false),
        ("rules/pace.ab", "int pace() { ret", "21", true),
        ("rules/pace.ab", "int pace() { return 100; }", "121", false),
        ("main.ab", "int at = 0;", "221", true),
        ("main.ab", &format!("{main} int bad = 1 / (at - 221);"), "321", true),
    ] {
        failures(&mut app);
        folder.save(&mut app, entity, path, text);
        assert_eq!(failures(&mut app).len(), usize::from(fails), "{text}");
        assert_eq!(play(&mut app), [expected], "{text}");
    }
}

#[test]
fn an_import_cannot_leave_its_asset_source() {
    let folder = Folder::new(&[("up.ab", r#"import "../x.ab";"#), ("other.ab", r#"import "embedded://x.ab";"#)]);
    let mut app = app(&folder);
    for path in ["up.ab", "other.ab"] {
        let entity = common::start(&mut app, path);
        let error = common::asset(&app, entity).unwrap().program().unwrap_err().to_string();
        assert!(error.contains("a script can import only files of its own asset source"), "{error}");
    }
}

#[test]
fn scripts_reach_entities_resources_time_and_messages() {
    let text = "Entity victim = world::spawn();
        world::insert(victim, Health(5));
        void tick() {
            for (Hit hit : world::read<Hit>()) {
                Health health = world::get<Health>(hit.target);
                world::set(hit.target, Health(health.points - hit.damage));
                if (health.points <= hit.damage) { world::despawn(hit.target); } else { world::write(hit); }
            }
            Journal journal = world::resource<Journal>();
            auto points = parallel_transform(world::all<Health>(), e => world::get<Health>(e).points);
            journal.lines.push(`${points} ${world::exists(victim)} ${time::delta()} ${world::has<Health>(world::this_entity())}`);
            world::set_resource(journal);
        }";
    let folder = Folder::new(&[("game.ab", text)]);
    let mut app = app(&folder);
    app.init_resource::<Time>().world_mut().resource_mut::<Time>().advance_by(std::time::Duration::from_millis(125));
    let script = common::start(&mut app, "game.ab");
    assert_eq!(play(&mut app), ["[5] true 0.125 false"]);
    let target = get::<EntityId>(&mut app, script, "victim").try_into().unwrap();
    app.world_mut().write_message(Hit { target, damage: 3 });
    assert_eq!(play(&mut app), ["[2] true 0.125 false"]);
    assert_eq!(play(&mut app), ["[-1] true 0.125 false"]);
    assert_eq!(play(&mut app), ["[] false 0.125 false"]);
}

#[test]
fn a_system_with_columns_has_the_rest_of_the_world() {
    let text = r#"void tick() { }
        void attempt(function<void()> work) { try { work(); note("fine"); } catch (var e) { note(e.message); } }
        void cull(const array<Entity>& ids, array<Health>& healths, const array<Transform>& places) {
            Entity first = ids[0];
            attempt([first]() { world::get<Transform>(first); });
            attempt([first]() { world::set(first, Transform()); });
            attempt([first]() { world::get<Health>(first); });
            attempt([]() { count_archetypes(); });
            attempt([]() { world::despawn(Entity()); });
            for (int i = 0; i < ids.size(); i++) { if (--healths[i].points == 0) { world::despawn(ids[i]); } }
        }"#;
    let folder = Folder::new(&[("game.ab", text)]);
    let mut engine = engine();
    engine.function("count_archetypes", |world: &ScriptWorld| world.world().map(|world| world.archetypes().len()));
    let mut app = folder.app(AbreastPlugin::for_assets(engine));
    app.init_resource::<Journal>().add_systems(Update, script_system::<(Entity, &mut Health, &Transform), ()>("cull"));
    common::start(&mut app, "game.ab");
    let units = [1, 2].map(|points| app.world_mut().spawn((Health { points }, Transform::default())).id());
    let expected = [
        "fine",
        "Transform is lent to this call as a column, so use that array",
        "Health is lent to this call as a column, so use that array",
        "this function needs the whole world, which a system with columns does not have",
        "0 is not the id of an entity",
    ];
    assert_eq!(play(&mut app), expected);
    assert_eq!(units.map(|unit| app.world().get::<Health>(unit).copied()), [None, Some(Health { points: 1 })]);
}

#[test]
fn a_script_can_despawn_its_own_entity_and_a_limit_stops_no_other_script() {
    let folder = Folder::new(&[
        ("once.ab", r#"void tick() { world::despawn(world::this_entity()); note("once"); }"#),
        ("greedy.ab", r#"void tick() { array<int> hoard(1 << 24); note("greedy"); }"#),
        ("modest.ab", r#"void tick() { note("modest"); }"#),
    ]);
    let mut app = folder.app(AbreastPlugin::for_assets(engine()).limits(Limits::new().memory_cap(1 << 20)));
    app.init_resource::<Journal>().add_systems(Update, world_system("tick"));
    let [_, greedy, _] = ["once.ab", "greedy.ab", "modest.ab"].map(|path| common::start(&mut app, path));
    assert_eq!(play(&mut app), ["once", "modest"]);
    let failed: Vec<_> = failures(&mut app).into_iter().map(|failed| (failed.entity, failed.error.kind)).collect();
    assert_eq!(failed, [(Some(greedy), ErrorKind::Limit(Limit::Memory))]);
    assert_eq!(play(&mut app), ["modest"]);
}

#[test]
fn glams_types_are_the_librarys() {
    let text = "void turn(array<Transform>& places) {
            for (auto& place : places) {
                place.rotation = math::quat::from_axis_angle(up(), math::PI / 2.0) * place.rotation;
                place.translation = place.rotation * place.translation;
            }
        }
        math::vec4 column(math::mat4 m, math::ivec2 at) { return m[at.x + at.y] * 2; }";
    let mut engine = new_engine();
    engine.function("up", || Vec3::Z).declare::<Mat4>().declare::<IVec2>();
    let mut script = engine.compile("a.ab", text).unwrap().start(Limits::new()).unwrap();
    let mut places = [Transform::from_xyz(1.0, 0.0, 0.0)];
    script.function::<&mut [Transform], ()>("turn").unwrap().call(&mut script, &mut places).unwrap();
    assert!(places[0].translation.abs_diff_eq(Vec3::Y, 1e-6));
    assert!(places[0].rotation.abs_diff_eq(Quat::from_rotation_z(std::f32::consts::FRAC_PI_2), 1e-6));
    let column = script.function::<(Mat4, IVec2), Vec4>("column").unwrap();
    let matrix = Mat4::from_translation(Vec3::new(1.0, 2.0, 3.0));
    assert_eq!(column.call(&mut script, (matrix, IVec2::new(1, 2))).unwrap(), Vec4::new(2.0, 4.0, 6.0, 2.0));
}

#[test]
fn a_file_needs_no_asset_server_and_only_written_columns_are_marked() {
    let text = "int calls = 0;
        void fail(array<Transform>& places) { calls++; throw 1; }
        array<Hit> hurt(const array<Entity>& ids, array<Health>& healths) { healths[0].points++; return [Hit(ids[0], 1)]; }";
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.ab");
    std::fs::write(&path, text).unwrap();
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), AbreastPlugin::new(engine(), &path))).add_message::<Hit>();
    app.add_systems(Update, script_system::<(&mut Transform,), ()>("fail"));
    app.add_systems(Update, script_system_with_messages::<(Entity, &mut Health), (), Hit>("hurt"));
    let target = app.world_mut().spawn((Transform::default(), Health::default())).id();
    let count = app.register_system(|places: Query<(), Changed<Transform>>, healths: Query<(), Changed<Health>>| {
        [places.iter().count(), healths.iter().count()]
    });
    for expected in [[1, 1], [0, 1]] {
        app.update();
        assert_eq!(app.world_mut().run_system(count).unwrap(), expected);
        let hits: Vec<_> = app.world_mut().resource_mut::<Messages<Hit>>().drain().collect();
        assert_eq!(hits, [Hit { target, damage: 1 }]);
    }

    fn scripting(app: &mut App) -> &mut Scripting {
        app.world_mut().resource_mut::<Scripting>().into_inner()
    }
    for bad in ["", &text[..40], "int calls = 0;", &format!("{text} int bad = 1 / (calls - 2);")] {
        std::fs::write(&path, bad).unwrap();
        assert!(!scripting(&mut app).reload(), "{bad}");
    }
    std::fs::write(&path, format!("{text} int added = calls;")).unwrap();
    while scripting(&mut app).script().unwrap().get::<i64>("added").is_err() {
        app.update();
    }
    assert!(scripting(&mut app).script().unwrap().get::<i64>("added").unwrap() >= 2);
}

#[test]
fn generating_code_logs_nothing_at_bevys_default_level() {
    struct Recorder(Mutex<Vec<String>>);
    impl log::Log for Recorder {
        fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
            ["cranelift", "regalloc"].iter().any(|name| metadata.target().starts_with(name))
        }
        fn log(&self, record: &log::Record<'_>) {
            if self.enabled(record.metadata()) {
                self.0.lock().unwrap().push(record.args().to_string());
            }
        }
        fn flush(&self) {}
    }
    static RECORDER: Recorder = Recorder(Mutex::new(Vec::new()));
    log::set_logger(&RECORDER).unwrap();
    log::set_max_level(log::LevelFilter::Info);

    let text = "array<float> xs(999); parallel_for (auto& x : xs) { x = x * 2.0 + 1.0; }";
    for (tier, vectors) in
        [Tier::Native, Tier::Auto].into_iter().flat_map(|tier| abreast::Vectors::available().map(move |it| (tier, it)))
    {
        let program = Engine::new().tier(tier).vectors(vectors).force_lanes().compile("a.ab", text).unwrap();
        program.start(Limits::new()).unwrap();
    }
    assert_eq!(*RECORDER.0.lock().unwrap(), [""; 0]);
}
