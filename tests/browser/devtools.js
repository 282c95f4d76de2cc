// Chromium over its bare DevTools protocol. Playwright keeps every tab visible, so it cannot test a hidden one.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { executable, FLAGS } from "./chromium.js";

/** @import { Readable, Writable } from "node:stream" */

export function launchBare() {
  const profile = mkdtempSync(path.join(tmpdir(), "spritecast-chromium-"));
  const flags = [
    ...FLAGS,
    "--headless",
    "--no-first-run",
    "--disable-sync",
    "--remote-debugging-pipe",
    `--user-data-dir=${profile}`,
  ];
  if (process.getuid?.() === 0) flags.push("--no-sandbox");
  const child = spawn(executable(), [...flags, "about:blank"], {
    stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  });
  const [requests, answers] = [/** @type {Writable} */ (child.stdio[3]), /** @type {Readable} */ (child.stdio[4])];
  /** @type {((answer: any) => void)[]} By the id of the request. */
  const waiting = [];
  let unread = "";
  answers.setEncoding("utf8").on("data", (text) => {
    const messages = (unread + text).split("\0");
    unread = messages.pop() ?? "";
    for (const answer of messages.map((message) => JSON.parse(message))) waiting[answer.id]?.(answer);
  });

  /** @type {(method: string, params?: object, sessionId?: string) => Promise<any>} */
  async function send(method, params, sessionId) {
    requests.write(`${JSON.stringify({ id: waiting.length, method, params, sessionId })}\0`);
    const { result, error } = await new Promise((resolve) => waiting.push(resolve));
    if (error || result.exceptionDetails) throw new Error(`${method}: ${JSON.stringify(error ?? result)}`);
    return result;
  }

  return {
    /** @param {string} url Opens in front of the other tabs. */
    async openTab(url) {
      const { targetId } = await send("Target.createTarget", { url });
      const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
      return {
        /** @type {(method: string) => Promise<any>} */
        send: (method) => send(method, {}, sessionId),
        /** @type {<T>(code: () => T) => Promise<Awaited<T>>} */
        async evaluate(code) {
          const params = { expression: `(${code})()`, awaitPromise: true, returnByValue: true };
          return (await send("Runtime.evaluate", params, sessionId)).result.value;
        },
      };
    },
    async close() {
      requests.end();
      await once(child, "exit");
      rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
