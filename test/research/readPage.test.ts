import type { RequestListener } from "node:http";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { readPage } from "../../src/research/readPage.js";
import { serve, startSite } from "./site.js";

async function read(listener: RequestListener, timeout?: number) {
  const { url, host } = await startSite(listener);
  return readPage(url, { allowedHosts: [host], timeout });
}

const redirect =
  (location: string): RequestListener =>
  (_, response) =>
    response.writeHead(302, { location }).end();

it("keeps the article, in the charset of its tag, and drops what surrounds it", async () => {
  const prose = "Water bears dry out, wait for years, and walk on when it rains. "
    .repeat(10)
    .trim();
  const html = `<html><head><meta charset="windows-1252"><title>Bears</title>
    <meta property="article:published_time" content="2030-01-02T03:04:05Z"></head><body>
    <div class="sidebar"><a href="/">Subscribe</a></div><script>track()</script>
    <article><p>${prose}</p><p>Caf\xe9: 3 \x80</p></article></body></html>`;
  expect(await read(serve("text/html", Buffer.from(html, "latin1")))).toMatchObject({
    title: "Bears",
    date: "2030-01-02",
    text: `${prose}\nCafé: 3 €`,
  });
});

it("reads a deeply nested fragment", async () => {
  const html = `${"<div>".repeat(10_000)}deep<script>track()</script>`;
  expect((await read(serve("text/html", html))).text).toBe("deep");
});

it("returns text and JSON as they are, less control characters, and refuses other types", async () => {
  const json = serve("application/json", brotliCompressSync('{"a": "<b>"}'), {
    "content-encoding": "br",
  });
  expect((await read(json)).text).toBe('{"a": "<b>"}');
  const text = serve(
    "text/plain; charset=utf-16le",
    Buffer.from("é\x1b[31m\0\u202e\r\n b", "utf16le"),
  );
  expect((await read(text)).text).toBe("é\n b");
  await expect(read(serve("application/pdf", "%PDF"))).rejects.toThrow("not HTML");
  await expect(read((_, response) => response.writeHead(404).end())).rejects.toThrow("HTTP 404");
});

it.each(["127.0.0.1", "localhost"])(
  "connects to %s only if allowed, redirect or not",
  async (name) => {
    const inner = await startSite(serve("text/plain", "inside"), name);
    const outer = await startSite(redirect(inner.url));
    for (const { url } of [inner, outer])
      await expect(readPage(url, { allowedHosts: [outer.host] })).rejects.toThrow("not a public");
    expect(inner.connections).toBe(0);

    const page = await readPage(outer.url, { allowedHosts: [outer.host, inner.host] });
    expect(page).toEqual({ title: "", url: `${inner.url}/`, text: "inside" });
  },
);

it("gives up on a loop of redirects", async () => {
  await expect(read(redirect("/again"))).rejects.toThrow("more than 5 times");
});

it("limits the size, also after decompression", async () => {
  const large = Buffer.alloc(6_000_000, "a");
  await expect(read(serve("text/plain", large))).rejects.toThrow("over 5 MB");
  const packed = serve("text/plain", gzipSync(large), { "content-encoding": "gzip" });
  await expect(read(packed)).rejects.toThrow("over 5 MB");
});

it("gives up on a page that is silent, or drips for ever", async () => {
  const drip: RequestListener = (_, response) => {
    response.writeHead(200, { "content-type": "text/html" });
    const timer = setInterval(() => response.write("a"), 10);
    response.on("close", () => clearInterval(timer));
  };
  for (const listener of [() => {}, drip])
    await expect(read(listener, 0.2)).rejects.toThrow("did not finish loading");
});

it("says why a site that is broken cannot be read", async () => {
  await expect(read((request) => request.destroy())).rejects.toThrow("could not be loaded");
  await expect(read((_, response) => response.writeHead(503).end())).rejects.toThrow("Try later");
  const packed = serve("text/plain", "?", { "content-encoding": "zstd" });
  await expect(read(packed)).rejects.toThrow("unknown way");
});
