import type { Head } from "../chain/rpc.js";
import { describeError } from "../errors.js";
import { listOpenMarkets } from "../store/catalogue.js";
import { DAY } from "../utils/time.js";
import { wordsOf } from "../utils/words.js";
import type { MarketClient } from "./client.js";
import { fillHistory } from "./history.js";
import { discoverMarkets } from "./omen/discover.js";
import { categoryOf } from "./omen/question.js";
import { type LiveMarket, readMarkets } from "./omen/readMarkets.js";
import { whyNotBuy } from "./vet.js";

/** Markets that can be bought now: the best matches of `query` first, else the soonest to close. */
export async function searchMarkets(
  client: MarketClient,
  { query = "", head }: { query?: string | undefined; head?: Head | undefined } = {},
): Promise<LiveMarket[]> {
  const now = head ?? (await client.rpc.getHead());
  const failure: unknown = await discoverMarkets(client, now).catch((error) => error);
  const open = await listOpenMarkets(client.store, { now: now.time });
  // With nothing known, a failed search must not read as "there are no markets".
  if (failure && open.length === 0) throw failure;
  if (failure)
    client.notice(
      `New markets could not be looked for (${describeError(failure)}). Only known ones are listed.`,
    );

  // Not at `now`: after a long discovery, an RPC may no longer have that block's state.
  const titled = open.map((market) => ({ market, title: `${market.title} ${categoryOf(market)}` }));
  const markets = rankByWords(titled, query).map(({ market }) => market);
  const live = await readMarkets(client, { markets });
  return live.filter((market) => !whyNotBuy(market, client.rules));
}

/** A dispute that lasts longer is with an arbitrator, and no bond can change it. */
const DISPUTE_DAYS = 30;

/** The closed markets whose answer is not yet final, as far as the history has found them. */
export async function findAnswered(client: MarketClient): Promise<LiveMarket[]> {
  const head = await client.rpc.getHead();
  await fillHistory(client, { head });
  const recent = await listOpenMarkets(client.store, { now: head.time - DISPUTE_DAYS * DAY });
  const markets = recent.filter(({ closesAt }) => closesAt <= head.time);
  return (await readMarkets(client, { markets })).filter((it) => it.answer && !it.isFinal);
}

/** Keeps the titles that have a word of the query, those with more and rarer words first. */
export function rankByWords<item extends { title: string }>(
  items: readonly item[],
  query: string,
): item[] {
  const wanted = [...new Set(wordsOf(query))].filter((it) => !FILLERS.has(it)).slice(0, 20);
  if (wanted.length === 0) return [...items];
  const scored = items.map((item) => ({ item, words: wordsOf(item.title), score: 0 }));
  for (const word of wanted) {
    const matches = scored.filter(({ words }) =>
      words.some((it) => it === word || (word.length > 3 && it.startsWith(word))),
    );
    for (const match of matches) match.score += Math.log(1 + items.length / matches.length);
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ item }) => item);
}

/** Whether a text has every word of the query, whole but for its plural. */
export function hasWords(text: string, query: string): boolean {
  const words = wordsOf(text);
  return wordsOf(query).every((word) => words.includes(word));
}

const FILLERS = new Set("a an and at be by for in is of on or the to will".split(" "));
