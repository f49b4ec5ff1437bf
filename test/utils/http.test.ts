import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { NoReplyError } from "../../src/errors.js";
import { fetchText } from "../../src/utils/http.js";

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("gives up on a reply that never ends, even after a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const host = await serve((_, response) => response.write("{", () => collect()));
  const { signal } = new AbortController();
  const asking = fetchText(`http://${host}`, { seconds: 1, maxBytes: 99, signal });
  await expect(asking).rejects.toThrow(NoReplyError);
});

test("sends the login of a URL as a header", async () => {
  const host = await serve((request, response) => response.end(request.headers.authorization));
  const { text } = await fetchText(`http://me:p%40ss@${host}`, { seconds: 30, maxBytes: 99 });
  expect(text).toBe(`Basic ${btoa("me:p@ss")}`);
});
