// The editor and the results. Whatever comes from a script is set as text, and never as markup.

/** @import { Finding, Picture, Report } from "./messages.js" */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) {
    throw new Error(`the page has no ${id}`);
  }
  return found;
}

const text = element("text", HTMLTextAreaElement);
const numbers = element("numbers", HTMLDivElement);
const output = element("output", HTMLDivElement);
const findingList = element("findings", HTMLUListElement);
const status = element("status", HTMLSpanElement);
const exampleList = element("examples", HTMLSelectElement);
const stopButton = element("stop", HTMLButtonElement);

/** @type {Worker | undefined} */
let worker;

/**
 * Numbers the lines, and marks those that have findings.
 * @param {Finding[]} findings
 */
function numberLines(findings) {
  const rows = text.value.split("\n").map((_, at) => {
    const row = document.createElement("div");
    row.textContent = String(at + 1);
    return row;
  });
  for (const finding of findings) {
    const row = rows[(finding.line ?? 0) - 1];
    if (row && row.className !== "error") {
      row.className = finding.is_error ? "error" : "warning";
      row.title = finding.message;
    }
  }
  numbers.replaceChildren(...rows);
  numbers.scrollTop = text.scrollTop;
}

/** @param {number} line */
function selectLine(line) {
  const lines = text.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, earlier) => length + earlier.length + 1, 0);
  text.focus();
  text.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  numbers.children[line - 1]?.scrollIntoView({ block: "nearest" });
  text.scrollTop = numbers.scrollTop;
}

/** @param {Finding} finding */
function listItem({ is_error, message, hint, line, column }) {
  const button = document.createElement("button");
  button.className = is_error ? "error" : "warning";
  button.textContent = `${line === null ? "" : `${line}:${column}: `}${message}${hint === null ? "" : `\n  ${hint}`}`;
  button.onclick = () => selectLine(line ?? 1);
  const item = document.createElement("li");
  item.append(button);
  return item;
}

/** @param {Picture} picture */
function canvasOf({ name, width, height, rgb }) {
  const pixels = new ImageData(width, height);
  pixels.data.fill(255);
  for (let at = 0; at < width * height; at++) {
    pixels.data.set(rgb.subarray(3 * at, 3 * at + 3), 4 * at);
  }
  const canvas = Object.assign(document.createElement("canvas"), { width, height, title: name });
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  return canvas;
}

/** @param {Report} report */
function show(report) {
  switch (report.kind) {
    case "text":
      output.append(Object.assign(document.createElement("span"), { textContent: report.text, className: report.isError ? "error" : "" }));
      break;
    case "picture":
      output.append(canvasOf(report));
      break;
    case "end":
      findingList.replaceChildren(...report.outcome.findings.map(listItem));
      numberLines(report.outcome.findings);
      stop(["Finished", "Failed", "Did not load"][report.outcome.status] + ` in ${Math.round(report.milliseconds)} ms`);
      break;
    case "failure":
      stop(`The run broke off: ${report.message}`);
  }
}

/** @param {string} reason */
function stop(reason) {
  worker?.terminate();
  worker = undefined;
  stopButton.disabled = true;
  status.textContent = reason;
}

function clear() {
  stop("");
  output.replaceChildren();
  findingList.replaceChildren();
  numberLines([]);
}

function run() {
  clear();
  const own = new Worker("worker.js", { type: "module" });
  own.onmessage = (/** @type {MessageEvent<Report>} */ { data }) => {
    if (worker === own) {
      show(data);
    }
  };
  own.onerror = () => stop("The module could not be loaded");
  own.postMessage(text.value);
  worker = own;
  stopButton.disabled = false;
  status.textContent = "Running";
}

element("run", HTMLButtonElement).onclick = run;
stopButton.onclick = () => stop("Stopped");
text.oninput = () => numberLines([]);
text.onscroll = () => (numbers.scrollTop = text.scrollTop);
text.onkeydown = (/** @type {KeyboardEvent} */ event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    run();
  }
};

/** @type {{ name: string, text: string }[]} */
const examples = await (await fetch("examples.json")).json();
function openExample() {
  text.value = examples[exampleList.selectedIndex]?.text ?? "";
  clear();
}
exampleList.append(...examples.map((example) => new Option(example.name)));
exampleList.onchange = openExample;
openExample();
