//! The plugin, under the example game.

#[path = "../examples/siege/game.rs"]
mod game;

use std::path::PathBuf;

use abreast::{Engine, Limits, Pool, Tier};
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;

use self::game::{Game, SCRIPT, Strikes, Unit};

fn saved(text: &str) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("siege.ab");
    std::fs::write(&path, text).unwrap();
    (folder, path)
}

#[test]
fn a_thousand_frames_give_one_hash_on_every_tier_and_under_rollbacks() {
    let ((_folder, path), mut hashes, mut seed) = (saved(SCRIPT), Vec::new(), 1u64);
    for tier in [Tier::Interpreter, Tier::Lanes, Tier::Native, Tier::Auto] {
        for threads in [1, 2, 8] {
            let mut engine = Engine::new();
            engine.tier(tier);
            let mut game = Game::new(game::plugin(engine, &path).pool(Pool::new(threads)), 400);
            for _ in 0..100 {
                seed = seed * 48271 % 2_147_483_647;
                if !hashes.is_empty() && seed % 3 == 0 {
                    let saved = game.save().unwrap();
                    game.play(seed as usize % 8 + 1);
                    game.roll_back(&saved).unwrap();
                }
                game.play(10);
            }
            assert_eq!(game.script().get::<i64>("damage").unwrap() as usize, game.0.world().resource::<Strikes>().0);
            assert!(game.0.world().resource::<Strikes>().0 > 400);
            hashes.push(game.hash().unwrap());
        }
    }
    assert_eq!(hashes, [hashes[0]; 12]);
}

#[test]
fn a_bad_save_leaves_the_game_as_it_was_and_a_good_one_is_noticed() {
    let (_folder, path) = saved(SCRIPT);
    let mut game = Game::new(game::plugin(Engine::new(), &path), 100);
    game.play(5);
    let hash = game.hash().unwrap();
    let cut = SCRIPT.find("marching % WAVES").unwrap();
    for text in [
        "",
        &SCRIPT[..cut],
        &SCRIPT[..SCRIPT.find("random rng").unwrap()],
        &format!("{SCRIPT} int bad = 1 / (frame - 5);"),
    ] {
        std::fs::write(&path, text).unwrap();
        assert!(!game.scripting().reload(), "{text}");
        assert_eq!(game.hash().unwrap(), hash);
    }
    std::fs::write(&path, format!("{SCRIPT} int added = frame;")).unwrap();
    while game.script().get::<i64>("added").is_err() {
        game.play(1);
    }
    assert!(game.script().get::<i64>("added").unwrap() >= 5);
}

#[test]
fn only_written_columns_are_marked_and_an_error_stops_nothing() {
    let text = "int calls = 0;
        void steer(const array<Transform>& places, array<Unit>& units) { calls++; throw 1; }
        void march(array<Transform>& places, const array<Unit>& units) { }
        array<Strike> strike(array<Transform>& places, array<Unit>& units) { units[0].id++; return [Strike(1)]; }";
    let (_folder, path) = saved(text);
    let mut game = Game::new(game::plugin(Engine::new(), &path), 3);
    let count = |places: Query<(), Changed<Transform>>, units: Query<(), Changed<Unit>>| {
        [places.iter().count(), units.iter().count()]
    };
    let count = game.0.register_system(count);
    for expected in [[3, 3], [0, 3]] {
        game.play(1);
        assert_eq!(game.0.world_mut().run_system(count).unwrap(), expected);
    }
    assert_eq!((game.script().get::<i64>("calls").unwrap(), game.0.world().resource::<Strikes>().0), (2, 2));
}

#[test]
fn a_system_that_meets_a_limit_stops_nothing() {
    let text = "int calls = 0;
        void steer(const array<Transform>& places, array<Unit>& units) { calls++; array<int> hoard(1 << 24); calls--; }
        void march(array<Transform>& places, const array<Unit>& units) { }
        array<Strike> strike(array<Transform>& places, array<Unit>& units) { return []; }";
    let (_folder, path) = saved(text);
    let mut game = Game::new(game::plugin(Engine::new(), &path).limits(Limits::new().memory_cap(1 << 20)), 3);
    game.play(2);
    assert_eq!(game.script().get::<i64>("calls").unwrap(), 2);
}
