import type { Context, Excerpt } from "../../context.js";
import { RefusalError } from "../../errors.js";
import { meteredSearch } from "../../llm/models.js";
import { watchSearch } from "../../llm/outages.js";
import { rankByWords } from "../../markets/search.js";
import { getLastKnownTime } from "../../operator/reports/lastStatus.js";
import type { CodeHost } from "../../research/runCode.js";
import { findSearch, type Search } from "../../research/search.js";
import type { Runtime } from "../../runtime.js";
import { listOpenMarkets } from "../../store/catalogue.js";
import type { Store } from "../../store/store.js";
import type { CallScope } from "./scope.js";

/** The most questions that one search of a world's own press reports on. */
const MAX_STORIES = 2;

type ResearchContextOptions = CallScope & { news: Search | undefined; getHost(): CodeHost };

export function createResearchContext(
  { settings, store, scrub }: Runtime,
  { meter, news, signal, getHost }: ResearchContextOptions,
): Context["research"] {
  const search = findSearch(settings);
  return {
    canSearchWeb: Boolean(search ?? news),
    async searchWeb(query) {
      const reports = news ? await searchNews(store, { news, query, signal }) : [];
      if (news && !search) return reports;
      if (!search)
        throw new RefusalError("No web search is set up. Set TAVILY_API_KEY or SEARXNG_URL.");
      const metered = meteredSearch(watchSearch(search, { store, scrub }), { meter, scrub });
      return [...reports, ...(await metered.search(query, { signal })).results];
    },
    async searchWikipedia(query) {
      const { queryWikipedia } = await import("../../research/queryWikipedia.js");
      const { WIKIPEDIA_URL: url, WIKIPEDIA_CONTACT: contact } = settings;
      return queryWikipedia(scrub(query), { url, contact, signal });
    },
    async readPage(url) {
      const { readPage } = await import("../../research/readPage.js");
      return readPage(scrub(url), { allowedHosts: settings.ALLOWED_HOSTS, signal });
    },
    async runCode(code) {
      const { runCode } = await import("../../research/runCode.js");
      return runCode(code, { signal, host: getHost() });
    },
  };
}

/** A world's own press knows a question only by its whole title, so words lead there by the catalogue. */
async function searchNews(
  store: Store,
  { news, query, signal }: { news: Search; query: string; signal: AbortSignal },
): Promise<Excerpt[]> {
  const ask = async (text: string) => (await news.search(text, { signal })).results;
  const exact = await ask(query);
  if (exact.length > 0) return exact;
  const open = await listOpenMarkets(store, { now: await getLastKnownTime(store) });
  const named = open.filter(({ handle }) => query.includes(handle));
  const stories = (named.length > 0 ? named : rankByWords(open, query)).slice(0, MAX_STORIES);
  return (await Promise.all(stories.map(({ title }) => ask(title)))).flat();
}
