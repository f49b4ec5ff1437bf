import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

type Reply = { status?: number; body: unknown } | "stall";

/** A search service on loopback, for one test. Its last reply is repeated. */
export async function startSearchServer(...replies: Reply[]) {
  const requests: { url: URL; headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer(async (request, response) => {
    const reply = replies[requests.length] ?? replies.at(-1);
    requests.push({
      url: new URL(request.url ?? "", url),
      headers: request.headers,
      body: await text(request),
    });
    if (!reply || reply === "stall") return;
    response.writeHead(reply.status ?? 200);
    response.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url, requests };
}
