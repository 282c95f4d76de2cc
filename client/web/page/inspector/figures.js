// The world's counts, and the plots of tick time and bandwidth.

import { element, write } from "./dom.js";
import { Plot } from "./plot.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api, Role } from "./api.js" */
/**
 * @typedef {{ paused: boolean, width: number, height: number, tick_rate: number, object_count: number,
 *   viewer_count: number, late_ticks: number }} Status
 * @typedef {{ role: Role, ticks_run: number, tick_seconds: number, fixed_screens: string[] }} Vitals
 */

const INTERVAL_MS = 1000;

const count = new Intl.NumberFormat("en").format;
const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

/** @param {number} seconds */
const duration = (seconds) => (seconds >= 1e-3 ? `${short(seconds * 1e3)} ms` : `${short(seconds * 1e6)} µs`);

/** @param {number} bytes */
function rate(bytes) {
  if (bytes >= 1e6) return `${short(bytes / 1e6)} MB/s`;
  return bytes >= 1e3 ? `${short(bytes / 1e3)} kB/s` : `${Math.round(bytes)} B/s`;
}

/**
 * @param {Viewer} viewer
 * @param {Api} api
 * @param {(status: Status, vitals: Vitals) => void} heard
 */
export function showFigures(viewer, api, heard) {
  const tickTime = new Plot(element("tick-time"), duration);
  const bandwidth = new Plot(element("bandwidth"), rate);
  /** @type {(Vitals & Viewer["stats"] & { time: number }) | undefined} */
  let last;

  api.poll(INTERVAL_MS, "none", async () => {
    /** @type {[Status, Vitals]} */
    const [status, vitals] = await Promise.all([api.get([]), api.get(["vitals"])]);
    heard(status, vitals);
    write("object-count", count(status.object_count));
    write("viewer-count", count(status.viewer_count));
    const facts = [
      `${status.width} × ${status.height}`,
      `${status.tick_rate} ticks/s`,
      `${viewer.decoder.hello?.codec} codec`,
    ];
    if (status.late_ticks > 0) facts.push(`${count(status.late_ticks)} late ticks`);
    if (viewer.stats.checksumFailures > 0) facts.push(`${count(viewer.stats.checksumFailures)} wrong pictures`);
    write("facts", facts.join(" · "));

    const now = { ...vitals, ...viewer.stats, time: performance.now() / 1000 };
    if (last) {
      const [seconds, ticks] = [now.time - last.time, now.ticks_run - last.ticks_run];
      tickTime.add(ticks > 0 ? (now.tick_seconds - last.tick_seconds) / ticks : undefined);
      bandwidth.add((now.bytes - last.bytes) / seconds);
      write("frame-rate", count(Math.round((now.frames - last.frames) / seconds)));
    }
    last = now;
  });

  for (const type of ["paint", "heartbeat"])
    viewer.addEventListener(type, () => write("tick", count(viewer.decoder.tick)));
  viewer.addEventListener("state", () => (last = undefined));
  viewer.addEventListener("open", () => [tickTime, bandwidth].forEach((plot) => plot.clear()));
}
