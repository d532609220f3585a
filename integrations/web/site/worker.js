// Runs one script, away from the page, which can then stop it at any time.

import start, { run } from "./abreast_web.js";

/** How much a script may show. A page that took all of an endless loop's output would stop answering. */
const MOST_WRITES = 10_000;
const MOST_BYTES = 1 << 20;
const MOST_PICTURES = 20;

const decoder = new TextDecoder();
const shown = { writes: 0, bytes: 0, pictures: 0, isCutOff: false };

/** @param {import("./messages.js").Report} report */
function send(report) {
  postMessage(report);
}

/** Whether there is still room to show something. The first time that there is not, it says so. */
function hasRoom() {
  if (!shown.isCutOff && (shown.writes > MOST_WRITES || shown.bytes > MOST_BYTES || shown.pictures > MOST_PICTURES)) {
    shown.isCutOff = true;
    send({ kind: "text", text: "\nThe rest of the output is too long to show.\n", isError: true });
  }
  return !shown.isCutOff;
}

/** @type {import("./messages.js").Console} */
const playground = {
  write(bytes, isError) {
    shown.writes += 1;
    shown.bytes += bytes.length;
    if (hasRoom()) {
      send({ kind: "text", text: decoder.decode(bytes, { stream: true }), isError });
    }
  },
  show_picture(name, width, height, rgb) {
    shown.pictures += 1;
    if (hasRoom()) {
      send({ kind: "picture", name, width, height, rgb: rgb.slice() });
    }
  },
};
Object.assign(globalThis, { playground });

onmessage = async (/** @type {MessageEvent<string>} */ { data: text }) => {
  try {
    await start();
    const began = performance.now();
    const outcome = JSON.parse(run(text, true));
    send({ kind: "end", outcome, milliseconds: performance.now() - began });
  } catch (error) {
    send({ kind: "failure", message: String(error) });
  }
};
