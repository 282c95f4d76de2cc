// The inspector: picking, the tree, events, failed scripts, adding images, and its layout.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PNG } from "pngjs";
import { touch } from "./browsers.js";
import { eventually, fieldsOf, fitOf, openPage, openViewer, waitForText, windowPointOf } from "./page.js";
import { browser, server, visit } from "./suite.js";
import { assertShows, World } from "./world.js";

/** @import { Page } from "playwright-core" */

/** @type {(page: Page, ids: string[]) => Promise<void>} */
const waitForRows = (page, ids) =>
  eventually(async () => assert.deepEqual(await page.locator("#tree .id").allTextContents(), ids));

/**
 * Drops a file on the picture.
 * @param {Page} page
 * @param {string} name
 * @param {Buffer} bytes
 * @param {number[]} point In the world.
 * @param {number} [padding] How many zeros follow the bytes.
 */
async function drop(page, name, bytes, [x, y], padding = 0) {
  const [clientX, clientY] = (await windowPointOf(page, x, y)).map(Math.round);
  await page.evaluate(
    ({ name, bytes, padding, clientX, clientY }) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes), new Uint8Array(padding)], name));
      spritecast.canvas.dispatchEvent(new DragEvent("drop", { dataTransfer, clientX, clientY, bubbles: true }));
    },
    { name, bytes: [...bytes], padding, clientX, clientY },
  );
}

/** @type {(width: number, height: number) => Buffer} */
function whitePng(width, height) {
  const image = new PNG({ width, height });
  image.data.fill(255);
  return PNG.sync.write(image);
}

test("HTML in ids, texts and names shows as text", async () => {
  const html = `<img src=x onerror="document.title='run'">&amp;%41?#`;
  const world = await new World(server, html).load({ objects: [{ id: html, text: html, fill: "navy", x: 20, y: 20 }] });
  await world.send("POST", "/objects", { id: `${html}2` });
  const page = await openViewer(browser, world.page(`&name=${encodeURIComponent(html)}`));
  await page.mouse.click(...(await windowPointOf(page, 30, 30)));
  await waitForText(page, "#object-id", html);
  assert.equal((await fieldsOf(page)).text, html);
  await waitForText(page, "#world option:checked", html);
  await waitForText(page, '#events [data-type="joined"] > :last-child', html);
  await waitForText(page, '#events [data-type="spawned"] > :last-child >> nth=0', `${html}2`);
  assert.equal(await page.locator("img").count(), 1);
  assert.equal(await page.title(), `${html} - spritecast`);
  await eventually(async () => assertShows(page, await world.frame(await fitOf(page))));
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = "<b>markup</b>")),
    /TrustedHTML|Sink type mismatch/,
  );
  await page.close();
});

test("a click picks what shows, and an edit sends only what was changed", async () => {
  const objects = [
    { id: "behind", sprite: "checker", x: 100, y: 100 },
    { id: "ball", sprite: "ball", x: 100, y: 100, vx: 60, opacity: 0.5, data: { keep: 1, drop: 2 } },
  ];
  const world = await new World(server, "edit").load({ objects });
  const page = await visit(world.page());
  await waitForText(page, "#role", "control");
  await page.mouse.click(...(await windowPointOf(page, 102, 102)));
  await waitForText(page, "#object-id", "behind");
  await page.mouse.click(...(await windowPointOf(page, 120, 120)));
  await waitForText(page, "#object-id", "ball");

  const { opacity, ...fields } = await fieldsOf(page);
  assert.equal(opacity, 0.5);
  await page.fill("#fields", JSON.stringify({ ...fields, sprit: "red" }));
  await page.click("#apply");
  await waitForText(page, "#object-error", /did you mean "sprite"/);
  await page.fill("#fields", JSON.stringify({ ...fields, y: 200, data: { keep: 1 } }));
  await world.step(60);
  await page.press("#fields", "Control+Enter");
  const ball = await eventually(async () => {
    const ball = await world.get("/objects/ball");
    assert.equal(ball.y, 200);
    return ball;
  });
  assert.deepEqual([Math.round(ball.x), ball.opacity, ball.data], [160, undefined, { keep: 1 }]);

  await page.click("#terminate");
  await waitForText(page, '#events [data-type="terminated"] > :last-child', "ball (request)");
  await waitForText(page, "#object-count", "1");
});

test("the keyboard alone pauses, steps, outlines, finds and changes worlds", async () => {
  await new World(server, "keys2").load({ width: 64, height: 48 });
  const world = await new World(server, "keys").load({
    paused: false,
    objects: [{ id: "a", sprite: "ball", vx: 60, edge: "wrap" }],
  });
  const page = await visit(world.page());
  await waitForText(page, "#tick-time b", /^[\d.]+ [µm]s$/);
  await waitForText(page, "#bandwidth b", /^[1-9][\d.]* k?B\/s$/);
  await page.keyboard.press("F1");
  await waitForText(page, "#state", "paused");
  await world.send("PATCH", "/objects/a", { x: 100 });
  const { tick, paused } = await world.get();
  assert.ok(paused);
  await page.keyboard.press("F2");
  await page.keyboard.press("F4");
  await waitForText(page, "#tick", (tick + 1).toLocaleString("en"));
  assert.ok(
    await page.locator("#overlay").evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
      return canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
    }),
  );
  await eventually(async () => assertShows(page, await world.frame(await fitOf(page))));

  await page.focus("#keyboard");
  await page.keyboard.press("Tab");
  await page.keyboard.type("a\n");
  await waitForText(page, "#object-id", "a");
  await page.press("#world", "ArrowDown");
  await waitForText(page, "#facts", /^64 × 48/);
  assert.match(page.url(), /world=keys2$/);
});

