// @colyseus/schema: bytes and CPU per tick to sync the pixel positions of the objects in view.
// Usage: node colyseus.mjs SCENE [TICKS]
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { constants, deflateRawSync } from "node:zlib";
import { Decoder, Encoder, schema, t } from "@colyseus/schema";

/** @typedef {{ id: string, sprite: string, x: number, y: number, vx: number, vy: number }} SceneObject */
/** @typedef {Omit<SceneObject, "sprite"> & { look: number, maxX: number, maxY: number, entity: InstanceType<typeof Entity> | null }} Mover */

const WARM_UP = 120; // ticks for the JIT compiler, not counted
const [path, ticksText = "600"] = process.argv.slice(2);
const ticks = Number(ticksText);
/** @type {{ width: number, height: number, tick_rate: number, sprites: Record<string, { file: string }>, objects: SceneObject[] }} */
const scene = JSON.parse(readFileSync(path, "utf8"));
const whole = scene.width <= 1920 && scene.height <= 1080;
const [viewWidth, viewHeight] = whole ? [scene.width, scene.height] : [1280, 720];
const sprites = Object.keys(scene.sprites);
const sizes = sprites.map((name) => {
  const png = readFileSync(join(dirname(path), scene.sprites[name].file));
  return [png.readUInt32BE(16), png.readUInt32BE(20)];
});

const Entity = schema({ x: t.int16(), y: t.int16(), sprite: t.uint8() }, "Entity");
const State = schema({ entities: t.map(Entity) }, "State");
Encoder.BUFFER_SIZE = 4 << 20;

/** @type {Mover[]} */
const objects = scene.objects.map(({ id, sprite, x, y, vx, vy }) => {
  const look = sprites.indexOf(sprite);
  const [w, h] = sizes[look];
  return { id, look, x, y, vx, vy, maxX: scene.width - w, maxY: scene.height - h, entity: null };
});

/** @param {Mover} o */
function move(o) {
  o.x += o.vx / scene.tick_rate;
  o.y += o.vy / scene.tick_rate;
  if (o.vx < 0 ? o.x < 0 : o.x > o.maxX) [o.x, o.vx] = [o.vx < 0 ? -o.x : 2 * o.maxX - o.x, -o.vx];
  if (o.vy < 0 ? o.y < 0 : o.y > o.maxY) [o.y, o.vy] = [o.vy < 0 ? -o.y : 2 * o.maxY - o.y, -o.vy];
}

/** @param {Mover} o */
const inView = (o) => o.x < viewWidth && o.y < viewHeight;

/** @param {Mover} o */
function publish(o) {
  if (!inView(o)) {
    state.entities.delete(o.id);
    o.entity = null;
    return;
  }
  if (!o.entity) state.entities.set(o.id, (o.entity = new Entity({ x: 0, y: 0, sprite: o.look })));
  o.entity.x = Math.floor(o.x);
  o.entity.y = Math.floor(o.y);
}

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

const state = new State();
const encoder = new Encoder(state);
const decoder = new Decoder(new State());
const total = { bytes: 0, deflated_bytes: 0, assign_ms: 0, encode_ms: 0 };
for (let tick = -WARM_UP; tick < ticks; tick++) {
  objects.forEach(move);
  const watched = objects.filter((o) => o.entity || inView(o));
  const start = cpuMs();
  for (const o of watched) publish(o);
  const assigned = cpuMs();
  const patch = encoder.encode();
  encoder.discardChanges();
  const encoded = cpuMs();
  decoder.decode(patch);
  if (tick < 0) continue;
  total.bytes += patch.length;
  total.deflated_bytes += deflateRawSync(patch, { finishFlush: constants.Z_SYNC_FLUSH }).length;
  total.assign_ms += assigned - start;
  total.encode_ms += encoded - assigned;
}

const shown = objects.filter(inView);
const mirror = decoder.state.entities;
/** @param {Mover} o */
const agrees = (o) => mirror.get(o.id)?.x === Math.floor(o.x) && mirror.get(o.id)?.y === Math.floor(o.y);
if (mirror.size !== shown.length || !shown.every(agrees)) throw new Error("the decoded state differs");

const means = Object.entries(total).map(([key, sum]) => [
  key,
  Number((sum / ticks).toFixed(key.endsWith("ms") ? 4 : 0)),
]);
const run = { peer: "colyseus", scene: basename(path, ".json"), ticks, in_view: shown.length };
console.log(JSON.stringify({ ...run, ...Object.fromEntries(means) }));
