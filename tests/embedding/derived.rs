//! The host's own types as the script's: what the derives carry, and the numbers and containers in them.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use abreast::{Engine, FromScript, IntoScript, Limits, Optional, Plain, ScriptValue, Serde, TypeArgument};

use crate::{TIERS, call, engine, failure, start};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, ScriptValue)]
#[repr(i64)]
enum Team {
    Alliance = 3,
    #[default]
    Horde = -1,
    #[abreast(name = "Nobody")]
    Neutral = 10,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
struct Post {
    team: Team,
    slot: usize,
    #[abreast(name = "ready")]
    is_ready: bool,
}

#[derive(Clone, Debug, PartialEq, ScriptValue)]
#[abreast(name = "game::Squad")]
struct Squad {
    name: String,
    r#type: Team,
    posts: Vec<Post>,
    colour: [u8; 3],
    grudges: BTreeMap<Team, i32>,
    #[abreast(hidden)]
    cache: Duration,
    #[abreast(via = u32)]
    badge: char,
}

fn squad() -> Squad {
    Squad {
        name: "Wolves".into(),
        r#type: Team::Neutral,
        posts: vec![Post { team: Team::Alliance, slot: 2, is_ready: true }],
        colour: [1, 2, 3],
        grudges: [(Team::Horde, 4)].into(),
        cache: Duration::ZERO,
        badge: 'a',
    }
}

/// What a script shows for a value, which must come back from it unchanged.
#[track_caller]
fn shown<T: IntoScript + FromScript + Clone + Debug + PartialEq>(ty: &str, value: T) -> String {
    let text =
        format!("{ty} kept; {ty} keep({ty} x) {{ kept = x; return kept; }} string show() {{ return `${{kept}}`; }}");
    let mut script = start(engine().declare::<T>(), &text);
    assert_eq!(script.function::<T, T>("keep").unwrap().call(&mut script, value.clone()).unwrap(), value);
    script.set("kept", value.clone()).unwrap();
    assert_eq!(script.get::<T>("kept").unwrap(), value);
    call(&mut script, "show")
}

#[track_caller]
fn load_error(engine: &Engine, text: &str) -> String {
    engine.compile("test.ab", text).unwrap_err().to_string()
}

#[test]
fn enums_and_structs_cross_as_types_of_their_own() {
    assert_eq!(shown("Team", Team::Neutral), "Nobody");
    assert_eq!(shown("var", Team::Horde), "Horde");
    let squad_text = shown("game::Squad", squad());
    assert!(squad_text.contains(r#""Wolves""#) && squad_text.contains("[1, 2, 3]"), "{squad_text}");
    assert_eq!(shown("var", squad()), squad_text);
    assert_eq!(shown("array<game::Squad>", vec![squad()]), format!("[{squad_text}]"));
}

#[test]
fn scripts_use_them_like_their_own_on_every_tier() {
    let text = r#"string play() {
        auto squads = parallel_transform(range(20), i => recruit(`s${i}`, i % 2 == 0 ? Team::Horde : enemy()));
        string out;
        switch (squads[1].type) {
            case Team::Alliance: out += "allied ";
            default: out += "other ";
        }
        squads[0].posts.push(Post());
        var any = maybe(true);
        return out + `${enemy() == Team::Alliance} ${cast<int>(Team::Horde)} ${size(squads[0])} ${squads[0].posts[1].team} ${any.name}`;
    }"#;
    for tier in TIERS {
        let mut engine = engine();
        engine
            .tier(tier)
            .function("enemy", || Team::Alliance)
            .function("recruit", |name: String, team: Team| Squad { name, r#type: team, ..squad() })
            .function("maybe", |is_there: bool| is_there.then(squad))
            .function("size", |squad: Squad| squad.posts.len());
        assert_eq!(call(&mut start(&engine, text), "play"), "allied true -1 2 Horde Wolves");
    }
}

#[test]
fn mistakes_are_found_at_load() {
    let mut engine = engine();
    engine.function("enlist", |_: Team, _: Squad| {});
    for (text, message) in [
        ("Team t = Team::Hoard;", "'Team' has no member 'Hoard'"),
        ("enlist(\"Horde\", game::Squad());", "is string, but Team is needed"),
        ("game::Squad s; s.cache = 1;", "cache"),
        ("enum Side { Horde } enlist(Side::Horde, game::Squad());", "is Side, but Team is needed"),
    ] {
        let error = load_error(&engine, text);
        assert!(error.contains(message), "{text}: {error}");
    }
    let mut script = start(&engine, "enum Side { Horde } Side side; void f(Side s) { }");
    assert!(script.function::<Team, ()>("f").unwrap_err().message().contains("calls it as void(Team)"));
    assert!(script.get::<Team>("side").unwrap_err().message().contains("expected the host's Team, but found Side"));
    assert!(script.set("side", Team::Horde).is_err());

    engine.function("peek", |squad: &Squad| squad.posts.len());
    assert!(load_error(&engine, "").contains("which is a ScriptValue and so crosses only by value"));
}

#[test]
fn what_does_not_fit_raises() {
    let mut engine = engine();
    engine.function("take", |_: Squad| {}).function("count", |_: usize| {}).function("huge", || usize::MAX);
    for (text, message) in [
        ("take(game::Squad());", "field 'colour': expected an array of size 3, but its size is 0"),
        (
            "game::Squad s; s.colour = [1, 2, 3]; s.badge = 0xD800; take(s);",
            "converted integer out of range for `char`",
        ),
        ("count(-1);", "-1 does not fit in usize"),
        ("print(huge());", "18446744073709551615 does not fit in an int"),
    ] {
        assert_eq!(failure(&engine, text), message);
    }
}

#[test]
fn an_enum_in_a_plain_struct_is_used_in_place() {
    let text = "void turn(array<Post>& posts) {
        parallel_for (auto& p : posts) { if (p.team == Team::Horde) { p.team = Team::Nobody; p.slot++; p.ready = true; } }
    }
    void spoil(array<Post>& posts) { posts[0].team = cast<Team>(0); }";
    for tier in TIERS {
        let mut script = start(engine().tier(tier).force_lanes().declare::<Post>(), text);
        let mut posts = [Post::default(); 40];
        posts[1].team = Team::Alliance;
        script.function::<&mut [Post], ()>("turn").unwrap().call(&mut script, &mut posts).unwrap();
        assert_eq!(posts[39], Post { team: Team::Neutral, slot: 1, is_ready: true });
        assert_eq!(posts[1], Post { team: Team::Alliance, ..Post::default() });
        let spoiled = script.function::<&mut [Post], ()>("spoil").unwrap().call(&mut script, &mut posts);
        assert_eq!(spoiled.unwrap_err().message(), "0 is not a member of Team");
    }
}

#[test]
fn an_objects_members_take_and_give_enums() {
    struct Banner(Team);
    let mut engine = engine();
    let exchange = |banner: &mut Banner, team: Team| std::mem::replace(&mut banner.0, team);
    engine.object::<Banner>("Banner").constructor(Banner).method("exchange", exchange);
    let text = "string f() {
        auto banners = [Banner(Team::Horde), Banner(Team::Nobody)];
        parallel_for (auto& banner : banners) { banner.exchange(banner.exchange(Team::Alliance)); }
        return `${banners.map(banner => banner.exchange(Team::Alliance))}`;
    }";
    assert_eq!(call(&mut start(&engine, text), "f"), "[Horde, Nobody]");
}

#[test]
fn a_recursive_type_crosses_up_to_a_depth() {
    #[derive(Clone, Debug, PartialEq, ScriptValue)]
    struct Tree(i64, Vec<Tree>);
    let tree = Tree(1, vec![Tree(2, Vec::new())]);
    assert!(shown("Tree", tree).contains('2'));

    let text = "Tree grow(int depth) { Tree t; for (int i = 0; i < depth; i++) { t = Tree(i, [t]); } return t; }";
    let mut script = start(engine().declare::<Tree>(), text);
    let grow = script.function::<i64, Tree>("grow").unwrap();
    assert_eq!(grow.call(&mut script, 150).unwrap().0, 149);
    assert!(grow.call(&mut script, 20_000).unwrap_err().message().ends_with("values lie more than 200 deep"));
}

#[test]
fn a_type_argument_picks_an_overload() {
    let mut engine = engine();
    engine.function("make", |_: TypeArgument<Team>| Team::Horde).function("make", |_: TypeArgument<Squad>| squad());
    let text = "string f() { return `${make<Team>()} ${make<game::Squad>().name}`; }";
    assert_eq!(call(&mut start(&engine, text), "f"), "Horde Wolves");
    for text in ["make<int>();", "make();"] {
        let error = load_error(&engine, text);
        assert!(error.contains("it takes <Team>() or <game::Squad>()"), "{error}");
    }
}

#[test]
fn they_survive_a_reload_and_an_export() {
    let mut host = engine();
    host.function("recruit", squad).declare::<Post>();
    let text = "auto kept = recruit(); Post post;";
    let mut script = start(&host, text);
    let edited = host.compile("test.ab", &format!("enum Early {{ a }} class First {{ Early e; }} {text}")).unwrap();
    assert_eq!(script.reload(&edited).unwrap(), []);
    assert_eq!(script.get::<Squad>("kept").unwrap(), squad());

    let mut checker = Engine::new();
    checker.declare_bindings(&host.export_bindings()).unwrap();
    checker.compile("a.ab", "Post p; assert(p.team == Team::Horde);").unwrap().start(Limits::new()).unwrap();
    assert!(load_error(&checker, "recruit().posts[0].team = 3;").contains("Team"));
}

#[derive(Clone, Debug, PartialEq, ScriptValue)]
enum Event {
    Tick,
    Died(u32),
    Hit { by: Option<Team>, at: (i16, f32), names: Vec<Option<String>> },
    Chain(Vec<Event>),
}

#[test]
fn payloads_options_and_tuples_are_real_types() {
    let hit = Event::Hit { by: Some(Team::Horde), at: (-3, 0.5), names: vec![None, Some("a".into())] };
    let chain = Event::Chain(vec![Event::Tick, Event::Died(7), hit.clone()]);
    for ty in ["Event", "var"] {
        assert_eq!(shown(ty, chain.clone()), r#"Chain([Tick, Died(7), Hit(Horde, (-3, 0.5), [null, "a"])])"#);
    }
    assert_eq!(shown("optional<Event>", Some(Event::Tick)), "Tick");
    assert_eq!(shown("optional<array<int>>", Optional(Some(vec![1u16]))), "[1]");
    assert_eq!(shown("optional<int>", Optional(None::<i8>)), "null");
    assert_eq!(shown("array<tuple<string, uint64>>", vec![("a".to_owned(), 5u64)]), r#"[("a", 5)]"#);

    let text = r#"string play() {
        string out;
        switch (last()) {
            case Event::Hit(by, at, names): out = `${by ?? Team::Nobody} ${at[0]} ${names[0] ?? "none"}`;
            default: out = "other";
        }
        auto [quotient, rest] = divide((7, 2));
        if (auto half = halve(4)) { out += ` ${half}`; }
        return `${out} ${quotient} ${rest} ${halve(3) ?? -1} ${echo(Event::Died(2)) == Event::Died(2)}`;
    }"#;
    for tier in TIERS {
        let (mut engine, hit) = (engine(), hit.clone());
        engine
            .tier(tier)
            .function("last", move || hit.clone())
            .function("echo", |event: Event| event)
            .function("divide", |(a, b): (i64, u8)| (a / i64::from(b), a % i64::from(b)))
            .function("halve", |x: i64| Optional((x % 2 == 0).then_some(x / 2)));
        assert_eq!(call(&mut start(&engine, text), "play"), "Horde -3 none 2 3 1 -1 true");
        assert!(load_error(&engine, "switch (last()) { case Event::Tick: print(1); }").contains("Died"));
        assert_eq!(failure(&engine, "divide((1, 256));"), "this number does not fit in u8");
    }
}

#[test]
fn a_tuple_is_one_argument_inside_the_tuple_of_them_all() {
    let mut script = start(&engine(), "tuple<int, string> flip(tuple<string, int> t) { return (t[1], t[0]); }");
    let flip = script.function::<((String, i64),), (i64, String)>("flip").unwrap();
    assert_eq!(flip.call(&mut script, (("a".into(), 1),)).unwrap(), (1, "a".into()));
    assert!(script.function::<((String, i64),), (i64, i64)>("flip").is_err());
}

#[test]
fn a_serde_enum_is_right_or_raises() {
    #[derive(serde::Serialize)]
    enum Side {
        Horde,
    }
    #[derive(serde::Serialize)]
    enum Order {
        March { steps: i64, side: Side },
    }
    let mut engine = engine();
    engine.function("side", || Serde(Side::Horde)).function("sides", || Serde([Side::Horde]));
    let text =
        "enum Side { Alliance, Horde } string f() { return `${side() == Side::Horde} ${sides()[0] == Side::Horde}`; }";
    assert_eq!(call(&mut start(&engine, text), "f"), "true true");
    start(&engine, r#"assert(side() == "Horde");"#);
    assert_eq!(failure(&engine, "enum Side { horde } side();"), "Side has no member 'Horde'");

    let given = |declarations: &str| {
        let mut script = start(&engine, &format!("{declarations} string show(Order order) {{ return `${{order}}`; }}"));
        let show = script.function::<Serde<Order>, String>("show").unwrap();
        show.call(&mut script, Serde(Order::March { steps: 2, side: Side::Horde }))
            .map_err(|error| error.message().to_owned())
    };
    assert_eq!(
        given("enum Side { Alliance, Horde } enum Order { March(int steps, Side side) }").unwrap(),
        "March(2, Horde)"
    );
    assert_eq!(given("class Order { }").unwrap_err(), "expected Order, but found Order::March");
}

#[test]
fn ints_of_every_width_cross_by_value_and_in_place() {
    #[derive(Clone, Copy, Debug, PartialEq, Plain)]
    struct Tile {
        seed: u64,
        height: i16,
        owner: u16,
        slope: i8,
    }
    impl Default for Tile {
        fn default() -> Self {
            Self { seed: u64::MAX, height: -2, owner: 60_000, slope: -3 }
        }
    }
    let text =
        "string show() { Tile t; return `${t.seed} ${t.height} ${t.owner} ${t.slope} ${next(t.seed)} ${low(-3)}`; }
        void erode(array<Tile>& tiles, const array<int16>& depths) {
            parallel_for (auto& t, int depth : tiles, depths) { t.seed += 2; t.height -= depth; t.slope--; }
        }";
    for tier in TIERS {
        let mut engine = engine();
        engine.tier(tier).force_lanes().declare::<Tile>();
        engine.function("next", |x: u64| x - 1).function("low", |x: i8| i16::from(x) * 100);
        let (mut script, mut tiles) = (start(&engine, text), [Tile::default(); 40]);
        assert_eq!(call(&mut script, "show"), "18446744073709551615 -2 60000 -3 18446744073709551614 -300");
        let erode = script.function::<(&mut [Tile], &[i16]), ()>("erode").unwrap();
        erode.call(&mut script, (&mut tiles, &[300; 40])).unwrap();
        assert_eq!(tiles, [Tile { seed: 1, height: -302, owner: 60_000, slope: -4 }; 40]);
        assert!(failure(&engine, "int big = 128; low(big);").contains("int8"));
    }
    assert_eq!(shown("uint64", u64::MAX), "18446744073709551615");
}
