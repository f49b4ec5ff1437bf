import { expect, test } from "vitest";
import { predictByBaseRate } from "../../src/forecasting/baseRate.js";
import {
  atNextSlot,
  createHindsight,
  replayMarkets,
  scoreReplayed,
} from "../../src/forecasting/replay.js";
import { learnTrust } from "../../src/forecasting/trust.js";
import { FIRST_MORNING, PAST_DAYS } from "../../src/networks/local/calendar.js";
import { localNews } from "../../src/networks/local/news.js";
import { drawPatterns, generatePlanted } from "../../src/networks/local/patterns.js";
import { DEFAULT_POOL, toPastMarket } from "../../src/simulation/scenarios/scenario.js";
import { edgeOf } from "../../src/trading/belief.js";
import { DAY } from "../../src/utils/time.js";

const seeds = Array.from({ length: 20 }, (_, index) => index + 1);

/** The best edge that base-rate has earned on the morning of day 1. */
function firstEdge(seed: number) {
  const now = FIRST_MORNING + DAY;
  const rows = Array.from({ length: PAST_DAYS + 2 }, (_, index) => index - PAST_DAYS).flatMap(
    (day) =>
      generatePlanted({ seed, day }).map((market) => ({
        ...market,
        ...DEFAULT_POOL,
        question: market.title,
        asOf: FIRST_MORNING + day * DAY,
        resolvedAt: market.closesAt + 9 * 3600,
      })),
  );
  const met = replayMarkets(rows.map(toPastMarket), atNextSlot("0 */6 * * *"));
  const knownAt = createHindsight(met);
  const forecasts = met.flatMap((it) => {
    const said = predictByBaseRate(it.question, knownAt(Math.min(it.at, now)));
    return (said && scoreReplayed(it, said.probability)) ?? [];
  });
  const trust = learnTrust(forecasts.filter(({ at }) => at < now));
  return Math.max(0, ...forecasts.filter(({ at }) => at >= now).map((it) => edgeOf(it, trust)));
}

test("the past earns an edge on the first day, for nearly any seed", () => {
  expect(seeds.filter((seed) => firstEdge(seed) > 0).length).toBeGreaterThanOrEqual(19);
});

test("the news reports on a planted market, and leans as its phrase does", async () => {
  for (const seed of seeds) {
    for (const { title, hiddenProbability } of generatePlanted({ seed, day: seed })) {
      const { results } = await localNews(async () => seed).search(title, {
        signal: new AbortController().signal,
      });
      const percents = results.map(({ text }) => Number(/(\d+)%/.exec(text)?.[1]));
      expect(percents).toHaveLength(3);
      for (const percent of percents)
        expect(Math.abs(percent / 100 - hiddenProbability)).toBeLessThan(0.25);
    }
  }
});

test("the seed draws the creator, the phrases, and the way and strength of each lean", () => {
  const drawn = seeds.map(drawPatterns);
  const variety = (of: (patterns: (typeof drawn)[number]) => unknown) =>
    new Set(drawn.map(of)).size;
  expect(variety(({ creator }) => creator)).toBeGreaterThan(2);
  expect(variety(({ phrases }) => phrases[0]?.name)).toBeGreaterThan(4);
  expect(variety(({ phrases }) => phrases.map(({ lean }) => Math.sign(lean)).join())).toBe(4);
  expect(variety(({ phrases }) => phrases[0]?.lean)).toBe(seeds.length);
});
