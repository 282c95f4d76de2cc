// Reads the viewer's options from the page's address, and builds the URLs of the server's API.

/** @import { Scale } from "./stream/decoder.js" */
/**
 * @typedef {object} Address
 * @property {string} world
 * @property {string} view As `x,y,w,h`, or empty for the default view.
 * @property {string} follow
 * @property {string} zoom
 * @property {string} fit
 * @property {string} name
 * @property {string} codec
 * @property {string} token
 * @property {boolean} bare
 * @property {boolean} sound
 */

/** @returns {Address} */
export function readAddress() {
  const query = new URLSearchParams(location.search);
  const [world, view, follow, zoom, fit, name, codec] = ["world", "view", "follow", "zoom", "fit", "name", "codec"].map(
    (key) => query.get(key) ?? "",
  );
  // The server reads `bare` by the same rule, to decide whether other sites may frame the page.
  const [bare, sound] = [query.get("bare") ?? "0", query.get("sound") ?? "1"].map(
    (value) => !["0", "false", "no", "off"].includes(value.toLowerCase()),
  );
  return { world: world || "main", view, follow, zoom, fit, name, codec, token: readToken(), bare, sound };
}

/**
 * The scale that an address asks for, if any. It is not checked here: the server refuses a bad one, and says why.
 * @param {Address} address
 * @returns {Scale | undefined}
 */
export function scaleOf({ zoom, fit }) {
  if (fit) {
    const [width, height] = fit.split(/[xX×,]/).map(Number);
    return { fit: [width, height] };
  }
  const [above, below = 1] = zoom.split("/").map(Number);
  return zoom ? { zoom: above / below } : undefined;
}

// This avoids URLSearchParams, which would turn the + of a pasted base64 token into a space.
function readToken() {
  const token = /[#&]token=([^&]*)/.exec(location.hash)?.[1] ?? "";
  try {
    return decodeURIComponent(token).trim();
  } catch {
    return token;
  }
}

/**
 * The URL of an API route. It is resolved relative to the page, so that a proxy's path prefix is kept.
 * @param {string[]} path The segments after `/v1/worlds`.
 * @param {Record<string, string | number>} [query] Empty values are left out.
 */
export function apiUrl(path, query = {}) {
  const url = new URL(["v1", "worlds", ...path].map(encodeURIComponent).join("/"), location.href);
  for (const [key, value] of Object.entries(query)) {
    if (value !== "") url.searchParams.set(key, String(value));
  }
  return url;
}
