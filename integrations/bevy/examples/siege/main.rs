//! A headless game of 50,000 units. It changes a rule in mid-game, rolls back 8 frames, and draws its last frame.

mod game;

use std::error::Error;

use abreast::Engine;

use self::game::{Game, SCRIPT, Strikes};

const SIZE: u32 = 1024;

fn main() -> Result<(), Box<dyn Error>> {
    let picture = std::env::args().nth(1).unwrap_or_else(|| "siege.png".to_owned());
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("siege.ab");
    std::fs::write(&path, SCRIPT)?;
    let mut game = Game::new(game::plugin(Engine::new(), &path), 50_000);

    game.play(60);
    std::fs::write(&path, SCRIPT.replace("1.5 + wave * 0.25", "2.0 + wave * 0.75"))?;
    // The plugin would notice the save by itself, but at no fixed frame.
    assert!(game.scripting().reload());
    println!("frame 60: reloaded with a faster pace");

    game.play(52);
    let saved = game.save()?;
    game.play(8);
    let first = game.hash()?;
    game.roll_back(&saved)?;
    game.play(8);
    println!("frame 120: hash {first:016x}, and after a rollback of 8 frames {:016x}", game.hash()?);
    assert_eq!(game.hash()?, first);

    draw(&mut game, &picture)?;
    println!("{} strikes; wrote {picture}", game.0.world().resource::<Strikes>().0);
    Ok(())
}

fn draw(game: &mut Game, path: &str) -> Result<(), Box<dyn Error>> {
    const COLOURS: [[u8; 3]; 5] = [[255, 90, 80], [255, 200, 70], [110, 230, 120], [90, 170, 255], [220, 130, 255]];
    let mut pixels = vec![[12, 14, 22]; (SIZE * SIZE) as usize];
    for (place, unit) in game.units() {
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
