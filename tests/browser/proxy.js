// A reverse proxy that serves a server under a path prefix, and whose link can be cut.

import { once } from "node:events";
import http from "node:http";
import net from "node:net";

/**
 * @param {string} server
 * @param {string} prefix
 */
export async function startProxy(server, prefix) {
  const { hostname, port } = new URL(server);
  /** @type {Set<net.Socket>} */
  const sockets = new Set();
  let isCut = false;

  const proxy = http.createServer(({ url = "", method, headers }, response) => {
    if (!url.startsWith(`${prefix}/`)) return void response.writeHead(404).end();
    const onward = http.request({ hostname, port, method, headers, path: url.slice(prefix.length) }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    response.req.pipe(onward).on("error", () => response.destroy());
  });

  proxy.on("upgrade", ({ url = "", headers }, socket) => {
    if (!url.startsWith(`${prefix}/`)) return void socket.destroy();
    const onward = net.connect(Number(port), hostname);
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    onward.write(`GET ${url.slice(prefix.length)} HTTP/1.1\r\n${lines.join("")}\r\n`);
    socket
      .pipe(onward)
      .on("error", () => socket.destroy())
      .pipe(socket)
      .on("error", () => onward.destroy());
    socket.on("close", () => onward.destroy());
  });

  proxy.on("connection", (socket) => {
    if (isCut) socket.destroy();
    sockets.add(socket.on("close", () => sockets.delete(socket)));
  });

  /** @param {boolean} wanted */
  function cut(wanted) {
    isCut = wanted;
    if (isCut) sockets.forEach((socket) => socket.destroy());
  }

  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${/** @type {net.AddressInfo} */ (proxy.address()).port}${prefix}`,
    cut,
    close() {
      cut(true);
      proxy.close();
    },
  };
}
