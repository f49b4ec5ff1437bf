import type { Store } from "../store/store.js";
import { toStorable } from "../store/text.js";
import { type MemoryKey, matchWords, readMemory, rememberBets } from "./remember.js";

/** `name` is a waking's id, a market's handle or a file's name. `at` is chain time, and `text` an excerpt. */
type Recollection = { kind: MemoryKey["kind"]; name: string; at: Date; text: string };

const MAX_RESULTS = 5;
const MAX_WORDS = 16;
/** How far back each word is followed, so that a long life makes a search no slower. */
const MATCHES_PER_WORD = 200;
const EXCERPT_LENGTH = 230;

/**
 * The wakings, bets and files that best match `query`: those with more of its words, and rarer
 * ones, come first, and then the newer. The present `waking` is left out.
 */
export async function recall(
  store: Store,
  { query, waking }: { query: string; waking?: number | undefined },
): Promise<Recollection[]> {
  const asked = query.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu);
  const words = [...new Set(asked)].slice(0, MAX_WORDS);
  if (words.length === 0) return [];
  await rememberBets(store);

  const hits = new Map<string, MemoryKey & { words: Set<string> }>();
  async function find(words: string[]): Promise<number> {
    const keys = await matchWords(store, { words, limit: MATCHES_PER_WORD });
    for (const key of keys) {
      if (key.kind === "waking" && key.name === `${waking}`) continue;
      const id = `${key.kind} ${key.part} ${key.name}`;
      hits.set(id, { ...key, words: new Set([...(hits.get(id)?.words ?? []), ...words]) });
    }
    return keys.length;
  }
  const rarity = new Map<string, number>();
  for (const word of words)
    rarity.set(word, Math.log(1 + MATCHES_PER_WORD / (1 + (await find([word])))));
  // An old memory can hold all the words, and yet be among the latest for none of them.
  if (words.length > 1) await find(words);

  const weigh = (held: Iterable<string>) =>
    [...held].sort().reduce((total, word) => total + (rarity.get(word) ?? 0), 0);
  const ranked = [...hits.values()]
    .map((hit) => ({ ...hit, score: weigh(hit.words) }))
    .sort((a, b) => b.score - a.score || b.at - a.at || b.part - a.part);

  const found: Recollection[] = [];
  for (const { kind, name, part, at, words } of ranked) {
    if (found.length === MAX_RESULTS) break;
    if (found.some((it) => it.kind === kind && it.name === name)) continue;
    const text = await readMemory(store, { kind, name, part });
    const rarestFirst = [...words].sort((a, b) => weigh([b]) - weigh([a]));
    if (text) found.push({ kind, name, at: new Date(at), text: excerpt(text, rarestFirst) });
  }
  return found;
}

/** The passage around the first of `words` that can be found, whole or by its beginning. */
function excerpt(text: string, words: readonly string[]): string {
  const line = text.replace(/\s+/g, " ").trim();
  const place =
    words
      .flatMap((word) => [word, word.slice(0, 4)])
      .map((word) => line.search(new RegExp(`(?<![\\p{L}\\p{N}])${word}`, "iu")))
      .find((index) => index >= 0) ?? 0;
  const start = Math.max(0, Math.min(place - EXCERPT_LENGTH / 2, line.length - EXCERPT_LENGTH));
  const end = start + EXCERPT_LENGTH;
  return toStorable(
    `${start > 0 ? "…" : ""}${line.slice(start, end)}${end < line.length ? "…" : ""}`,
  );
}
