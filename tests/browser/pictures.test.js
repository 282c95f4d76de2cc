// pictures.test.js NAME=URL...: with both codecs, the canvas equals frame.png after 300 ticks of each paused server.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, leave, reach, statsOf, watch } from "./chromium.js";
import { assertShows, World } from "./world.js";

/** Single ticks, as a viewer that keeps up gets them, and jumps, as one that skips does. */
const STEPS = [...Array(8).fill(1), 2, 3, 7, 40, 100, 132, ...Array(8).fill(1)];

const browser = await launch();
after(() => browser.close());

for (const [name, server] of process.argv.slice(2).map((argument) => argument.split("="))) {
  test(name, async () => {
    const world = new World(server);
    const codecs = ["pixels", "sprites"];
    const pages = await Promise.all(codecs.map((codec) => watch(browser, world.page(`&codec=${codec}&bare`))));
    let tick = 0;
    for (const ticks of STEPS) {
      tick = await world.step(ticks);
      await Promise.all(pages.map((page) => reach(page, tick)));
    }
    assert.equal(tick, 300);
    const expected = await world.frame();
    for (const [index, page] of pages.entries()) {
      assert.equal(await page.evaluate(() => spritecast.decoder.hello?.codec), codecs[index]);
      await assertShows(page, expected);
      const { checksumFailures, reconnects } = await statsOf(page);
      assert.deepEqual({ checksumFailures, reconnects }, { checksumFailures: 0, reconnects: 0 }, codecs[index]);
      await leave(page);
    }
  });
}
