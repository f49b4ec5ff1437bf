import { execFileSync } from "node:child_process";
import dns from "node:dns";
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { type AddressInfo, connect, type LookupFunction } from "node:net";
import { text } from "node:stream/consumers";
import { createServer as createTlsServer } from "node:tls";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { connectRpc } from "../../src/chain/rpc.js";
import { isSocketUrl } from "../../src/chain/socket.js";
import { request } from "../../src/operator/alerts/channels.js";
import { fetchPage } from "../../src/research/fetchPage.js";
import { requestPage } from "../../src/research/requestPage.js";
import { findSearch } from "../../src/research/search.js";
import { isLoopback, patientFetch, proxiedFetch, readProxies } from "../../src/utils/proxy.js";
import { serve, startSite } from "../research/site.js";
import { createFixture, openMarket } from "../support/agent.js";
import { pem } from "../support/certificate.js";
import { useChain } from "../support/chain.js";
import { startModelServer } from "../support/modelServer.js";

const chain = useChain();

const { lookup } = dns;
const toLoopback: LookupFunction = (_, ...rest) => lookup("127.0.0.1", ...rest);

// Every name here is the test's own server, whichever way a request goes.
beforeEach(() => void vi.spyOn(dns, "lookup").mockImplementation(toLoopback as never));
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** A site under a name, and a proxy that wants a login and leads only to loopback. */
async function startProxy(listener = serve("application/json", '{"results":[]}')) {
  const site = await startSite(listener);
  const port = Number(new URL(site.url).port);
  const asked: string[] = [];
  const login = `Basic ${btoa("me:p@ss")}`;
  const server = createServer((incoming, response) => {
    const { method, url: target = "", headers } = incoming;
    if (headers["proxy-authorization"] !== login) return void response.writeHead(407).end();
    asked.push(`${method} ${target}`);
    const { port, pathname, search } = new URL(target);
    const path = pathname + search;
    const onward = forward({ host: "127.0.0.1", port, method, path, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    incoming.pipe(onward);
  }).on("connect", ({ url, headers }, socket) => {
    if (headers["proxy-authorization"] !== login) return void socket.end("HTTP/1.1 407 No\r\n\r\n");
    asked.push(`CONNECT ${url}`);
    const onward = connect(port, "127.0.0.1").on("error", () => {});
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(onward).pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const address = `me:p%40ss@127.0.0.1:${(server.address() as AddressInfo).port}`;
  for (const name of ["http_proxy", "https_proxy", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) vi.stubEnv(name, address);
  return { site, port, asked, url: `http://site.test:${port}` };
}

test("alerts and searches go through the proxy, and HTTPS through a tunnel", async () => {
  const { url, port, asked } = await startProxy();
  await request(`${url}/hook`, { text: "Hello" });
  await findSearch({ SEARXNG_URL: url, TAVILY_URL: url })?.search("rain", {});
  // The site speaks no TLS.
  await expect(proxiedFetch(`https://site.test:${port}`)).rejects.toThrow();
  expect(asked).toEqual([
    `POST ${url}/hook`,
    `GET ${url}/search?q=rain&format=json`,
    `CONNECT site.test:${port}`,
  ]);
});

test("so do a waking's RPC, model and subgraph", async () => {
  const { url, asked } = await startProxy();
  const model = await startModelServer(() => ({ call: "Stop" }));
  onTestFinished(() => model.close());
  await openMarket(chain);
  const named = (url: string) => url.replace("127.0.0.1", "service.test");
  const urls = { RPC_URL: named(chain.url), OPENAI_BASE_URL: named(model.url), SUBGRAPH_URL: url };
  const { open } = await createFixture(chain, {
    env: { ...urls, MODEL: "scripted", LLM_PRICE_INPUT: "1", LLM_PRICE_OUTPUT: "1" },
  });
  expect((await (await open()).wake()).outcome).toBe("stopped");
  const toHost = (text: string) => new URL(text.replace("POST ", "")).host;
  expect(new Set(asked.map(toHost))).toEqual(new Set(Object.values(urls).map(toHost)));
});

test("a WebSocket RPC is asked over HTTP through the proxy, unless NO_PROXY names it", async () => {
  const { asked } = await startProxy();
  const url = chain.url.replace("http://127.0.0.1", "ws://rpc.service.test");
  await connectRpc({ urls: [url] }).getHead();
  expect(asked).toContain(`POST ${url.replace("ws:", "http:")}/`);

  const usesSocketWith = (noProxy: string) => {
    vi.stubEnv("NO_PROXY", noProxy);
    return isSocketUrl(url);
  };
  const naming = ["*", "rpc.service.test", "other.test, service.test", ".Service.test"];
  expect([...naming, "", "vice.test", "other.test,"].filter(usesSocketWith)).toEqual(naming);
});

test("loopback, the hosts in NO_PROXY and the process's own fetch go direct", async () => {
  const { url, site, asked } = await startProxy();
  await proxiedFetch(url);
  asked.length = 0;
  const replies = [await proxiedFetch(site.url), await patientFetch(site.url), await fetch(url)];
  vi.stubEnv("NO_PROXY", "other.test, .test");
  replies.push(await proxiedFetch(url));
  expect(replies.map(({ ok }) => ok)).toEqual([true, true, true, true]);
  expect(asked).toEqual([]);
});

test("a proxy that wants a login, or is down, is named as the cause", async () => {
  const { url, port } = await startProxy();
  const proxy = `${process.env.HTTPS_PROXY}`.replace(/.*@/, "");
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) vi.stubEnv(name, proxy);
  await expect(request(`https://site.test:${port}`)).rejects.toThrow("the proxy wants a login");
  await expect(request(url)).rejects.toThrow("the proxy wants a login");

  const closed = createServer();
  await once(closed.listen(0, "127.0.0.1"), "listening");
  vi.stubEnv("HTTP_PROXY", `127.0.0.1:${(closed.address() as AddressInfo).port}`);
  await once(closed.close(), "close");
  await expect(connectRpc({ urls: [url] }).getHead()).rejects.toMatchObject({
    details: [expect.stringMatching(/the proxy at .* cannot be reached/)],
  });
});

test.skipIf(!pem?.length)("so is a certificate of a private authority", async () => {
  const server = createTlsServer({ key: pem, cert: pem });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  for (const ask of [proxiedFetch, patientFetch])
    await expect(ask(url)).rejects.toThrow("NODE_EXTRA_CA_CERTS");
});

test("loading undici leaves a new process with Node's own dispatcher", () => {
  const script = `const { Agent } = await (await import("./src/utils/proxy.ts")).loadUndici();
    console.log(globalThis[Symbol.for("undici.globalDispatcher.1")] instanceof Agent)`;
  const flags = ["--import", "tsx", "--input-type=module", "--eval", script];
  expect(`${execFileSync(process.execPath, flags)}`).toMatch(/false/);
});

test("a page's name must be public before the proxy hears of it", async () => {
  const { url, site, port, asked } = await startProxy();
  await expect(fetchPage(url, { allowedHosts: [] })).rejects.toThrow(/not a public address/);
  expect([asked, site.connections]).toEqual([[], 0]);

  const { body } = await fetchPage(url, { allowedHosts: ["site.test"] });
  expect([`${body}`, asked]).toEqual(['{"results":[]}', [`CONNECT site.test:${port}`]]);
});

test("a page's tunnel goes to the address that was checked, under the page's own name", async () => {
  const { url, port, asked } = await startProxy(({ headers }, reply) => reply.end(headers.host));
  const signal = AbortSignal.timeout(10_000);
  const { body } = await requestPage(new URL(url), { lookup: toLoopback, signal });
  expect([await text(body), asked]).toEqual([`site.test:${port}`, [`CONNECT 127.0.0.1:${port}`]]);
});

test("a page that stalls behind a proxy ends at its deadline", async () => {
  const { url } = await startProxy(() => {});
  const page = fetchPage(url, { allowedHosts: ["site.test"], timeout: 0.2 });
  await expect(page).rejects.toThrow(/did not finish/);
});

test("the variables are read as curl reads them, and a bad one is named but not quoted", () => {
  expect(readProxies({ HTTPS_PROXY: "", NO_PROXY: "a" })).toBeUndefined();
  expect(readProxies({ https_proxy: "a:1", HTTPS_PROXY: "b:2" })?.httpsProxy).toBe("http://a:1");
  expect(() => readProxies({ HTTPS_PROXY: "socks5://me:hidden@a:1" })).toThrow(
    /^HTTPS_PROXY is not an HTTP proxy(?!.*hidden)/,
  );
  const hosts = ["localhost", "127.1", "[::1]", "127.0.0.1.test", "notlocalhost"];
  expect(hosts.filter((it) => isLoopback(new URL(`http://${it}`)))).toEqual(hosts.slice(0, 3));
});
