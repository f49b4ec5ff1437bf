import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Excerpt } from "../context.js";
import { TardigradeError, TransientError } from "../errors.js";
import { readRetryAfter } from "../utils/http.js";
import { askService, toLine, toQuery, toResults } from "./searchService.js";
import { toUserAgent } from "./userAgent.js";

const Page = z.object({
  index: z.number(),
  title: z.string(),
  fullurl: z.string(),
  extract: z.string().optional(),
});
const Reply = z.union([
  z.object({ error: z.object({ code: z.string() }) }),
  z.object({ query: z.object({ pages: z.array(Page) }) }),
  // When nothing matches, there is no `query` at all.
  z.object({ batchcomplete: z.boolean(), query: z.undefined().optional() }),
]);

type WikipediaOptions = {
  url: string;
  /** The operator's email address or URL. */
  contact?: string | undefined;
  signal?: AbortSignal | undefined;
};

const MAX_WAIT_MS = 15_000;
const ANONYMOUS = "Wikipedia allows more requests once WIKIPEDIA_CONTACT has your email or URL.";

/** Until when each Wikipedia has asked to be left alone. */
const busyUntil = new Map<string, number>();

/** The openings of the articles that match best, in one request. */
export async function queryWikipedia(
  query: string,
  { url: base, ...options }: WikipediaOptions,
): Promise<Excerpt[]> {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/(\/w\/api\.php)?\/*$/, "/w/api.php");
  url.search = new URLSearchParams({
    action: "query",
    generator: "search",
    gsrsearch: toLine(toQuery(query), 300),
    gsrlimit: "3",
    prop: "extracts|info",
    exintro: "1",
    explaintext: "1",
    inprop: "url",
    format: "json",
    formatversion: "2",
  }).toString();

  const { status, body } = await ask(url, options);
  const reply = status === 200 ? Reply.safeParse(body).data : undefined;
  if (!reply)
    throw new TardigradeError(
      `Wikipedia's reply (HTTP ${status}) is not a list of articles. Check WIKIPEDIA_URL.`,
    );
  if ("error" in reply) {
    const code = JSON.stringify(toLine(reply.error.code, 60));
    throw new TardigradeError(`Wikipedia refused the search (${code}). Reword it, or try later.`);
  }

  // Pages do not come in the order of their rank.
  const ranked = reply.query?.pages.toSorted((a, b) => a.index - b.index) ?? [];
  return toResults(
    ranked.map(({ title, fullurl, extract }) => ({ title, url: fullurl, content: extract })),
    "date",
  );
}

/** Honours `Retry-After`: a short one by asking once more, and a long one by not asking. */
async function ask(url: URL, { contact, signal }: Omit<WikipediaOptions, "url">) {
  const headers = { "user-agent": toUserAgent(contact), accept: "application/json" };
  const busy = (why: string) =>
    new TransientError(`Wikipedia ${why}. Try again later.${contact ? "" : ` ${ANONYMOUS}`}`);
  for (let isRetry = false; ; isRetry = true) {
    const wait = (busyUntil.get(url.origin) ?? 0) - Date.now();
    if (wait > MAX_WAIT_MS) throw busy(`has asked for a pause of ${Math.ceil(wait / 1000)} s`);
    if (wait > 0) await sleep(wait, undefined, { signal });
    const reply = await askService(url, { service: "Wikipedia", headers, seconds: 15, signal });
    if (![403, 429].includes(reply.status) && reply.status < 500) return reply;
    const asked = readRetryAfter(reply.headers.get("retry-after"));
    busyUntil.set(url.origin, Date.now() + asked);
    if (isRetry || asked <= 0) throw busy(`turned the request away (HTTP ${reply.status})`);
  }
}
