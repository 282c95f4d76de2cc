// Tells the user about the parts of the page's address that have no effect.

import { ignoreNotFound } from "./api.js";
import { setMessage, toast } from "./dom.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api } from "./api.js" */

const INTERVAL_MS = 2000;
/** The names that the page reads, and those that other sites add to links to track them. */
const EXPECTED_NAME = /^(world|view|follow|zoom|fit|name|codec|bare|sound|utm_.*|.*clid|igsh.*|mc_.*|ref|si)$/;

/**
 * @param {Viewer} viewer
 * @param {Api} api
 */
export function checkAddress(viewer, api) {
  const unknown = [...new URLSearchParams(location.search).keys()].find((name) => !EXPECTED_NAME.test(name));
  if (unknown === "token") toast("A token goes after the #, as in #token=SECRET.");
  else if (unknown) toast(`"${unknown}" in the address is not an option of the viewer, and is ignored.`);

  viewer.addEventListener("open", () => setMessage("notice", ""));
  api.poll(INTERVAL_MS, "play", async () => {
    const id = viewer.camera.followed;
    const isMissing =
      id !== "" && id === viewer.address.follow && !(await api.get(["objects", id]).catch(ignoreNotFound));
    setMessage("notice", isMissing ? `There is no object "${id}" to follow.` : "");
  });
}
