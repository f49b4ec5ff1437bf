import { expect, test } from "vitest";
import { RefusalError, TardigradeError, TransientError } from "../../src/errors.js";
import { findSearch, type Search } from "../../src/research/search.js";
import { parseSettings } from "../../src/settings/load.js";
import { startSearchServer } from "./server.js";

const KEY = "tvly-marker";
const page = { title: "Rain", url: "https://news.invalid/a", content: "It rained." };
const find = (env: Record<string, string>, timeout?: number) =>
  findSearch(parseSettings(env), timeout);
const tavily = (url: string, timeout?: number) =>
  find({ TAVILY_API_KEY: KEY, TAVILY_URL: url }, timeout) as Search;
const searxng = (url: string) => find({ TAVILY_URL: url, SEARXNG_URL: url }) as Search;

test("there is no search unless one is set up, and the free one comes first", async () => {
  const { url } = await startSearchServer();
  expect(find({ TAVILY_URL: url })).toBeUndefined();
  expect(find({ TAVILY_URL: url, TAVILY_API_KEY: KEY, SEARXNG_URL: url })?.name).toBe("searxng");
});

test("Tavily gets a short query, and its results come back clean and costed", async () => {
  const dirty = {
    ...page,
    title: "\u001b[31mRa\u202ein\u0000\n",
    content: "x".repeat(5000),
    published_date: "Tue, 01 Jan 2030 10:00:00 GMT",
  };
  const results = [dirty, page, null, { ...page, url: "ftp://news.invalid/a" }];
  const { url, requests } = await startSearchServer(
    { body: { results, usage: { credits: 2 } } },
    { body: { results: [] } },
  );
  expect(await tavily(url).search("q".repeat(900), { news: true })).toEqual({
    results: [{ title: "Rain", url: page.url, text: "x".repeat(800), date: "2030-01-01" }],
    cost: 16n * 10n ** 15n,
  });
  expect(requests[0]?.headers.authorization).toBe(`Bearer ${KEY}`);
  expect(JSON.parse(requests[0]?.body ?? "")).toMatchObject({
    query: "q".repeat(400),
    topic: "news",
  });
  expect((await tavily(url).search("q", {})).cost).toBe(8n * 10n ** 15n);
  await expect(tavily(url).search(" \n", {})).rejects.toThrow("empty");
});

test.each([
  [tavily, 401, TardigradeError, "TAVILY_API_KEY"],
  [tavily, 429, TransientError, "later"],
  [tavily, 432, RefusalError, "quota"],
  [tavily, 433, RefusalError, "quota"],
  [tavily, 200, TardigradeError, "TAVILY_URL"],
  [searxng, 403, TardigradeError, "search.formats"],
  [searxng, 429, RefusalError, "limiter"],
  [searxng, 502, TransientError, "later"],
])("failure %#: names a remedy and no key", async (create, status, kind, remedy) => {
  const { url } = await startSearchServer({ status, body: { detail: { error: `Bad ${KEY}` } } });
  const error = await create(url)
    .search("q", {})
    .catch((it) => it);
  expect(error.constructor).toBe(kind);
  expect(error.message).toContain(remedy);
  expect(error.message).not.toContain(KEY);
});

test("time and size are bounded", async () => {
  const { url } = await startSearchServer({ body: "x".repeat(2_100_000) }, "stall");
  await expect(tavily(url).search("q", {})).rejects.toThrow("over the limit");
  await expect(tavily(url, 0.05).search("q", {})).rejects.toThrow("did not answer");
});

test("SearXNG works under a path and a login, and silent engines are not an empty web", async () => {
  const unresponsive_engines = [["bing", "timeout"]];
  const { url, requests } = await startSearchServer(
    {
      body: { results: [{ ...page, publishedDate: "2030-01-01T00:30:00" }], unresponsive_engines },
    },
    { body: { results: [], unresponsive_engines } },
  );
  const search = searxng(`${url.replace("//", "//me:p%40ss@")}/sx/`);
  expect(await search.search("!!g rain & snow", {})).toMatchObject({
    results: [{ date: "2030-01-01" }],
    cost: 0n,
  });
  expect(requests[0]?.url.href).toBe(`${url}/sx/search?q=g+rain+%26+snow&format=json`);
  expect(requests[0]?.headers.authorization).toBe(`Basic ${btoa("me:p@ss")}`);
  await expect(search.search("rain", {})).rejects.toThrow("bing: timeout");
});
