//! The game of `tests/machines`, for `tests/game.js`.

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(getter_with_clone)]
pub struct Game {
    pub save: Vec<u8>,
    pub hash: u64,
}

#[wasm_bindgen]
pub fn play_game() -> Result<Game, String> {
    let game = abreast_machines::play().map_err(|error| error.to_string())?;
    Ok(Game { save: game.save, hash: game.hash })
}

#[wasm_bindgen]
pub fn finish_game(save: &[u8]) -> Result<u64, String> {
    abreast_machines::finish(save).map_err(|error| error.to_string())
}
