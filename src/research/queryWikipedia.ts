import { z } from "zod";
import type { Excerpt } from "../context.js";
import { TardigradeError, TransientError } from "../errors.js";
import { askService, toLine, toQuery, toResults } from "./searchService.js";
import { USER_AGENT } from "./userAgent.js";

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

/** The openings of the articles that match best, in one request. */
export async function queryWikipedia(
  query: string,
  { url: base, signal }: { url: string; signal?: AbortSignal | undefined },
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

  const init = { headers: { "user-agent": USER_AGENT, accept: "application/json" } };
  const { status, body } = await askService(url, {
    service: "Wikipedia",
    init,
    timeout: 15,
    signal,
  });
  if (status === 429 || status >= 500)
    throw new TransientError(`Wikipedia is busy (HTTP ${status}). Try again later.`);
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
