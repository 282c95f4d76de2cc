// The world selector and the token dialog. Also hides the tools that the token's role does not allow.

import { apiUrl, readAddress } from "../address.js";
import { ApiError } from "./api.js";
import { element, setMessage, setText } from "./dom.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api, Role } from "./api.js" */

const WORLDS_INTERVAL_MS = 5000;

/**
 * @param {Viewer} viewer
 * @param {Api} api
 * @returns {(role: Role) => void} Shows the tools that a role allows, and hides the rest.
 */
export function manageAccess(viewer, api) {
  const worlds = element("world", HTMLSelectElement);
  const dialog = element("token-dialog", HTMLDialogElement);
  const token = element("token", HTMLInputElement);
  let askedForToken = false;

  /** @param {Role} role */
  function setRole(role) {
    api.role = role;
    setText("role", role === "none" ? "" : role);
    element("fields", HTMLTextAreaElement).readOnly = !api.allows("control");
    for (const part of document.querySelectorAll("[data-needs]")) {
      part.toggleAttribute("hidden", !api.allows(part.getAttribute("data-needs") ?? ""));
    }
  }

  /** @param {string[]} others */
  function setWorldOptions(others) {
    const shown = readAddress().world;
    const names = [...new Set([...others, shown])].sort();
    if (names.join("/") !== [...worlds.options].map(({ value }) => value).join("/")) {
      worlds.replaceChildren(...names.map((name) => new Option(name, name)));
    }
    worlds.value = shown;
  }

  async function listWorlds() {
    /** @type {{ worlds: { name: string }[] }} */
    const response = await api.fetch(apiUrl([]));
    setWorldOptions(response.worlds.map(({ name }) => name));
  }

  /** @param {(url: URL) => void} change */
  function navigate(change) {
    const url = new URL(location.href);
    change(url);
    history.replaceState(null, "", url);
    viewer.open(readAddress());
  }

  function askForToken() {
    askedForToken = true;
    token.value = readAddress().token;
    dialog.returnValue = "";
    if (!dialog.open) dialog.showModal();
  }

  /** A browser does not say why a WebSocket failed, so this repeats the request over plain HTTP to learn why. */
  async function showConnectionError() {
    let reason = "The connection is lost. Trying again…";
    const explain = (/** @type {unknown} */ error) => {
      if (!(error instanceof ApiError) || /websocket|upgrade/i.test(error.message)) return;
      const lacksToken = error.status === 401 && !viewer.address?.token;
      reason = lacksToken ? "This server needs a token. Press Token to enter one." : `Cannot watch: ${error.message}`;
      if (error.status === 401 && !askedForToken) askForToken();
    };
    await api
      .get([])
      .then(() => api.fetch(viewer.streamUrl()))
      .catch(explain);
    if (viewer.state === "lost") setMessage("connection-error", reason);
    await listWorlds().catch(console.debug);
  }

  worlds.addEventListener("change", () =>
    navigate((url) => {
      url.searchParams.set("world", worlds.value);
      for (const parameter of ["view", "follow"]) url.searchParams.delete(parameter);
    }),
  );
  element("sign-in").addEventListener("click", askForToken);
  dialog.addEventListener("close", () => {
    const secret = token.value.trim();
    if (dialog.returnValue === "use") navigate((url) => (url.hash = secret && `token=${encodeURIComponent(secret)}`));
  });
  viewer.addEventListener("open", () => {
    if (readAddress().token !== token.value.trim()) askedForToken = false;
    setRole("none");
    setWorldOptions([...worlds.options].map(({ value }) => value));
  });
  viewer.addEventListener("state", () =>
    viewer.state === "lost" ? showConnectionError() : setMessage("connection-error", ""),
  );
  api.poll(WORLDS_INTERVAL_MS, "none", listWorlds);
  return setRole;
}
