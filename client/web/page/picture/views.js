// The arithmetic of views: which part of a world the address asks for, and which a map's position and zoom stand for.

/** @import { Address } from "../address.js" */
/** @import { Rect } from "../stream/decoder.js" */
/** @typedef {{ x: number, y: number, zoom: number }} MapPosition The middle of a map's view, and its zoom. */

/** The sizes behind `view=corner` and `view=auto`, from docs/protocol.md. */
const CORNER = [1920, 1080];
const MAX_AUTO_SIDE = 4096;
/** A side that falls this little short of a whole number of pixels counts as that number. */
const ROUNDING_ERROR = 1e-3;

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/**
 * The `view` of the stream's query for an address.
 * @param {Address} address
 */
export const viewQuery = ({ view, follow, zoom, fit }) => view || (fit ? "" : zoom || follow ? "corner" : "auto");

/**
 * The view that the server gives an address in a world of this size, leaving `follow` aside.
 * @param {Address} address
 * @param {number[]} worldSize
 * @returns {Rect}
 */
export function addressedView(address, [worldWidth, worldHeight]) {
  const query = viewQuery(address);
  const [x, y, width, height] = query.split(",").map(Number);
  if (height > 0) return { x, y, width, height };
  const isWhole = query === "" || (query === "auto" && Math.max(worldWidth, worldHeight) <= MAX_AUTO_SIDE);
  const most = isWhole ? [worldWidth, worldHeight] : CORNER;
  return { x: 0, y: 0, width: Math.min(worldWidth, most[0]), height: Math.min(worldHeight, most[1]) };
}

/**
 * The nearest view of the same size, at whole pixels, that lies inside the world or starts at its corner.
 * @param {Rect} view
 * @param {number[]} worldSize
 * @returns {Rect}
 */
export const heldInside = ({ x, y, width, height }, worldSize) => ({
  x: clamp(Math.round(x), 0, worldSize[0] - width),
  y: clamp(Math.round(y), 0, worldSize[1] - height),
  width,
  height,
});

/** @param {Rect} view */
export const middleOf = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

/**
 * The largest zoom at which a view fits the room.
 * @param {{ width: number, height: number }} view
 * @param {number[]} room
 */
export const fittingZoom = ({ width, height }, room) => Math.min(room[0] / width, room[1] / height);

/**
 * The view, in whole pixels of the world, with which a map fills the room.
 * @param {MapPosition} position
 * @param {number[]} room
 * @returns {Rect}
 */
export function mapView({ x, y, zoom }, room) {
  const [width, height] = room.map((side) => Math.max(1, Math.floor(side / zoom + ROUNDING_ERROR)));
  return { x: Math.round(x - width / 2), y: Math.round(y - height / 2), width, height };
}

/**
 * The nearest position at which a map shows nothing outside the world, or else shows the whole world.
 * @param {MapPosition} position
 * @param {number[]} room
 * @param {number[]} worldSize
 * @param {MapPosition} [from] A position that is allowed too, with all that lies between, so that a pan never jumps.
 * @returns {MapPosition}
 */
export function heldOnMap(position, room, worldSize, from) {
  const [x, y] = /** @type {const} */ (["x", "y"]).map((name, axis) => {
    const half = room[axis] / position.zoom / 2;
    const allowed = [half, worldSize[axis] - half, from?.[name] ?? half];
    return clamp(position[name], Math.min(...allowed), Math.max(...allowed));
  });
  return { x, y, zoom: position.zoom };
}
