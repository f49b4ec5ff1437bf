import { expect, onTestFinished, test } from "vitest";
import { writeHistory } from "../../bench/costs/writeHistory.js";
import { predictByBaseRate } from "../../src/forecasting/baseRate.js";
import { readPast } from "../../src/forecasting/readPast.js";
import { pickRecent, RECORD_LENGTH } from "../../src/forecasting/recent.js";
import {
  atNextSlot,
  createHindsight,
  replayMarkets,
  scoreReplayed,
} from "../../src/forecasting/replay.js";
import { listHistory } from "../../src/markets/history.js";
import { WORLD } from "../../src/simulation/scenarios/scenario.js";
import { openStore } from "../../src/store/store.js";

test("replays only the latest markets, and trust reads what a replay of all would give it", async () => {
  const [now, timing] = [Date.UTC(2027, 0, 20) / 1000, atNextSlot("0 0 * * *")];
  const store = await openStore({
    location: ":memory:",
    name: "a",
    network: "gnosis",
    address: WORLD,
  });
  onTestFinished(() => store.close());
  await writeHistory(store, { days: 25, time: now });

  const met = replayMarkets(await listHistory(store, { since: 0 }), timing);
  const knownAt = createHindsight(met);
  const all = met
    .map((it) => ({ ...it, said: predictByBaseRate(it.question, knownAt(it.at)) }))
    .sort((a, b) => (a.market.final?.at ?? 0) - (b.market.final?.at ?? 0))
    .flatMap((it) => (it.said && scoreReplayed(it, it.said.probability)) ?? []);

  const { scored } = await (await readPast(store, { timing, now })).replayBaseRate();
  expect(scored.length).toBeLessThan(all.length - RECORD_LENGTH);
  expect(pickRecent(scored)).toHaveLength(RECORD_LENGTH);
  expect(pickRecent(scored)).toEqual(pickRecent(all));
});
