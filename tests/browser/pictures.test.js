// pictures.test.js NAME=URL...: with each codec, the canvas equals frame.png after 300 ticks of each paused server.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch } from "./browsers.js";
import { assertNoErrors, idOf, openPage, statsOf, viewOf, waitForTick } from "./page.js";
import { assertShows, CODECS, World } from "./world.js";

/** The ticks of each step: single ticks, as a fast viewer sees them, and jumps, as a slow viewer does. */
const STEPS = [...Array(8).fill(1), 2, 3, 7, 40, 100, 132, ...Array(8).fill(1)];

const browser = await launch();
after(() => browser.close());
// Each new page costs a process, so these are reused for every scene.
const pages = await Promise.all(CODECS.map(() => openPage(browser, "about:blank")));

for (const [name, server] of process.argv.slice(2).map((argument) => argument.split("="))) {
  test(name, async () => {
    const world = new World(server);
    await Promise.all(pages.map((page, index) => page.goto(world.page(`&codec=${CODECS[index]}&bare&zoom=1`))));
    await Promise.all(pages.map((page) => waitForTick(page, 0)));
    let tick = 0;
    for (const ticks of STEPS) {
      tick = await world.step(ticks);
      await Promise.all(pages.map((page) => waitForTick(page, tick)));
    }
    assert.equal(tick, 300);
    for (const [index, page] of pages.entries()) {
      // A scene may show each viewer something of its own, and a map fills the window.
      const expected = await world.frame(`?viewer=${await idOf(page)}&view=${await viewOf(page)}`);
      assert.equal(await page.evaluate(() => spritecast.decoder.hello?.codec), CODECS[index]);
      await assertShows(page, expected);
      const { checksumFailures, reconnects } = await statsOf(page);
      assert.deepEqual({ checksumFailures, reconnects }, { checksumFailures: 0, reconnects: 0 }, CODECS[index]);
      assertNoErrors(page);
    }
  });
}
