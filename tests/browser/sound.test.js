// Sound cues: each format is decoded, and a sound starts when the canvas shows the frame of its cue.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { isFirefox } from "./browsers.js";
import { eventually } from "./page.js";
import { server, visit } from "./suite.js";
import { World } from "./world.js";

const FILES = ["pcm.wav", "piped-extensible.wav", "vorbis.ogg", "opus.ogg", "tagged.mp3", "bare.mp3"];

/** Runs in the page. It notes what the canvas shows at the start of each sound, and how loud and long that is. */
function recordStarts() {
  /** @type {object[]} */
  const starts = [];
  const { start } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function () {
    const peak = Math.max(...(this.buffer?.getChannelData(0) ?? []));
    const tick = Number(spritecast.canvas.dataset.tick);
    const pixel = spritecast.canvas.getContext("2d")?.getImageData(0, 0, 1, 1).data.join();
    starts.push({ tick, pixel, isAudible: peak > 0.05 && this.context.state === "running" });
    document.body.dataset.starts = JSON.stringify(starts);
    start.call(this);
  };
}

const skip = isFirefox && "without a sound card, Firefox never starts its audio";

test("a sound of each format starts with the frame of its tick", { skip }, async () => {
  /** @param {string} name */
  const base64Of = (name) => readFileSync(new URL(`../fuzz/seeds/sound/${name}`, import.meta.url), "base64");
  const sounds = Object.fromEntries(FILES.map((name) => [name, { base64: base64Of(name) }]));
  const source = `return { update = function(self)
    self.fill = string.format("rgb(%d, 0, 0)", world.tick)
    if world.tick % 3 == 0 then world.play(self.data[world.tick / 3]) end
  end }`;
  const objects = [{ shape: { rect: [400, 300] }, script: "s", data: FILES }];
  const scene = { width: 400, height: 300, sounds, scripts: { s: { source } }, objects };
  const world = await new World(server, "sound").load(scene);
  const page = await visit(world.page("&bare"), "desktop", [400, 300]);
  await page.mouse.click(50, 50);
  await page.evaluate(recordStarts);
  /** @returns {Promise<object[]>} */
  const starts = async () => JSON.parse((await page.evaluate(() => document.body.dataset.starts)) ?? "[]");

  // The sounds are loaded in order of name, so once the last one plays, all are ready and the browser allows them.
  await eventually(async () => {
    await world.send("POST", "/batch", [{ op: "play", sound: "vorbis.ogg" }]);
    assert.notEqual((await starts()).length, 0);
  });
  for (let sound = 1; sound <= FILES.length; sound++) {
    const tick = await world.step(3);
    const expected = { tick, pixel: `${tick},0,0,255`, isAudible: true };
    await eventually(async () => assert.deepEqual((await starts()).at(-1), expected));
  }
});
