// The world selector, the token dialog, and the message about a lost connection. Also hides the tools that the token's
// role does not allow.

import { apiUrl, readAddress } from "../address.js";
import { ApiError } from "./api.js";
import { createButton, element, setMessage, setText } from "./dom.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api, Role } from "./api.js" */

const WORLDS_INTERVAL_MS = 5000;
const MAX_OFFERED_WORLDS = 6;
const LOST = "The connection is lost. Trying again…";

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
  let tokenProblem = "";

  /** @param {Role} role */
  function setRole(role) {
    api.setRole(role);
    setText("role", role === "none" ? "" : role);
    element("find-id", HTMLInputElement).placeholder = api.allows("control") ? "Search" : "Find by id";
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
    const names = response.worlds.map(({ name }) => name);
    setWorldOptions(names);
    return names;
  }

  /** @param {(url: URL) => void} change */
  function navigate(change) {
    const url = new URL(location.href);
    change(url);
    history.replaceState(null, "", url);
    viewer.open(readAddress());
  }

  /** @param {string} world */
  const openWorld = (world) =>
    navigate((url) => {
      url.searchParams.set("world", world);
      for (const parameter of ["view", "follow"]) url.searchParams.delete(parameter);
    });

  /** @param {string} secret Empty for none. */
  const useToken = (secret) => navigate((url) => (url.hash = secret && `token=${encodeURIComponent(secret)}`));

  function askForToken() {
    askedForToken = true;
    token.value = readAddress().token;
    dialog.returnValue = "";
    if (!dialog.open) dialog.showModal();
    token.select();
  }

  /**
   * @param {string} reason Empty if there is no problem.
   * @param {[string, () => void][]} [offers] The text and the action of each button.
   */
  function showProblem(reason, offers = []) {
    const buttons = element("problem-offers");
    element("problem").hidden = reason === "";
    setText("connection-error", reason);
    if (buttons.textContent === offers.map(([text]) => text).join("")) return;
    buttons.replaceChildren(...offers.map(([text, action]) => createButton(text, action)));
  }

  /** A browser does not say why a WebSocket failed, so this repeats the request over plain HTTP to learn why. */
  async function findRefusal() {
    try {
      await api.get([]);
      await api.fetch(viewer.streamUrl());
    } catch (error) {
      if (error instanceof ApiError && !/websocket|upgrade/i.test(error.message)) return error;
    }
  }

  /** Whether the server lets a viewer without a token watch this world. */
  async function allowsAnonymous() {
    const response = await fetch(apiUrl([readAddress().world]), { cache: "no-store" }).catch(() => undefined);
    return response?.ok ?? false;
  }

  /** Says why the connection is lost, and offers what can be done about it. */
  async function explainLoss() {
    const { address } = viewer;
    if (element("problem").hidden) showProblem(LOST);
    const refusal = await findRefusal();
    const isAboutToken = refusal?.status === 401 || refusal?.status === 403;
    const mayGoOn = isAboutToken && address.token !== "" && (await allowsAnonymous());
    const others = await listWorlds().catch(() => []);
    if (viewer.state !== "lost" || viewer.address !== address) return;
    if (!refusal) return showProblem(LOST);

    let reason = `Cannot watch: ${refusal.message}`;
    if (refusal.status === 401 && !address.token) reason = "This server needs a token.";
    else if (refusal.status === 401 && api.role !== "none") reason = "Your token has been revoked or changed.";
    else if (refusal.status === 401) reason = tokenProblem || `The server refuses this token: ${refusal.message}`;
    /** @type {[string, () => void][]} */
    const offers = others
      .filter((name) => name !== address.world && (isAboutToken || refusal.status === 404))
      .slice(0, MAX_OFFERED_WORLDS)
      .map((name) => [`Open ${name}`, () => openWorld(name)]);
    if (mayGoOn) offers.push(["Go on without a token", () => useToken("")]);
    if (isAboutToken) offers.push(["Enter a token", askForToken]);
    showProblem(reason, offers);
    if (!isAboutToken) return;
    setRole("none");
    setTokenProblem(reason, mayGoOn);
    if (refusal.status === 401 && !askedForToken) askForToken();
  }

  /**
   * @param {string} reason What the token dialog says is wrong.
   * @param {boolean} mayGoOn Whether it offers to go on without a token.
   */
  function setTokenProblem(reason, mayGoOn) {
    tokenProblem = reason;
    setMessage("token-error", reason);
    element("no-token").hidden = !mayGoOn;
  }

  worlds.addEventListener("change", () => openWorld(worlds.value));
  element("sign-in").addEventListener("click", askForToken);
  dialog.addEventListener("close", () => {
    if (dialog.returnValue !== "") useToken(dialog.returnValue === "use" ? token.value.trim() : "");
    viewer.focus();
  });
  viewer.addEventListener("open", () => {
    askedForToken = false;
    setRole("none");
    setTokenProblem("", false);
    setWorldOptions([...worlds.options].map(({ value }) => value));
  });
  viewer.addEventListener("state", () => {
    if (viewer.state === "lost") return explainLoss();
    // The panels take their room before the first picture is painted, and the first click on it can pick.
    if (viewer.state === "open" && viewer.decoder.hello) setRole(/** @type {Role} */ (viewer.decoder.hello.role));
    showProblem("");
    setTokenProblem("", false);
  });
  viewer.addEventListener("silence", () => showProblem(viewer.isSilent ? "The server does not answer." : ""));
  api.poll(WORLDS_INTERVAL_MS, "none", listWorlds);
  return setRole;
}
