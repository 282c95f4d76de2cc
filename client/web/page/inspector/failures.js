// The panel of failed scripts. It reads the objects' state and not the events, so a failure stays until it is mended.

import { ignoreNotFound } from "./api.js";
import { createButton, createElement, element, formatCount, setText } from "./dom.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api } from "./api.js" */
/** @typedef {{ script: string, line?: number, message: string }} ScriptError */
/** @typedef {ScriptError & { ids: string[], source?: string }} Failure The objects that failed in the same way. */

const INTERVAL_MS = 2000;
/** How many of the failed objects are read. */
const MAX_OBJECTS = 200;
const MAX_FAILURES = 20;
const MAX_SOURCE_LENGTH = 200;

/**
 * @param {Viewer} viewer
 * @param {Api} api
 * @param {(id: string) => void} onChosen
 * @returns {(count: number) => void} Takes the number of failed objects from each STATUS.
 */
export function listFailures(viewer, api, onChosen) {
  let [total, shown] = [0, ""];

  const refresh = api.poll(INTERVAL_MS, "play", async () => show(total > 0 ? await readFailures(api) : []));

  /** @param {Failure[]} failures */
  function show(failures) {
    element("failures").hidden = failures.length === 0;
    setText("failure-count", `switched off for ${formatCount(total)} ${total === 1 ? "object" : "objects"}`);
    if (JSON.stringify(failures) === shown) return;
    shown = JSON.stringify(failures);
    element("failure-list").replaceChildren(...failures.map(createRow));
  }

  /** @param {Failure} failure */
  function createRow({ script, line, message, ids, source }) {
    const objects = ids.length > 1 ? `${ids[0]} +${ids.length - 1}` : ids[0];
    return createElement(
      "li",
      createElement("b", line ? `${script}:${line}` : script),
      createElement("span", message),
      Object.assign(
        createButton(objects, () => onChosen(ids[0])),
        { title: "Show the object" },
      ),
      source ? createElement("code", source) : "",
    );
  }

  viewer.addEventListener("open", () => show([]));
  return (count) => {
    if (count === total) return;
    total = count;
    refresh();
  };
}

/** @param {Api} api */
async function readFailures(api) {
  /** @type {{ objects: { id: string, state: { script_error: ScriptError } }[] }} */
  const { objects } = await api.get(["objects"], { script_error: "true", limit: MAX_OBJECTS });
  /** @type {Map<string, Failure>} */
  const alike = new Map();
  for (const { id, state } of objects) {
    const key = JSON.stringify(state.script_error);
    const failure = alike.get(key) ?? { ...state.script_error, ids: [] };
    failure.ids.push(id);
    alike.set(key, failure);
  }
  const failures = [...alike.values()].slice(0, MAX_FAILURES);
  for (const script of api.allows("control") ? new Set(failures.map(({ script }) => script)) : []) {
    const lines = (await api.sendText("GET", ["scripts", script]).catch(ignoreNotFound))?.split("\n") ?? [];
    for (const failure of failures.filter((failure) => failure.script === script)) {
      failure.source = lines[(failure.line ?? 0) - 1]?.trim().slice(0, MAX_SOURCE_LENGTH);
    }
  }
  return failures;
}
