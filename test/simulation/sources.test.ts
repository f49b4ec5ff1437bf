import { expect, test } from "vitest";
import { holdBackOutcomes } from "../../src/simulation/scenarios/fromDataset.js";
import { generateScenario, type ScenarioMarket } from "../../src/simulation/scenarios/scenario.js";
import { getNextSlot } from "../../src/utils/cron.js";
import { logit } from "../../src/utils/probability.js";
import { DAY, HOUR } from "../../src/utils/time.js";
import { START } from "./fixture.js";

test("a generated forecaster has the skill that it is named for", () => {
  const { rows } = generateScenario({ seed: 1, skill: "fading", markets: 3000 });
  const mean = (part: readonly ScenarioMarket[], of: (it: ScenarioMarket) => number) =>
    part.reduce((total, it) => total + of(it), 0) / part.length;
  const spread = (part: readonly ScenarioMarket[]) =>
    Math.sqrt(mean(part, (it) => (logit(it.forecast ?? 0) - logit(it.price)) ** 2));
  const edge = (part: readonly ScenarioMarket[]) =>
    mean(
      part,
      (it) => Math.sign((it.forecast ?? 0) - it.price) * (Number(it.outcome === "yes") - it.price),
    );
  const [skilled, noise] = [rows.slice(0, 1500), rows.slice(1500)];
  expect(spread(skilled)).toBeCloseTo(Math.hypot(0.9, 0.3), 1);
  expect(Math.abs(spread(noise) - 1.5)).toBeLessThan(0.1);
  expect(edge(skilled)).toBeGreaterThan(0.1);
  expect(Math.abs(edge(noise))).toBeLessThan(0.04);
});

test("a market that settles before the agent comes is still met, or its absence would tell", () => {
  const early = { asOf: START + HOUR, resolvedAt: START + 2 * HOUR, closesAt: START + 3 * DAY };
  const [held] = holdBackOutcomes([early], { SCHEDULE: "0 0 * * *" });
  expect(held.resolvedAt).toBeGreaterThan(START + DAY);
});

test("wakings follow SCHEDULE on the chain's calendar", () => {
  const findSlot = (expression, from) => getNextSlot(expression, from * 1000 - 1) / 1000;
  expect(findSlot("0 */6 * * *", START)).toBe(START);
  expect(findSlot("0 */6 * * *", START + 18 * HOUR + 1)).toBe(START + DAY);
  expect(findSlot("30 9 * * mon", START)).toBe(START + 3 * DAY + 9.5 * HOUR);
});
