import { once } from "../utils/once.js";
import { type Dated, designEffect, toSample } from "./designEffect.js";

/**
 * One object for each text, which holds its tally while a split is sought. A replay adds to those
 * tens of millions of times, and to look each up by its text took most of its time and memory.
 */
type Phrase = { text: string; total: number; yes: number };

/** `payout` is what a Yes share paid. */
export type Example = Dated & {
  phrases: readonly Phrase[];
  weight: number;
  payout: number;
  price: number;
};

/** Outcomes, each counted by its weight. `yes` and `price` are the weighted sums of payouts and prices. */
type Tally = { total: number; yes: number; price: number };

/**
 * A question belongs to the first group whose phrase it holds. The last group has none. `evidence`
 * is how many independent outcomes its `total` is worth.
 */
export type Group = Tally & { phrase?: string; evidence: number };

const MAX_VOCABULARY = 400_000;
const MAX_PHRASES = 6;
/** A rarer phrase cannot show anything, and is not counted among those that were tried. */
const MIN_WEIGHT = 4;
/** In nats, on top of what the best of that many phrases would gain by luck. */
const MARGIN = 1;

/** A question's words and pairs of words. Numbers are left out: a date recurs only for a day. */
export function phrasesOf(question: string): string[] {
  const words = question.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const phrases = new Set<string>();
  let previous: string | undefined;
  for (const word of words) {
    const isNumber = /\d/.test(word);
    if (!isNumber && previous) phrases.add(`${previous} ${word}`);
    if (!isNumber) phrases.add(word);
    previous = isNumber ? undefined : word;
  }
  return [...phrases];
}

const vocabulary = new Map<string, Phrase>();
let read = once(readPhrases);

/** Gives the phrases of examples that go together. Now and then it forgets those of all before. */
export function getPhraseReader(): typeof readPhrases {
  if (vocabulary.size > MAX_VOCABULARY) {
    vocabulary.clear();
    read = once(readPhrases);
  }
  return read;
}

function readPhrases({ question }: { question: string }): Phrase[] {
  return phrasesOf(question).map((text) => {
    const phrase = vocabulary.get(text) ?? { text, total: 0, yes: 0 };
    vocabulary.set(text, phrase);
    return phrase;
  });
}

/**
 * Splits off the phrase that best tells Yes from No, again and again, for as long as one does so
 * better than luck would. What a phrase explains then no longer colours the other questions.
 */
export function groupByPhrase(examples: readonly Example[]): Group[] {
  const groups: Group[] = [];
  let rest = examples;
  for (;;) {
    const phrase = groups.length < MAX_PHRASES ? findBestSplit(rest) : undefined;
    if (phrase === undefined) return [...groups, toGroup(rest)];
    const group = toGroup(rest.filter(({ phrases }) => phrases.includes(phrase)));
    groups.push({ ...group, phrase: phrase.text });
    rest = rest.filter(({ phrases }) => !phrases.includes(phrase));
  }
}

function toGroup(examples: readonly Example[]): Group {
  const tally = sum(examples);
  const misses = examples.map((it) => toSample(it, it.payout - it.price, it.weight));
  return { ...tally, evidence: tally.total / designEffect(misses) };
}

function findBestSplit(examples: readonly Example[]): Phrase | undefined {
  const all = sum(examples);
  const met: Phrase[] = [];
  for (const { phrases, weight, payout } of examples) {
    for (const phrase of phrases) {
      if (phrase.total === 0) met.push(phrase);
      phrase.total += weight;
      phrase.yes += weight * payout;
    }
  }
  const splits: { phrase: Phrase; gain: number; share: number }[] = [];
  for (const phrase of met) {
    if (phrase.total >= MIN_WEIGHT && all.total - phrase.total >= MIN_WEIGHT) {
      const others = { total: all.total - phrase.total, yes: all.yes - phrase.yes };
      const gain = logLikelihood(phrase) + logLikelihood(others) - logLikelihood(all);
      splits.push({ phrase, gain, share: phrase.total / all.total });
    }
    phrase.total = phrase.yes = 0;
  }
  const luck = Math.log(splits.length) + MARGIN;
  const telling = splits.filter(({ gain }) => gain > luck);

  // Of two that tell the same, the longer says more.
  telling.sort((a, b) =>
    Math.abs(a.gain - b.gain) < 1e-9
      ? b.phrase.text.length - a.phrase.text.length
      : b.gain - a.gain,
  );

  return telling.find(({ phrase, gain, share }) => {
    // Rao and Scott's correction, or the words of one event that was asked often would seem to tell.
    const contrasts = examples.map((it) => {
      const side = Number(it.phrases.includes(phrase)) - share;
      const residual = Math.sign(side) * (it.payout - all.yes / all.total);
      return toSample(it, residual, it.weight * Math.abs(side));
    });
    return gain / designEffect(contrasts) > luck;
  })?.phrase;
}

function sum(examples: readonly Example[]): Tally {
  const tally = { total: 0, yes: 0, price: 0 };
  for (const { weight, payout, price } of examples) {
    tally.total += weight;
    tally.yes += weight * payout;
    tally.price += weight * price;
  }
  return tally;
}

/** The log-likelihood of the outcomes under their own share of Yes. */
function logLikelihood({ total, yes }: Omit<Tally, "price">): number {
  const share = (yes + 0.5) / (total + 1);
  return yes * Math.log(share) + (total - yes) * Math.log(1 - share);
}
