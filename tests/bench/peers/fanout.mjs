// uWebSockets, as Bun has it: publishes a small binary message to all WebSockets, 60 times a second.
// Usage: bun fanout.mjs BYTES. It prints its port.

const { Bun } = /** @type {any} */ (globalThis);
const TOPIC = "frames";
const PERIOD_MS = 1000 / 60;

const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  fetch: (/** @type {Request} */ request) => void server.upgrade(request),
  websocket: { open: (/** @type {any} */ socket) => socket.subscribe(TOPIC), message() {} },
});
console.log(server.port);

const frame = new Uint8Array(Number(process.argv[2]));
for (let due = performance.now(); ; due += PERIOD_MS) {
  await Bun.sleep(Math.max(0, due - performance.now()));
  server.publish(TOPIC, frame);
}
