// Drives Chromium directly through the DevTools protocol. Playwright keeps all tabs visible, so it cannot hide one.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { CHROMIUM_FLAGS, chromiumPath } from "./browsers.js";

/** @import { Readable, Writable } from "node:stream" */

export function launchWithDevTools() {
  const profile = mkdtempSync(path.join(tmpdir(), "spritecast-chromium-"));
  const flags = [
    ...CHROMIUM_FLAGS,
    "--headless",
    "--no-first-run",
    "--disable-sync",
    "--remote-debugging-pipe",
    `--user-data-dir=${profile}`,
  ];
  if (process.getuid?.() === 0) flags.push("--no-sandbox");
  const child = spawn(chromiumPath(), [...flags, "about:blank"], {
    stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  });
  const [requests, responses] = [/** @type {Writable} */ (child.stdio[3]), /** @type {Readable} */ (child.stdio[4])];
  /** @type {((response: any) => void)[]} The callbacks that wait for responses, indexed by request id. */
  const waiting = [];
  let unread = "";
  responses.setEncoding("utf8").on("data", (text) => {
    const messages = (unread + text).split("\0");
    unread = messages.pop() ?? "";
    for (const response of messages.map((message) => JSON.parse(message))) waiting[response.id]?.(response);
  });

  /** @type {(method: string, params?: object, sessionId?: string) => Promise<any>} */
  async function send(method, params, sessionId) {
    requests.write(`${JSON.stringify({ id: waiting.length, method, params, sessionId })}\0`);
    const { result, error } = await new Promise((resolve) => waiting.push(resolve));
    if (error || result.exceptionDetails) throw new Error(`${method}: ${JSON.stringify(error ?? result)}`);
    return result;
  }

  return {
    /** @param {string} url The new tab's address. The tab opens in front, which hides the others. */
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
