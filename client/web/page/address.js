// Reads the viewer's options from the page's address, and builds the URLs of the server's API.

/**
 * @typedef {object} Address
 * @property {string} world
 * @property {string} view As `x,y,w,h`, or empty for the default view.
 * @property {string} follow
 * @property {string} name
 * @property {string} codec
 * @property {string} token
 * @property {boolean} bare
 */

/** @returns {Address} */
export function readAddress() {
  const query = new URLSearchParams(location.search);
  const [world, view, follow, name, codec] = ["world", "view", "follow", "name", "codec"].map(
    (key) => query.get(key) ?? "",
  );
  return { world: world || "main", view, follow, name, codec, token: readToken(), bare: query.has("bare") };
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
