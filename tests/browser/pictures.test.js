// pictures.test.js NAME=URL...: with both codecs, the canvas equals frame.png after 300 ticks of each paused server.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { assertQuiet, launch, reach, statsOf, visit } from "./chromium.js";
import { assertShows, World } from "./world.js";

/** Single ticks, as a viewer that keeps up gets them, and jumps, as one that skips does. */
const STEPS = [...Array(8).fill(1), 2, 3, 7, 40, 100, 132, ...Array(8).fill(1)];
const CODECS = ["pixels", "sprites"];

const browser = await launch();
after(() => browser.close());
// Each new page costs a process, so these two serve for every scene.
const pages = await Promise.all(CODECS.map(() => visit(browser, "about:blank")));

for (const [name, server] of process.argv.slice(2).map((argument) => argument.split("="))) {
  test(name, async () => {
    const world = new World(server);
    await Promise.all(pages.map((page, index) => page.goto(world.page(`&codec=${CODECS[index]}&bare`))));
    await Promise.all(pages.map((page) => reach(page, 0)));
    let tick = 0;
    for (const ticks of STEPS) {
      tick = await world.step(ticks);
      await Promise.all(pages.map((page) => reach(page, tick)));
    }
    assert.equal(tick, 300);
    const expected = await world.frame();
    for (const [index, page] of pages.entries()) {
      assert.equal(await page.evaluate(() => spritecast.decoder.hello?.codec), CODECS[index]);
      await assertShows(page, expected);
      const { checksumFailures, reconnects } = await statsOf(page);
      assert.deepEqual({ checksumFailures, reconnects }, { checksumFailures: 0, reconnects: 0 }, CODECS[index]);
      assertQuiet(page);
    }
  });
}
