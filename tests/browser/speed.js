// Prints, as JSON, how long Chromium takes for a frame of a running world.

import { parseArgs } from "node:util";
import { launch } from "./browsers.js";
import { closePage, openViewer, statsOf } from "./page.js";

const WARM_UP_FRAMES = 60;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    codec: { type: "string", default: "auto" },
    world: { type: "string", default: "main" },
    view: { type: "string", default: "" },
    window: { type: "string", default: "1280x720" },
    frames: { type: "string", default: "600" },
  },
});
const frames = Number(values.frames);
const [width, height] = values.window.split("x").map(Number);
if (positionals.length !== 1 || !(frames >= 1 && width >= 1 && height >= 1)) {
  console.error(
    "usage: node speed.js URL [--codec NAME] [--world NAME] [--view x,y,w,h] [--window WxH] [--frames 600]",
  );
  process.exit(2);
}

const browser = await launch();
try {
  const query = new URLSearchParams({ world: values.world, codec: values.codec, view: values.view, bare: "" });
  if (!values.view) query.delete("view");
  const token = encodeURIComponent(process.env.SPRITECAST_TOKEN ?? "");
  const page = await openViewer(browser, `${positionals[0].replace(/\/$/, "")}/?${query}#token=${token}`, {
    viewport: { width, height },
  });
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const sample = async () => {
    const [{ metrics }, stats] = await Promise.all([session.send("Performance.getMetrics"), statsOf(page)]);
    return { ...stats, cpuMs: 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN) };
  };

  await page.evaluate(timeFrames, WARM_UP_FRAMES);
  const before = await sample();
  const times = (await page.evaluate(timeFrames, frames)).sort((a, b) => a - b);
  const now = await sample();
  const round = (/** @type {number} */ value) => Number(value.toFixed(3));
  const decodeMs = (now.decodeMs - before.decodeMs) / (now.frames - before.frames);
  const paintMs = (now.paintMs - before.paintMs) / (now.paints - before.paints);
  console.log(
    JSON.stringify({
      browser: `Chromium ${browser.version()}`,
      codec: await page.evaluate(() => spritecast.decoder.hello?.codec),
      frames: now.frames - before.frames,
      paints: now.paints - before.paints,
      bytes_per_frame: Math.round((now.bytes - before.bytes) / (now.frames - before.frames)),
      decode_ms: round(decodeMs),
      paint_ms: round(paintMs),
      frame_ms: round(decodeMs + paintMs),
      frame_ms_median: round(times[times.length >> 1]),
      frame_ms_p95: round(times[Math.floor(0.95 * times.length)]),
      main_thread_cpu_ms: round((now.cpuMs - before.cpuMs) / (now.frames - before.frames)),
      checksum_failures: now.checksumFailures,
    }),
  );
  await closePage(page);
} finally {
  await browser.close();
}

/**
 * Runs in the page. For each of the next `count` paints, measures the milliseconds to paint and to decode one frame.
 * @param {number} count
 * @returns {Promise<number[]>}
 */
async function timeFrames(count) {
  const times = [];
  for (let last = { ...spritecast.stats }; times.length < count; last = { ...spritecast.stats }) {
    await new Promise((resolve, reject) => {
      spritecast.addEventListener("paint", resolve, { once: true });
      AbortSignal.timeout(30_000).onabort = () => reject(new Error("no frame came; the world must run and change"));
    });
    const now = spritecast.stats;
    times.push((now.decodeMs - last.decodeMs) / Math.max(1, now.frames - last.frames) + now.paintMs - last.paintMs);
  }
  return times;
}
