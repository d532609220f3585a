//! A headless game of 50,000 units. It edits its rules in mid-game, banishes a mod, goes back to a save, and draws its
//! last frame.

mod game;
mod save;

use std::error::Error;
use std::path::Path;

use bevy_abreast::AbreastPlugin;
use bevy_transform::components::Transform;

use self::game::{Game, Unit};

const SIZE: u32 = 1024;

fn main() -> Result<(), Box<dyn Error>> {
    let picture = std::env::args().nth(1).unwrap_or_else(|| "siege.png".to_owned());
    let folder = tempfile::tempdir()?;
    game::copy_scripts(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/siege/assets"), folder.path())?;
    let mut game = Game::new(AbreastPlugin::for_assets(game::engine()), folder.path(), 50_000);

    game.play(50);
    let mut losses = game.edit("waves.ab", "1.5 + wave * 0.25", "2.0 + wave * 0.75")?;
    losses.extend(game.edit("waves.ab", "pause < 20", "pause < 15")?);
    losses.extend(game.edit("keep.ab", "(Strike strike) => 1", "(Strike strike) => 2")?);
    println!("frame 50: edited a function, a waiting coroutine and a handler, with {} losses", losses.len());

    game.play(62);
    let saved = game.save()?;
    game.play(8);
    let first = game.hash()?;
    game.load(&saved);
    game.play(8);
    println!("frame 120: hash {first:016x}, and again from the save of frame 112 {:016x}", game.hash()?);
    assert_eq!(game.hash()?, first);

    draw(&mut game, &picture)?;
    println!("{:#?}\nwrote {picture}", game.keep());
    Ok(())
}

fn draw(game: &mut Game, path: &str) -> Result<(), Box<dyn Error>> {
    const COLOURS: [[u8; 3]; 5] = [[255, 90, 80], [255, 200, 70], [110, 230, 120], [90, 170, 255], [220, 130, 255]];
    let mut pixels = vec![[12, 14, 22]; (SIZE * SIZE) as usize];
    let world = game.app.world_mut();
    for (place, unit) in world.query::<(&Transform, &Unit)>().iter(world) {
        let [x, y] =
            [place.translation.x, place.translation.y].map(|at| ((at + SIZE as f32 / 2.0) as u32).min(SIZE - 1));
        pixels[(y * SIZE + x) as usize] = COLOURS[unit.id as usize % COLOURS.len()];
    }
    let mut encoder = png::Encoder::new(std::fs::File::create(path)?, SIZE, SIZE);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}
