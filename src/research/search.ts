import { searchSearxng } from "./searchSearxng.js";
import type { Search } from "./searchService.js";
import { CREDIT_COST, searchTavily } from "./searchTavily.js";

export type { Search };

type SearchOptions = {
  tavilyKey?: string | undefined;
  tavilyUrl: string;
  searxngUrl?: string | undefined;
  /** Seconds for one query. Default: 20. */
  timeout?: number | undefined;
};

/** The web search that is set up, if any. Given both, it is SearXNG, which costs nothing. */
export function createSearch(options: SearchOptions): Search | undefined {
  const { tavilyKey, tavilyUrl, searxngUrl, timeout = 20 } = options;
  if (searxngUrl) {
    return {
      name: "searxng",
      cost: 0n,
      search: (query, rest) => searchSearxng(query, { ...rest, url: searxngUrl, timeout }),
    };
  }
  if (!tavilyKey) return undefined;
  return {
    name: "tavily",
    cost: CREDIT_COST,
    search: (query, rest) =>
      searchTavily(query, { ...rest, url: tavilyUrl, key: tavilyKey, timeout }),
  };
}
