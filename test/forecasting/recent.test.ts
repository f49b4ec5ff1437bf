import { expect, onTestFinished, test } from "vitest";
import { getRecord, toTrackRecord } from "../../src/forecasting/forecasts.js";
import { pickRecent } from "../../src/forecasting/recent.js";
import { learnTrust } from "../../src/forecasting/trust.js";
import { keepRecord } from "../../src/simulation/backtest/record.js";
import { WORLD } from "../../src/simulation/scenarios/scenario.js";
import { openStore } from "../../src/store/store.js";
import { inChunks } from "../../src/utils/inChunks.js";
import { seededRandom } from "../../src/utils/random.js";
import { DAY } from "../../src/utils/time.js";

/** Two weeks of forecasts of 0.8 against a price of 0.5, which come true at `chance`. */
function generate({ perDay, chance, seed = 1 }) {
  const random = seededRandom("busy", seed);
  return Array.from({ length: 14 * perDay }, (_, n) => {
    const at = (100 + Math.floor(n / perDay)) * DAY + (n % perDay);
    const payout = Number(random() < chance);
    return { probability: 0.8, price: 0.5, payout, at, closesAt: at + 4 * DAY };
  });
}

test("a good forecaster is trusted in a busy world as in a quiet one, and a bad one is not", () => {
  for (const perDay of [40, 300, 1000]) {
    expect(learnTrust(generate({ perDay, chance: 0.8 })).weight).toBeGreaterThan(0.5);
    expect(learnTrust(generate({ perDay, chance: 0.5 })).weight).toBe(0);
  }
});

test("a quiet world keeps its last 500, also with one busy day", () => {
  const steady = generate({ perDay: 41, chance: 0.8 });
  const uneven = [...generate({ perDay: 20, chance: 0.8 }), ...steady.slice(-41)];
  for (const record of [steady, uneven]) expect(pickRecent(record)).toEqual(record.slice(-500));
});

test("the pick is blind to outcomes, and spread over the whole of a day", () => {
  const pick = (seed: number) => pickRecent(generate({ perDay: 300, chance: 0.5, seed }));
  expect(pick(1).map(({ at }) => at)).toEqual(pick(2).map(({ at }) => at));
  expect(pick(1).filter(({ at }) => at % DAY >= 150)).toHaveLength(252);
});

test("a stored record of a busy world is the one that a replay keeps", async () => {
  const location = ":memory:";
  const store = await openStore({ location, name: "a", network: "gnosis", address: WORLD });
  onTestFinished(store.close);
  const record = generate({ perDay: 300, chance: 0.8 });
  const rows = record.map(({ payout, ...forecast }, n) => ({
    ...{ agent: store.agent, id: n + 1, forecaster: "owl", market: `0x${n}`, evidence: "[]" },
    ...{ ...forecast, cost: "0", result: payout ? "yes" : "no", scoredAt: forecast.closesAt + DAY },
  }));
  for (const chunk of inChunks(rows, 500))
    await store.db.insertInto("forecasts").values(chunk).execute();

  const stored = await getRecord(store, "owl");
  expect(stored.scored).toMatchObject(pickRecent(record));
  expect(toTrackRecord("owl", stored).trust).toBeGreaterThan(0.5);
});

test("a backtest trusts a busy record as the agent does, also after a long lull", async () => {
  const record = generate({ perDay: 300, chance: 0.8 });
  const kept = keepRecord({ name: "owl", predict: () => 0.8 });
  for (const [address, { at, closesAt, price, payout }] of record.entries()) {
    const final = { at: closesAt + DAY, outcome: payout ? "yes" : "no" };
    await kept.ask({ market: { address, closesAt, final }, question: { price }, at }, {});
  }
  kept.score(200 * DAY);
  expect(kept.getOpinion({ address: 0 })).toMatchObject(learnTrust(record));
});
