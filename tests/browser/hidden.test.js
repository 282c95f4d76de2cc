// hidden.test.js URL: hides a tab while a paused world is stepped through a minute of ticks, then shows the tab again.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { eventually } from "./page.js";
import { launchWithDevTools } from "./devtools.js";
import { CODECS, World } from "./world.js";

const [server] = process.argv.slice(2);
const browser = launchWithDevTools();
after(() => browser.close());

for (const codec of CODECS) {
  test(`${codec}: memory stays flat, and the next frame is the present one`, async () => {
    const objects = Array.from({ length: 20 }, (_, n) => ({
      sprite: "ball",
      x: 13 * n,
      y: 9 * n,
      vx: 91 + n,
      vy: 53 - n,
      edge: "bounce",
    }));
    const world = await new World(server, codec).load({ width: 320, height: 240, objects });
    const tab = await browser.openTab(world.page(`&codec=${codec}&zoom=1`));
    await eventually(async () => assert.equal(await tab.evaluate(() => spritecast.canvas.dataset.tick), "0"));
    await browser.openTab("about:blank");
    await eventually(async () => assert.ok(await tab.evaluate(() => document.hidden)));

    /** @param {number} seconds */
    async function advanceAndMeasure(seconds) {
      for (let step = 0; step < 2 * seconds; step++) {
        await world.step(30);
        await tab.evaluate(() => 0);
      }
      await tab.send("HeapProfiler.collectGarbage");
      const { usedSize, backingStorageSize } = await tab.send("Runtime.getHeapUsage");
      const decoderBytes = await tab.evaluate(() => spritecast.decoder.picture?.pixels.buffer.byteLength ?? NaN);
      return { memory: usedSize + backingStorageSize + decoderBytes, ...(await tab.evaluate(() => spritecast.stats)) };
    }

    const [early, late] = [await advanceAndMeasure(20), await advanceAndMeasure(40)];
    assert.ok(late.memory - early.memory < 200_000, `memory grew from ${early.memory} to ${late.memory}`);
    assert.ok(late.frames <= 16, `${late.frames} frames were sent`);
    assert.equal(late.paints, 1);

    await tab.evaluate(() =>
      spritecast.addEventListener("paint", () => (document.body.dataset.first ??= spritecast.canvas.dataset.tick)),
    );
    await tab.send("Page.bringToFront");
    const first = await eventually(
      async () => (await tab.evaluate(() => document.body.dataset.first)) ?? assert.fail("nothing was painted"),
    );
    assert.equal(first, "3600");
    const { checksumFailures, reconnects } = await tab.evaluate(() => spritecast.stats);
    assert.deepEqual([checksumFailures, reconnects], [0, 0]);
  });
}