test("a click between the letters of a text picks the text", async () => {
  const objects = [
    { id: "wall", shape: { rect: [800, 600] }, fill: "navy" },
    { id: "words", text: "I      I", size: 60, x: 100, y: 100 },
  ];
  const world = await new World(server, "letters").load({ objects });
  const [x, y, width, height] = (await world.get("/objects/words")).state.rect;
  const middle = /** @type {const} */ ([x + width / 2, y + height / 2]);
  assert.equal((await world.get(`/pick?x=${middle[0]}&y=${middle[1]}`)).id, "wall");
  const page = await visit(world.page());
  await page.mouse.click(...(await windowPointOf(page, ...middle)));
  await waitForText(page, "#object-id", "words");
});

test("the first picture is in its final place, and a click on it picks, however late the figures come", async () => {
  const world = await new World(server, "early").load({ objects: [{ id: "a", sprite: "checker", x: 100, y: 100 }] });
  const page = await openPage(browser, "about:blank");
  /** @type {(value?: unknown) => void} */
  let release = () => {};
  const released = new Promise((resolve) => (release = resolve));
  await page.route("**/vitals*", (route) => released.then(() => route.continue()));
  await page.goto(world.page());
  await page.waitForSelector("#picture[data-tick]");
  const point = await windowPointOf(page, 110, 110);
  await page.mouse.click(...point);
  await waitForText(page, "#object-id", "a");
  release();
  await waitForText(page, "#object-count", "1");
  assert.deepEqual(await windowPointOf(page, 110, 110), point);
  await page.close();
});

test("the tree opens parents, searches at any depth, and turns to the page of what is picked", async () => {
  const crowd = Array.from({ length: 250 }, (_, n) => ({ id: `n${n}`, parent: "crowd" }));
  const objects = [
    { id: "car" },
    { id: "wheel", parent: "car", tags: ["Round"] },
    { id: "crowd" },
    ...crowd,
    { id: "last", parent: "crowd", sprite: "checker", x: 100, y: 100 },
  ];
  const page = await visit((await new World(server, "tree").load({ objects })).page());
  await waitForRows(page, ["car", "crowd"]);
  await page.click('#tree [data-id="car"] .twisty');
  await waitForRows(page, ["car", "wheel", "crowd"]);
  await page.fill("#find-id", "ROUND");
  await waitForRows(page, ["wheel"]);
  await page.fill("#find-id", "");
  await page.mouse.click(...(await windowPointOf(page, 105, 105)));
  await waitForRows(page, ["car", "crowd", ...crowd.slice(200).map(({ id }) => id), "last"]);
  await waitForText(page, '#tree [aria-selected="true"] .id', "last");
  await page.click('#tree [title="First page"]');
  await waitForText(page, "#tree .pager span", "1–100 of 251");
});

test("a script that failed before the page was opened stays in sight until it is mended", async () => {
  const source = "local s = {}\nfunction s.update(self)\n  self.x = self.data.speed * 2\nend\nreturn s";
  const scene = { scripts: { mover: { source } }, objects: [{ id: "a", script: "mover" }, { id: "b" }] };
  const world = await new World(server, "failed").load(scene);
  await world.step(3600);
  const page = await visit(world.page());
  await waitForText(page, "#failures li b", "mover:3");
  await waitForText(page, "#failures li span", /arithmetic/);
  await waitForText(page, "#failures li code", "self.x = self.data.speed * 2");
  await waitForText(page, "#tree .failed .id", "a");
  await page.click("#failures li button");
  await waitForText(page, "#object-id", "a");
  await fetch(world.url("/scripts/mover"), { method: "PUT", body: "return {}" });
  await page.waitForSelector("#failures", { state: "hidden" });
});

test("a filter shows the last 100 events that match, however many others follow them, also on hold", async () => {
  const source = "return { on_spawn = function() for n = 1, 24 do world.emit(`e{n}`) end end }";
  const world = await new World(server, "filter").load({ scripts: { s: { source } }, objects: [{ script: "s" }] });
  await world.step(1);
  await world.send(
    "POST",
    "/objects",
    Array.from({ length: 900 }, (_, n) => ({ id: `n${n}` })),
  );
  const page = await visit(world.page());
  /** @type {(count: number, newest: RegExp) => Promise<void>} */
  const waitForEvents = (count, newest) =>
    eventually(async () => {
      const rows = await page.locator("#events li > :last-child").allTextContents();
      assert.equal(rows.length, count);
      assert.match(rows.find(Boolean) ?? "", newest);
    });
  await page.selectOption("#event-types", "scripts");
  await waitForEvents(24, /e24/);
  await page.click("#hold");
  await page.selectOption("#event-types", "all");
  await waitForEvents(100, /./);
  await waitForText(page, '#events [data-type="spawned"] > :last-child >> nth=0', "n899");
});

