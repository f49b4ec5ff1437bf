import { z } from "zod";
import type { Excerpt } from "../context.js";
import { RefusalError, TardigradeError, TransientError } from "../errors.js";
import type { Settings } from "../settings/load.js";
import { scale } from "../utils/amounts.js";
import { askService, MAX_RESULTS, toLine, toQuery, toResults } from "./searchService.js";

export type Search = {
  name: string;
  /** The most that one query costs, in wei. */
  cost: bigint;
  /**
   * Asks once. Throws `TransientError` for what may pass, `RefusalError` for a spent quota.
   * `news` favours recent reports, which come with dates.
   */
  search(
    query: string,
    options: { signal?: AbortSignal | undefined; news?: boolean | undefined },
  ): Promise<{ results: Excerpt[]; cost: bigint }>;
};

/** 0.008 USD, in wei. A basic search takes one credit. The monthly free ones are not counted on. */
const CREDIT_COST = 8n * 10n ** 15n;

const SearxngReply = z.object({
  results: z.array(z.unknown()),
  /** Pairs of an engine and its trouble. */
  unresponsive_engines: z.array(z.array(z.string())).catch([]),
});
const TavilyReply = z.object({
  results: z.array(z.unknown()),
  usage: z.object({ credits: z.number().min(0).max(100) }).catch({ credits: 1 }),
});
const TavilyComplaint = z.object({ detail: z.object({ error: z.string() }) });

/** The web search that is set up, if any. Given both, it is SearXNG, which costs nothing. */
export function findSearch(settings: Settings, seconds = 20): Search | undefined {
  const { SEARXNG_URL, TAVILY_URL, TAVILY_API_KEY: key } = settings;
  if (SEARXNG_URL) return { name: "searxng", cost: 0n, search: searxng(SEARXNG_URL, seconds) };
  if (!key) return undefined;
  return { name: "tavily", cost: CREDIT_COST, search: tavily(TAVILY_URL, key, seconds) };
}

function searxng(base: string, seconds: number): Search["search"] {
  return async (query, { news, signal }) => {
    const url = toEndpoint(base);
    // A word that starts with ! or : picks an engine or a language, and !! redirects elsewhere.
    url.searchParams.set("q", toQuery(toQuery(query).replace(/(^| )[!:]+/g, "$1")));
    url.searchParams.set("format", "json");
    if (news) url.searchParams.set("categories", "general,news");

    const request = { headers: { accept: "application/json" }, seconds, signal };
    const { status, body } = await askService(url, { service: "SearXNG", ...request });
    const reply = status === 200 ? SearxngReply.safeParse(body).data : undefined;
    if (!reply) throw toSearxngError(status);
    const results = toResults(reply.results, "publishedDate");
    const silent = toLine(reply.unresponsive_engines.map((it) => it.join(": ")).join(", "), 200);
    // With engines down, finding nothing does not mean that there is nothing to find.
    if (results.length === 0 && reply.unresponsive_engines.length > 0)
      throw new TransientError(`SearXNG's engines did not answer (${silent}). Try again later.`);
    return { results, cost: 0n };
  };
}

function tavily(base: string, key: string, seconds: number): Search["search"] {
  return async (query, { news, signal }) => {
    const json = {
      query: toQuery(query),
      topic: news ? "news" : "general",
      search_depth: "basic",
      max_results: MAX_RESULTS,
      include_usage: true,
    };
    const request = { json, headers: { authorization: `Bearer ${key}` }, seconds, signal };
    const { status, body } = await askService(toEndpoint(base), { service: "Tavily", ...request });
    const reply = status === 200 ? TavilyReply.safeParse(body).data : undefined;
    if (!reply) {
      const said = TavilyComplaint.safeParse(body).data?.detail.error.replaceAll(key, "[key]");
      throw toTavilyError(status, toLine(said, 200));
    }
    const results = toResults(reply.results, "published_date");
    return { results, cost: scale(CREDIT_COST, reply.usage.credits) };
  };
}

/** `/search` under a base URL, which may name it already. */
function toEndpoint(base: string): URL {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/(\/search)?\/*$/, "/search");
  return url;
}

function toSearxngError(status: number): Error {
  if (status === 403)
    return new TardigradeError(
      "SearXNG refused to answer in JSON (HTTP 403). Add json to search.formats in its settings.yml.",
    );
  if (status === 429)
    return new RefusalError(
      "SearXNG's limiter allows only a few API calls an hour (HTTP 429). Set server.limiter to false in its settings.yml.",
    );
  if (status >= 500) return new TransientError(`SearXNG failed (HTTP ${status}). Try again later.`);
  return new TardigradeError(
    `SearXNG's reply (HTTP ${status}) is not a list of results. Check SEARXNG_URL.`,
  );
}

function toTavilyError(status: number, said: string): Error {
  const reply = said ? `HTTP ${status}: ${said}` : `HTTP ${status}`;
  if (status === 401)
    return new TardigradeError(`Tavily refused the key (${reply}). Check TAVILY_API_KEY.`);
  if (status === 432 || status === 433)
    return new RefusalError(
      `Tavily's quota is used up (${reply}). Raise the account's limit, or set SEARXNG_URL.`,
    );
  if (status === 429 || status >= 500)
    return new TransientError(`Tavily is busy (${reply}). Try again later.`);
  if (status === 400) return new TardigradeError(`Tavily refused the query (${reply}). Reword it.`);
  return new TardigradeError(
    `Tavily's reply (${reply}) is not a list of results. Check TAVILY_URL.`,
  );
}
