//! `abreast-machines play SAVE` plays the game and writes its save. `abreast-machines finish SAVE` goes on from one.
//! Both print the hash of the last state.

use abreast_machines::{Result, finish, play};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let hash = match &arguments[..] {
        [verb, path] if verb == "play" => {
            let game = play()?;
            std::fs::write(path, game.save)?;
            game.hash
        }
        [verb, path] if verb == "finish" => finish(&std::fs::read(path)?)?,
        _ => return Err("say `play SAVE` or `finish SAVE`".into()),
    };
    println!("{hash}");
    Ok(())
}
