// The inspector's statistics: polls the world's counts, and plots tick time and bandwidth.

import { element, formatCount, setText } from "./dom.js";
import { Plot } from "./plot.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api, Role } from "./api.js" */
/**
 * @typedef {{ paused: boolean, width: number, height: number, tick_rate: number, object_count: number,
 *   viewer_count: number, late_ticks: number, script_errors?: number }} Status
 * @typedef {{ role: Role, ticks_run: number, tick_seconds: number, fixed_screens: string[] }} Vitals
 */

const INTERVAL_MS = 1000;

const formatShort = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

/** @param {number} seconds */
const formatDuration = (seconds) =>
  seconds >= 1e-3 ? `${formatShort(seconds * 1e3)} ms` : `${formatShort(seconds * 1e6)} µs`;

/** @param {number} bytes */
function formatRate(bytes) {
  if (bytes >= 1e6) return `${formatShort(bytes / 1e6)} MB/s`;
  return bytes >= 1e3 ? `${formatShort(bytes / 1e3)} kB/s` : `${Math.round(bytes)} B/s`;
}

/**
 * @param {Viewer} viewer
 * @param {Api} api
 * @param {(status: Status, vitals: Vitals) => void} onStatus Called with the result of each poll.
 */
export function showStats(viewer, api, onStatus) {
  const tickTime = new Plot(element("tick-time"), formatDuration);
  const bandwidth = new Plot(element("bandwidth"), formatRate);
  /** @type {(Vitals & Viewer["stats"] & { time: number }) | undefined} */
  let last;

  api.poll(INTERVAL_MS, "none", async () => {
    /** @type {[Status, Vitals]} */
    const [status, vitals] = await Promise.all([api.get([]), api.get(["vitals"])]);
    onStatus(status, vitals);
    setText("object-count", formatCount(status.object_count));
    setText("viewer-count", formatCount(status.viewer_count));
    const facts = [
      `${status.width} × ${status.height}`,
      `${status.tick_rate} ticks/s`,
      `${viewer.decoder.hello?.codec} codec`,
    ];
    if (status.late_ticks > 0) facts.push(`${formatCount(status.late_ticks)} late ticks`);
    if (viewer.stats.checksumFailures > 0) facts.push(`${formatCount(viewer.stats.checksumFailures)} wrong pictures`);
    setText("facts", facts.join(" · "));

    const now = { ...vitals, ...viewer.stats, time: performance.now() / 1000 };
    if (last) {
      const [seconds, ticks] = [now.time - last.time, now.ticks_run - last.ticks_run];
      tickTime.add(ticks > 0 ? (now.tick_seconds - last.tick_seconds) / ticks : undefined);
      bandwidth.add((now.bytes - last.bytes) / seconds);
      setText("frame-rate", formatCount(Math.round((now.frames - last.frames) / seconds)));
    }
    last = now;
  });

  for (const type of ["paint", "heartbeat"])
    viewer.addEventListener(type, () => setText("tick", formatCount(viewer.decoder.tick)));
  viewer.addEventListener("state", () => (last = undefined));
  viewer.addEventListener("open", () => [tickTime, bandwidth].forEach((plot) => plot.clear()));
}
