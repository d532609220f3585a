//! One game of 1,000 frames, which must end in the same state on every kind of machine, and whose saves must load on
//! every other. `.ci/machines` plays it on x86-64, on Arm and in WebAssembly.

use abreast::{Engine, Limits, Script};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const FRAMES: usize = 1000;
const FRAME_OF_THE_SAVE: usize = 600;

pub struct Game {
    /// The state part of the way through.
    pub save: Vec<u8>,
    /// The state's hash after the last frame.
    pub hash: u64,
}

/// Plays the whole game.
pub fn play() -> Result<Game> {
    let mut script = start()?;
    advance(&mut script, FRAME_OF_THE_SAVE)?;
    let save = script.save()?;
    advance(&mut script, FRAMES - FRAME_OF_THE_SAVE)?;
    Ok(Game { save, hash: script.hash()? })
}

/// Plays the rest of the game from a save, and gives the hash after the last frame.
pub fn finish(save: &[u8]) -> Result<u64> {
    let mut script = start()?;
    if let Some(loss) = script.load(save)?.first() {
        return Err(loss.to_string().into());
    }
    advance(&mut script, FRAMES - FRAME_OF_THE_SAVE)?;
    Ok(script.hash()?)
}

fn start() -> Result<Script> {
    Ok(Engine::new().compile("game.ab", include_str!("game.ab"))?.start(Limits::new())?)
}

fn advance(script: &mut Script, frames: usize) -> Result<()> {
    let frame = script.function::<(), ()>("frame")?;
    for _ in 0..frames {
        frame.call(script, ())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_saved_game_ends_as_an_unbroken_one_does() {
        let game = super::play().unwrap();
        assert_eq!(super::finish(&game.save).unwrap(), game.hash);
    }
}
