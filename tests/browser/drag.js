// drag.js URL X Y TO_X TO_Y: drags with the mouse from one pixel of the world to another, on the inspector's page.

import { launch } from "./browsers.js";
import { closePage, eventually, openViewer, windowPointOf } from "./page.js";
import { World } from "./world.js";

const [server, ...numbers] = process.argv.slice(2);
const [x, y, toX, toY] = numbers.map(Number);
const browser = await launch();
try {
  const world = new World(server);
  const page = await openViewer(browser, world.page("&zoom=2"));
  await page.waitForSelector("#step");
  await page.mouse.move(...(await windowPointOf(page, x, y)));
  await page.mouse.down();
  await page.mouse.move(...(await windowPointOf(page, toX, toY)), { steps: 10 });
  await page.mouse.up();
  await eventually(async () => {
    if (!(await world.events("pointer")).some(({ action }) => action === "up"))
      throw new Error("the button was not released");
  });
  await closePage(page);
} finally {
  await browser.close();
}
