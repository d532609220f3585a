// The command of `tests/machines`, in WebAssembly: `node game.js play SAVE` or `node game.js finish SAVE`.
// The module must have been built with the feature `machines`.

import { readFileSync, writeFileSync } from "node:fs";

import { finish_game, initSync, play_game } from "../dist/abreast_web.js";

initSync({ module: readFileSync(new URL("../dist/abreast_web_bg.wasm", import.meta.url)) });
const [verb, path = ""] = process.argv.slice(2);
if (verb === "play") {
  const game = play_game();
  writeFileSync(path, game.save);
  console.log(`${game.hash}`);
} else {
  console.log(`${finish_game(readFileSync(path))}`);
}
