//! The example game.

#[path = "../examples/siege/game.rs"]
mod game;
#[path = "../examples/siege/save.rs"]
mod save;

use std::path::Path;

use abreast::{Pool, Tier};
use bevy_abreast::{AbreastPlugin, ScriptInstance};
use tempfile::TempDir;

use self::game::{Game, Role};

const UNITS: u32 = 200;

fn scripts() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    game::copy_scripts(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/siege/assets"), folder.path()).unwrap();
    folder
}

fn new_game(folder: &Path, tier: Tier, threads: usize) -> Game {
    let mut engine = game::engine();
    engine.tier(tier);
    Game::new(AbreastPlugin::for_assets(engine).pool(Pool::new(threads)), folder, UNITS)
}

fn marching(game: &mut Game) -> i64 {
    let world = game.app.world_mut();
    let mut scripts = world.query::<(&Role, &mut ScriptInstance)>();
    let (_, mut rules) = scripts.iter_mut(world).find(|(role, _)| **role == Role::Rules).unwrap();
    rules.script().unwrap().get("waves::marching").unwrap()
}

#[test]
fn every_tier_stops_the_runaway_mod_at_one_step_and_reaches_one_hash_under_rollbacks() {
    let (folder, mut hashes, mut seed) = (scripts(), Vec::new(), 1u64);
    for tier in [Tier::Interpreter, Tier::Lanes, Tier::Native, Tier::Auto] {
        for threads in [1, 8] {
            let mut game = new_game(folder.path(), tier, threads);
            for _ in 0..40 {
                seed = seed * 48271 % 2_147_483_647;
                if !hashes.is_empty() && seed % 4 == 0 {
                    let saved = game.save().unwrap();
                    game.play(seed as usize % 9 + 1);
                    game.load(&saved);
                }
                game.play(10);
            }
            let keep = game.keep();
            assert_eq!(keep.chronicle[..2], ["tower 1 fell", "Miser was banished when it had counted to 20090"]);
            assert!(keep.strikes > 100 && keep.repairs > 100 && keep.last_attacker.is_some(), "{keep:?}");
            hashes.push(game.hash().unwrap());
        }
    }
    assert_eq!(hashes, [hashes[0]; 8]);
}

#[test]
fn a_handler_and_a_waiting_coroutine_take_their_edits_in_mid_game() {
    let folder = scripts();
    let mut game = new_game(folder.path(), Tier::Auto, 2);
    // The third wave has been called, and the coroutine has paused for 5 of its 20 frames.
    game.play(45);
    assert_eq!(game.edit("waves.ab", "pause < 20", "pause < 8").unwrap(), []);
    game.play(3);
    assert_eq!(marching(&mut game), 3);
    game.play(1);
    assert_eq!(marching(&mut game), 4);

    game.play(200);
    let before = game.keep().clone();
    assert!(before.strikes > 0 && before.damage == before.strikes as i64, "{before:?}");
    assert_eq!(game.edit("keep.ab", "(Strike strike) => 1", "(Strike strike) => 10").unwrap(), []);
    game.play(50);
    let new_strikes = (game.keep().strikes - before.strikes) as i64;
    assert!(new_strikes > 0);
    assert_eq!(game.keep().damage, before.damage + 10 * new_strikes);
}

/// The test runs itself again as the second process, which this variable tells where the save is.
#[test]
fn a_new_process_goes_on_from_a_save_to_the_hash_of_an_unbroken_run() {
    const VARIABLE: &str = "SIEGE_FOLDER";
    if let Some(folder) = std::env::var_os(VARIABLE) {
        let folder = Path::new(&folder);
        let mut game = new_game(folder, Tier::Interpreter, 1);
        game.load(&serde_json::from_slice(&std::fs::read(folder.join("save.json")).unwrap()).unwrap());
        game.play(230);
        return std::fs::write(folder.join("hash.txt"), game.hash().unwrap().to_string()).unwrap();
    }
    let folder = scripts();
    let mut game = new_game(folder.path(), Tier::Auto, 2);
    // Towers are standing, the coroutine is waiting, and the miser has yet to run away.
    game.play(70);
    std::fs::write(folder.path().join("save.json"), serde_json::to_vec(&game.save().unwrap()).unwrap()).unwrap();
    game.play(230);

    let mut second = std::process::Command::new(std::env::current_exe().unwrap());
    let output = second.arg("a_new_process").env(VARIABLE, folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!(std::fs::read_to_string(folder.path().join("hash.txt")).unwrap(), game.hash().unwrap().to_string());
}
