// Drives the report and the viewer in headless Chromium. TRACELANE names the binary and CHROMIUM the
// browser; screenshots go to target/screenshots.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import {TestContext} from "node:test" */
/** @import {Page} from "playwright-core" */

const root = fileURLToPath(new URL("../..", import.meta.url));
const tracelane = process.env.TRACELANE ?? join(root, "target/release/tracelane");
const folder = mkdtempSync(join(tmpdir(), "tracelane-"));
const browser = await chromium.launch({
  executablePath: execFileSync("which", [process.env.CHROMIUM ?? "chromium"], { encoding: "utf8" }).trim(),
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** A wall leaves the last two nets open. */
const NAMES = `kind,net,x,y,width,height
board,,0,0,40,20
obstacle,,30,10,1,30
,'+5V,4,10
,'+5V,24,10
,'=1+1,4,4
,'=1+1,36,4
,<script>alert(1)</script>,4,16
,<script>alert(1)</script>,36,16
`;
const SCENE = "kind,shape,x,y,width,height\nboard,rect,0,0,40,40\nobstacle,circle,20,20,10,\n";

/**
 * @param {string} name
 * @param {string} text
 */
function file(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

/**
 * Opens a page. The test fails if the page logs an error, shows a dialog or asks another server.
 * @param {TestContext} context
 * @param {string} url
 */
async function open(context, url) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  context.after(async () => {
    await page.screenshot({ path: join(root, "target/screenshots", `${context.name}.png`), fullPage: true });
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/**
 * Opens the viewer, and waits for the routing to end.
 * @param {TestContext} context
 * @param {string} input
 */
async function view(context, input) {
  const server = spawn(tracelane, ["view", input, "--json"], { stdio: ["ignore", "pipe", "ignore"] });
  server.unref();
  process.once("exit", () => server.kill());
  const [greeting] = await once(server.stdout, "data");
  server.stdout.destroy();
  const page = await open(context, JSON.parse(String(greeting)).url);
  await page.locator("#progress").waitFor({ state: "hidden" });
  return page;
}

/**
 * Where a place on the board, in millimetres, is on the screen.
 * @param {Page} page
 * @param {number} x
 * @param {number} y
 * @returns {Promise<[number, number]>}
 */
function onScreen(page, x, y) {
  return page.evaluate(
    ([x, y]) => {
      const point = new DOMPoint(x, y).matrixTransform(document.querySelector("svg")?.getScreenCTM() ?? undefined);
      return [point.x, point.y];
    },
    [1000 * x, 1000 * y],
  );
}

test("the report sorts its table, shows each board and keeps names as text", async (context) => {
  const inputs = ["blinker.csv", "stereo-preamp.dsn", "usb-serial.kicad_pcb"].map((name) =>
    join(root, "netlists", name),
  );
  inputs.push(file("<b>names.csv", NAMES), file("broken.dsn", "(pcb"));
  assert.equal(spawnSync(tracelane, ["batch", ...inputs, "--out-dir", join(folder, "out")]).status, 1);
  const page = await open(context, pathToFileURL(join(folder, "out/report.html")).href);

  const connections = () => page.locator("tbody td:nth-child(3)").allTextContents();
  await page.getByRole("button", { name: "Connections" }).click();
  assert.deepEqual(await connections(), ["", "3", "22", "42", "48"]);
  await page.getByRole("button", { name: "Connections" }).click();
  assert.deepEqual(await connections(), ["48", "42", "22", "3", ""]);

  assert.equal(await page.locator("img").count(), 4);
  for (const picture of await page.locator("img").all()) {
    await picture.scrollIntoViewIfNeeded();
    await picture.evaluate((/** @type {HTMLImageElement} */ image) => image.decode());
  }
  assert.ok((await page.locator(".bars i").count()) >= 3);
  assert.match((await page.locator("table").textContent()) ?? "", /<b>names\.csv/);
  assert.match((await page.locator(".cards").textContent()) ?? "", /=1\+1, .*<script>alert\(1\)<\/script>, /);
});

test("the viewer pans, zooms, switches layers and finds nets", async (context) => {
  const page = await view(context, join(root, "netlists/sensor-node.kicad_pcb"));
  assert.match(await page.locator("#status").innerText(), /^91 of 91 connections/);

  const [x, y] = await onScreen(page, 129, 81);
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 100, y + 50);
  await page.mouse.up();
  const [movedX, movedY] = await onScreen(page, 129, 81);
  assert.deepEqual([Math.round(movedX - x), Math.round(movedY - y)], [100, 50]);
  const box = await page.locator("#stage").getAttribute("viewBox");
  await page.mouse.wheel(0, -400);
  await page.locator(`#stage:not([viewBox="${box}"])`).waitFor();

  const backTracks = page.locator('#board [data-layer="1"] [data-net]').first();
  await page.locator("#layers").getByLabel("B.Cu").uncheck();
  assert.equal(await backTracks.isVisible(), false);
  await page.locator("#layers").getByLabel("B.Cu").check();
  assert.equal(await backTracks.isVisible(), true);

  await page.getByLabel("Congestion map").check();
  assert.equal(await page.locator("#congestion circle").first().isVisible(), true);

  await page.getByLabel("Find a net").fill("mosi");
  assert.equal(await page.locator("#nets li").count(), 1);
  await page.keyboard.press("Enter");
  assert.match(await page.locator("#hint").innerText(), /^MOSI: [\d.]+ mm, \d+ via/);
  await page.getByRole("button", { name: "Fit" }).click();
});

test("the viewer explains opens and keeps names as text", async (context) => {
  const page = await view(context, file("names.csv", NAMES));
  assert.deepEqual(await page.locator("#nets span").allTextContents(), ["+5V", "=1+1", "<script>alert(1)</script>"]);
  assert.match(await page.locator("#opens li").last().innerText(), /^<script>alert\(1\)<\/script>, .* to .*: \w+/);
  await page.mouse.move(...(await onScreen(page, 14, 10)));
  await page.getByText("+5V: 20.0 mm, 0 vias").waitFor();
});

test("the probe draws four paths and ignores a click in an obstacle", async (context) => {
  const page = await view(context, file("scene.csv", SCENE));
  await page.getByLabel("Width").fill("0");
  await page.getByLabel("Clearance").fill("0");
  await page.mouse.click(...(await onScreen(page, 30, 20)));
  await page.getByText("Click to place the start").waitFor();
  await page.mouse.click(...(await onScreen(page, 10, 20)));

  const shortest = await page.locator("#lengths .shortest span").last().innerText();
  assert.ok(Math.abs(Number.parseFloat(shortest) - 22.56) < 0.2, shortest);
  for (const part of [".straight", ".detour", ".construction", ".shortest", ".lee", "#wave image", "#labels text"]) {
    assert.ok((await page.locator("#stage").locator(part).count()) > 0, part);
  }

  await page.mouse.click(...(await onScreen(page, 20, 21)));
  await page.getByText(/Ignored: .* is inside/).waitFor();
  assert.equal(await page.locator("#lengths .shortest span").last().innerText(), shortest);
});
