import type { ResolvedMarket } from "../context.js";
import { once } from "../utils/once.js";
import { toSeconds } from "../utils/time.js";
import { wordsOf } from "../utils/words.js";

/** A resolved market as the agent's own code sees it. `resolvedAt` is in seconds. */
type PastAnswer = Pick<
  ResolvedMarket,
  "question" | "category" | "creator" | "price" | "outcome"
> & { resolvedAt: number };

/** Its arguments come from the agent's own code, so they may be anything. */
type PastSearch = (words: unknown, limit: unknown) => PastAnswer[];

const MAX_QUERY_CHARS = 1000;

const toEntry = once(
  ({ question, category, creator, price, outcome, resolvedAt }: ResolvedMarket) => ({
    words: new Set(wordsOf(question)),
    answer: { question, category, creator, price, outcome, resolvedAt: toSeconds(resolvedAt) },
  }),
);

/**
 * The `past` of rules and code: those of a forecaster's history whose questions hold all of the
 * words, newest first. The questions are read here, so that no rule's time goes on that.
 */
export const searchPast: (history: readonly ResolvedMarket[]) => PastSearch = once((history) => {
  const entries = history.map(toEntry).reverse();
  return (words, limit) => {
    const wanted = wordsOf(String(words ?? "").slice(0, MAX_QUERY_CHARS));
    const most = Math.floor(Number(limit ?? Infinity));
    const found: PastAnswer[] = [];
    for (const entry of entries) {
      if (!(found.length < most)) break;
      if (wanted.every((word) => entry.words.has(word))) found.push(entry.answer);
    }
    return found;
  };
});