test("a dropped image is spawned under the pointer, and replaces no sprite", async () => {
  const world = await new World(server, "drop").load({});
  const page = await visit(world.page());
  await waitForText(page, "#role", "control");
  await drop(page, "ball.png", whitePng(1600, 20), [300, 200]);
  await fieldsOf(page);
  const [object, ...others] = (await world.get("/objects")).objects;
  assert.deepEqual([object.sprite, object.state.width, object.draggable, others], ["ball-2", 400, true, []]);
  assert.ok(Math.hypot(object.x - 300, object.y - 200) < 2);
});

for (const name of ["windows", "screens", "shooter"]) {
  test(`an image that is added in ${name} lands in front, and can be dragged`, async () => {
    const world = await new World(server, `added-${name}`).load(await new World(server, name).get("/scene"));
    const page = await visit(world.page());
    await waitForText(page, "#role", "control");
    await page.setInputFiles("#file", { name: "white.png", mimeType: "image/png", buffer: whitePng(60, 60) });
    const { x, y } = await fieldsOf(page);
    await page.mouse.move(...(await windowPointOf(page, x, y)));
    await page.mouse.down();
    await page.mouse.move(...(await windowPointOf(page, x + 100, y)), { steps: 2 });
    await page.mouse.up();
    const id = await page.textContent("#object-id");
    await eventually(async () => assert.equal((await world.get(`/pick?x=${x + 100}&y=${y}`)).id, id));
  });
}

test("a file that is no image is called so, and a large one shows its progress", async () => {
  const world = await new World(server, "files").load({});
  const page = await visit(world.page());
  await waitForText(page, "#role", "control");
  const files = { "letter.rtf": "{\\rtf1 Dear", "package.json": '{"width": 5, "height": 5}', "notes.txt": "words" };
  for (const [name, content] of Object.entries(files)) {
    await drop(page, name, Buffer.from(content), [9, 9]);
    await waitForText(page, "#toast", new RegExp(`^${name}: .*not an image`));
  }
  await page.evaluate(() => {
    const label = /** @type {HTMLElement} */ (document.getElementById("upload-text"));
    const note = () => label.checkVisibility() && (document.body.dataset.shown ??= label.textContent ?? "");
    new MutationObserver(note).observe(label, { childList: true });
  });
  await drop(page, "huge.png", Buffer.from("?"), [9, 9], 70e6);
  await waitForText(page, "#toast", /^huge.png: /);
  assert.match((await page.getAttribute("body", "data-shown")) ?? "", /^Sending huge.png: \d+%/);
  assert.ok(await page.isHidden("#upload"));
  assert.equal((await world.get()).object_count, 0);
});

for (const device of /** @type {const} */ (["phone", "laptop"])) {
  test(`on a ${device} the picture, messages, events and large figures are all in sight`, async () => {
    const id = "w".repeat(128);
    const scripts = { bad: { source: "return { update = function() error('no') end }" } };
    const objects = [{ id, shape: { rect: [200, 200] }, script: "bad" }];
    const world = await new World(server, id.slice(device.length)).load({ scripts, objects });
    await world.step(1);
    const page = await visit(world.page("&follow=nobody"), device);
    await page.waitForSelector("#failures li");
    await eventually(async () => {
      const point = await windowPointOf(page, 100, 100);
      await (device === "phone" ? touch(page, [[point]]) : page.mouse.click(...point));
      assert.equal(await page.textContent("#object-id"), id);
    });
    await fieldsOf(page);
    await page.fill("#fields", "{oops}");
    await page.press("#fields", "Control+Enter");
    await page.locator("#fields").blur();
    await page.waitForSelector("#notice");
    const faults = await page.evaluate(() => {
      const figures = { tick: "12,345,678", "object-count": "1,000,000", "viewer-count": "10,000" };
      for (const [id, textContent] of Object.entries(figures))
        Object.assign(document.getElementById(id) ?? {}, { textContent });
      const parts =
        "#picture, #notice, #object-error, #apply, #failures b, #events li:first-child, header button, footer dl > div";
      const shown = [...document.querySelectorAll(parts)].filter((part) => part.id !== "tick-time");
      const boxes = shown.map((part) => ({
        name: part.id || part.textContent,
        box: part.getBoundingClientRect(),
        part,
      }));
      const outside = boxes.filter(
        ({ box }) => box.height < 12 || box.left < 0 || box.right > innerWidth || box.top > innerHeight - 12,
      );
      const footer = boxes.filter(({ part }) => part.closest("footer"));
      const crowded = footer.filter(({ box, part }, at) => {
        const before = footer[at - 1]?.box;
        return part.scrollWidth > box.width + 1 || (before?.top === box.top && box.left < before.right + 6);
      });
      return [...outside, ...crowded].map(({ name }) => name);
    });
    assert.deepEqual(faults, []);
    await page.click("#revert");
  });
}
