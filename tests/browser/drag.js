// drag.js URL X Y TO_X TO_Y: drags with the mouse from one pixel of the picture to another, on the inspector's page.

import { eventually, launch, leave, placeOf, watch } from "./chromium.js";
import { World } from "./world.js";

const [server, ...numbers] = process.argv.slice(2);
const [x, y, toX, toY] = numbers.map(Number);
const browser = await launch();
try {
  const world = new World(server);
  const page = await watch(browser, world.page());
  await page.waitForSelector("#step");
  await page.mouse.move(...(await placeOf(page, x, y)));
  await page.mouse.down();
  await page.mouse.move(...(await placeOf(page, toX, toY)), { steps: 10 });
  await page.mouse.up();
  await eventually(async () => {
    if (!(await world.events("pointer")).some(({ action }) => action === "up"))
      throw new Error("the button was not released");
  });
  await leave(page);
} finally {
  await browser.close();
}
