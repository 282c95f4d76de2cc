// A reverse proxy that serves a server under a path prefix, and can be taken offline or frozen.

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
  let isOffline = false;

  const proxy = http.createServer(({ url = "", method, headers }, response) => {
    if (!url.startsWith(`${prefix}/`)) return void response.writeHead(404).end();
    const upstream = http.request(
      { hostname, port, method, headers, path: url.slice(prefix.length) },
      (upstreamResponse) => {
        upstreamResponse.pipe(response.writeHead(upstreamResponse.statusCode ?? 502, upstreamResponse.headers));
      },
    );
    response.req.pipe(upstream).on("error", () => response.destroy());
  });

  proxy.on("upgrade", ({ url = "", headers }, socket) => {
    if (!url.startsWith(`${prefix}/`)) return void socket.destroy();
    const upstream = net.connect(Number(port), hostname);
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${url.slice(prefix.length)} HTTP/1.1\r\n${lines.join("")}\r\n`);
    socket
      .pipe(upstream)
      .on("error", () => socket.destroy())
      .pipe(socket)
      .on("error", () => upstream.destroy());
    socket.on("close", () => upstream.destroy());
  });

  proxy.on("connection", (socket) => {
    if (isOffline) socket.destroy();
    sockets.add(socket.on("close", () => sockets.delete(socket)));
  });

  /** @param {boolean} offline Drops all connections, and refuses new ones. */
  function setOffline(offline) {
    isOffline = offline;
    if (isOffline) sockets.forEach((socket) => socket.destroy());
  }

  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${/** @type {net.AddressInfo} */ (proxy.address()).port}${prefix}`,
    setOffline,
    /** @param {boolean} frozen Holds back all that the open connections would receive. */
    setFrozen: (frozen) => sockets.forEach((socket) => (frozen ? socket.cork() : socket.uncork())),
    close() {
      setOffline(true);
      proxy.close();
    },
  };
}
