use abreast::{Description, Plain, field};

use crate::{TIERS, engine, start};

#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(align(32))]
pub struct Unit {
    pub is_alive: bool,
    pub x: f64,
    #[abreast(hidden)]
    pub secret: u16,
    pub hp: i32,
    pub speed: f32,
}

fn units(count: u16) -> Vec<Unit> {
    (0..count).map(|i| Unit { is_alive: i % 3 != 0, x: i.into(), secret: i, hp: 5, speed: 2.0 }).collect()
}

#[test]
fn slices_are_written_in_place_on_every_tier() {
    let text = "int tick(array<Unit>& units, const array<int>& damage, float dt) {
        parallel_for (auto& u, int hit : units, damage) { if (u.is_alive) { u.x += u.speed * dt; u.hp -= hit; } }
        swap(units[0], units[1]);
        return units.size();
    }";
    for tier in TIERS {
        let mut engine = abreast::Engine::new();
        engine.tier(tier).force_lanes().keep_stats().class::<Unit>();
        let (mut script, mut lent, mut expected) = (start(&engine, text), units(300), units(300));
        let tick = script.function::<(&mut [Unit], &[i64], f64), i64>("tick").unwrap();
        assert_eq!(tick.call(&mut script, (&mut lent, &[2; 300], 0.5)).unwrap(), 300);
        expected.iter_mut().filter(|unit| unit.is_alive).for_each(|unit| (unit.x, unit.hp) = (unit.x + 1.0, 3));
        expected.swap(0, 1);
        assert_eq!(lent, expected);
        assert_eq!(tick.writes(&mut script).unwrap(), [true, false, false]);
        let uses_lanes = matches!(tier, abreast::Tier::Lanes | abreast::Tier::Auto);
        assert_eq!(script.stats().regions[0].on_lanes > 0, uses_lanes);
    }
}

#[test]
fn nothing_lent_outlives_its_call() {
    let text = "array<int> kept; var boxed; function<int()> later;
        void keep(array<int>& xs) { kept = xs; boxed = xs; later = [xs]() -> int { return xs[0]; }; xs[0] = 2; }
        void grow(array<int>& xs) { xs.push(1); }
        void trade(array<int>& xs) { swap(xs, kept); }
        void replace(array<int>& xs) { xs = [1]; }
        string show() { return `${kept} ${boxed} ${later()}`; }";
    for tier in TIERS {
        let (mut script, mut xs) = (start(engine().tier(tier), text), [1i64]);
        script.function::<&mut [i64], ()>("keep").unwrap().call(&mut script, &mut xs).unwrap();
        for name in ["grow", "trade", "replace"] {
            let error = script.function::<&mut [i64], ()>(name).unwrap().call(&mut script, &mut xs).unwrap_err();
            assert!(error.message().starts_with("cannot resize or replace"), "{name}: {error}");
        }
        assert_eq!((xs, crate::call(&mut script, "show")), ([2], "[1] [1] 1".to_owned()));
        assert!(script.function::<&[i64], ()>("keep").is_err());
    }
}

#[test]
fn another_crates_struct_can_be_described() {
    #[derive(Clone, Copy, Default)]
    struct Point {
        y: f32,
        x: f32,
    }
    let mut engine = engine();
    engine
        .describe(&Description::new("Point").field(field!(Point, x)).field(field!(Point, y)))
        .method("sum", |p: &Point| p.x + p.y);
    let mut script = start(&engine, "array<Point> points = [Point(1, 2)]; float sum = points[0].sum();");
    let point = script.slice::<Point>("points").unwrap()[0];
    assert_eq!((point.x, point.y, script.get::<f64>("sum").unwrap()), (1.0, 2.0, 3.0));
}

#[test]
fn a_copy_that_meets_the_memory_cap_keeps_nothing_lent() {
    let text = "array<int> kept; array<array<int>> all; var boxed;
        void keep(const array<int>& xs, int how) {
            if (how == 0) { kept = xs; } else if (how == 1) { all.push(xs); } else { boxed = xs; }
        }
        string show() { return `${kept.size() + all.size() * (all.empty() ? 0 : all[0].size())} ${`${boxed}`.size() < 5}`; }";
    for (tier, how) in TIERS.into_iter().flat_map(|tier| [0i64, 1, 2].map(|how| (tier, how))) {
        let program = engine().tier(tier).compile("test.ab", text).unwrap();
        let mut script = program.start(abreast::Limits::new().memory_cap(1 << 20)).unwrap();
        let keep = script.function::<(&[i64], i64), ()>("keep").unwrap();
        let error = keep.call(&mut script, (&vec![7; 1 << 18], how)).unwrap_err();
        assert_eq!(error.kind, abreast::ErrorKind::Limit(abreast::Limit::Memory));
        assert_eq!(crate::call(&mut script, "show"), "0 true");
    }
}
