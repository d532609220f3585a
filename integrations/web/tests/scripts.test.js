// Runs the project's script tests in the module, with and without lanes. Their comments say what they must do.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { initSync, run } from "../dist/abreast_web.js";

const SCRIPTS = new URL("../../../tests/scripts/", import.meta.url);
/** A page has no files, no threads to choose, and no options. */
const NEEDS_THE_COMMAND = /\bio::|\bimport\b|from_entropy|^\s*\/\/\$/m;

const written = { output: "", errors: "" };
const decoder = new TextDecoder();
/** @type {import("../site/messages.js").Console} */
const playground = {
  write(bytes, isError) {
    written[isError ? "errors" : "output"] += decoder.decode(bytes, { stream: true });
  },
  show_picture() {},
};
Object.assign(globalThis, { playground });
initSync({ module: readFileSync(new URL("../dist/abreast_web_bg.wasm", import.meta.url)) });

/**
 * @param {string} text
 * @param {boolean} usesLanes
 */
function check(text, usesLanes) {
  Object.assign(written, { output: "", errors: "" });
  /** @type {import("../site/messages.js").Outcome} */
  const outcome = JSON.parse(run(text, usesLanes));
  const status = Number(/^\s*\/\/! (\d+)/m.exec(text)?.[1] ?? 0);
  assert.equal(outcome.status, status, JSON.stringify(outcome.findings));
  const lines = written.output.split(/\r?\n/).slice(0, -1);
  const wanted = [...text.matchAll(/^\s*\/\/([>~]) ?(.*)$/gm)].map(([, kind, line = ""], at) => {
    return kind === "~" && lines[at]?.includes(line) ? lines[at] : line;
  });
  assert.deepEqual(lines, wanted);
}

/** It nests 2,000 parallel loops, which is past the limit in WebAssembly. */
const TOO_DEEP = "deeply_nested_loops.ab";

for (const name of readdirSync(SCRIPTS, { recursive: true, encoding: "utf8" }).sort()) {
  if (!name.endsWith(".ab") || /(^|[/\\])_/.test(name)) {
    continue;
  }
  const text = readFileSync(new URL(name, SCRIPTS), "utf8");
  if (name.endsWith(TOO_DEEP)) {
    test(`${name} meets the limit`, () => assert.match(run(text, true), /"status":1,.*(deep|depth|recursion)/i));
  } else if (!NEEDS_THE_COMMAND.test(text) && !text.includes("\uFFFD")) {
    test(name, () => {
      check(text, true);
      check(text, false);
    });
  }
}
