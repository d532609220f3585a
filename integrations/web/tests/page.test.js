// Drives the page in headless Chromium. `PLAYGROUND` is its address, and `CHROMIUM` the browser's program.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import puppeteer from "puppeteer-core";

const browser = await puppeteer.launch({
  executablePath: process.env["CHROMIUM"] ?? "/usr/bin/chromium",
  // Chromium's sandbox does not start for root, as in a container.
  args: process.getuid?.() === 0 ? ["--no-sandbox"] : [],
});
after(() => browser.close());
const page = await browser.newPage();
page.setDefaultTimeout(120_000);
await page.setViewport({ width: 1280, height: 760 });
await page.goto(process.env["PLAYGROUND"] ?? "http://127.0.0.1:8080/");
await page.waitForSelector("#examples option");

/** @param {string} selector */
const textOf = (selector) => page.$eval(selector, (found) => found.textContent);
const ended = () => page.waitForSelector("#stop:disabled");

/** @param {string} script */
async function start(script) {
  await page.$eval("textarea", (editor, text) => (editor.value = text), script);
  await page.click("#run");
}

test("the first example shows its picture", async () => {
  await page.click("#run");
  await ended();
  assert.match(await textOf("#status"), /^Finished/);
  const colours = await page.$eval("canvas", (canvas) => {
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data.buffer;
    return new Set(new Uint32Array(pixels ?? new ArrayBuffer(0))).size;
  });
  assert.ok(colours > 20, `it has ${colours} colours`);
  await page.screenshot({ path: "dist/screenshot.png" });
});

test("output and messages stay text", async () => {
  await start('print("<img src=x> é");\nthrow "<b>no</b>";');
  await ended();
  assert.equal(await textOf("#output"), "<img src=x> é\n");
  assert.match(await textOf("#findings"), /^2:1: <b>no<\/b>/);
  assert.equal(await page.$("#results img, #results b"), null);
});

test("a load error marks its line", async () => {
  await start("int count = 1;\n\nprint(cuont);");
  await ended();
  assert.equal(await textOf("#numbers .error"), "3");
  assert.match(await textOf("#findings"), /^3:7: .*cuont/);
});

test("an endless loop can be stopped, however much it prints", async () => {
  await start('while (true) { print("again"); }');
  await page.waitForSelector("#output .error");
  assert.equal(await textOf("#status"), "Running");
  await page.click("#stop");
  assert.equal(await textOf("#status"), "Stopped");
  await start("print(6 * 7);");
  await ended();
  assert.equal(await textOf("#output"), "42\n");
});

test("endless recursion is the script's error", async () => {
  await start("int down(int n) { return down(n + 1) + 1; }\nprint(down(0));");
  await ended();
  assert.match(await textOf("#status"), /^Failed/);
});

test("so is recursion through parallel loops", async () => {
  await start("void down() { parallel_for (int i = 0; i < 1; i++) { down(); } }\ndown();");
  await ended();
  assert.match(await textOf("#findings"), /too many nested calls/);
});
