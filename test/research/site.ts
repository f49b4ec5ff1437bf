import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** A loopback server that lasts for one test. */
export async function startSite(listener: RequestListener, name = "127.0.0.1") {
  const server = createServer(listener).listen(0, name);
  await once(server, "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const host = `${name}:${(server.address() as AddressInfo).port}`;
  const site = { host, url: `http://${host}`, connections: 0 };
  server.on("connection", () => site.connections++);
  return site;
}

export function serve(type: string, body: string | Buffer, headers = {}): RequestListener {
  return (_, response) => response.writeHead(200, { "content-type": type, ...headers }).end(body);
}
