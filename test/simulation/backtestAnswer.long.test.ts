import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseSettings } from "../../src/settings/load.js";
import { answerOf } from "../../src/simulation/backtest/answer.js";
import { backtestSource } from "../../src/simulation/backtest/backtestSource.js";
import { DAY, HOUR } from "../../src/utils/time.js";
import { createShell } from "../cli/shell.js";
import { createTempFolder } from "../support/cli.js";
import { generateWorld, toDataset } from "../support/worlds.js";

const [ADA, BOB] = ["a1", "b2"].map((byte) => `0x${byte.repeat(20)}`);
const addressOf = (index: number) => `0x${String(index).padStart(40, "c")}`;

const generate = (options = {}) =>
  generateWorld({ seed: 1, days: 18, perDay: 8, lifeDays: 1, chance: () => 0.1, ...options }).map(
    (row, index) => ({ ...row, question: `${index}. ${row.question}` }),
  );

function save(rows): string {
  const dataset = join(createTempFolder(), "markets.jsonl");
  writeFileSync(dataset, toDataset(rows));
  return dataset;
}

const backtest = async (rows, env = {}, ...args: string[]) =>
  (await createShell(env).run("backtest", "--dataset", save(rows), "--json", ...args)).json;

test.for([
  [{ MARKETS_EXCLUDE: ADA }, "MARKETS_EXCLUDE"],
  [{ MARKETS_INCLUDE: BOB }, "MARKETS_INCLUDE"],
  [{ FUNCTIONS: "wallet" }, "FUNCTIONS"],
  [{ MARKET_CREATORS: BOB }, "MARKET_CREATORS"],
])("it places no bet that %o would refuse", async ([env, name]) => {
  const { bets, passedOver, about } = await backtest(
    generate().map((row) => ({ ...row, creator: ADA })),
    env,
  );
  expect(bets).toBe(0);
  expect(JSON.stringify([passedOver, about])).toContain(name);
});

test("a creator or a market is chosen by the address that the file gives it", async () => {
  const rows = generate({ days: 2 }).map((row, index) => ({
    ...row,
    creator: ADA,
    id: addressOf(index),
  }));
  const env = { MARKET_CREATORS: ADA, MARKETS_INCLUDE: ADA, MARKETS_EXCLUDE: addressOf(3) };
  expect((await backtest(rows, env)).markets).toBe(rows.length - 1);
});

test.for([undefined, 15, DAY])(
  "an early settlement tells a forecaster nothing, at a delay of %s",
  async (delay) => {
    const rows = generate({ days: 30, lifeDays: 3, chance: () => 0.5 }).map((row) =>
      row.outcome === "yes" ? { ...row, resolvedAt: row.asOf + HOUR / 2 } : row,
    );
    const peek = ({ closesAt, createdAt }) => (closesAt - createdAt < 2 * DAY * 1000 ? 0.9 : 0.1);
    const { markets, bets } = await backtestSource(parseSettings({}), {
      delay,
      dataset: save(rows),
      loadForecasters: async () => [{ name: "peek", predict: peek }],
      signal: new AbortController().signal,
    });
    expect([markets, bets]).toEqual([rows.length, 0]);
  },
);

test("coming later to a file's prices earns no more, and the answer says what it assumes", async () => {
  const rows = generate({ days: 34, lifeDays: 4 });
  const [soon, late] = [
    await backtest(rows, {}, "--watch"),
    await backtest(rows, {}, "--delay", "3d"),
  ];
  expect(soon.answer).toMatch(/^Yes, if first to trade: acting 15 s after/);
  expect(late.endNetWorth).toBe(soon.endNetWorth);
  expect((await backtest(rows, {}, "--delay", "6d")).passedOver).toEqual([
    { reason: "too-late", name: null, markets: rows.length },
  ]);
});

test("a market that is listed five times counts once", async () => {
  const rows = generate({ days: 10, perDay: 4 });
  const often = rows.flatMap((row) => [0, 1, 2, 3, 4].map((n) => ({ ...row, asOf: row.asOf + n })));
  expect((await backtest(often)).answer).toBe((await backtest(rows)).answer);
});

test.for([
  { days: 5, perDay: 3 },
  { days: 20, perDay: 3, chance: () => 0.5 },
  { days: 3, perDay: 100, lifeDays: 4 },
  { days: 8, perDay: 30, chance: () => 0.05 },
])("with too little, it says how much more it needs: %o", async (world) => {
  const result = await backtestSource(parseSettings({}), {
    dataset: save(generate(world)),
    signal: new AbortController().signal,
  });
  expect(answerOf(result)).toMatch(
    /^Too few to tell: .* needs about [\d,]+ more markets, or \d+ more days?/,
  );
});

test("with enough and no edge, it says No, and the idle money earns what sDAI does", async () => {
  const rows = generate({ days: 30, chance: () => 0.5 });
  const { answer, savingsAlone, endNetWorth } = await backtest(rows, {}, "--balance", "200");
  expect(answer).toMatch(/^No, even if first to trade: /);
  expect(Number(savingsAlone)).toBeCloseTo(200 * 1.05 ** (31.75 / 365), 2);
  expect(Number(endNetWorth)).toBeCloseTo(Number(savingsAlone), 1);
  expect((await backtest(rows, { SAVINGS: "off" })).endNetWorth).toBe("10");
});

test("each tool in a file is scored and staked alone, and the report explains itself", async () => {
  const rows = generate({ days: 24, perDay: 6 }).flatMap((row, index) => [
    { ...row, forecaster: "sharp", forecast: 0.1 },
    { ...row, forecaster: "<b>blunt</b>", forecast: index % 2 ? 0.9 : undefined },
  ]);
  const { forecasters, report, bets, passedOver, otherwise } = await backtest(rows);
  expect(forecasters).toMatchObject([
    { name: "base-rate", bets },
    { name: "sharp", answer: "Yes", forecasts: 144 },
    { name: "<b>blunt</b>", bets: 0, forecasts: 72 },
  ]);
  expect(passedOver.reduce((sum, it) => sum + it.markets, bets)).toBe(144);
  const behindRivals = otherwise
    .filter(({ delay }) => delay === null)
    .map((it) => Number(it.endNetWorth));
  expect(behindRivals).toEqual(behindRivals.toSorted((a, b) => b - a));
  expect(behindRivals).toHaveLength(4);

  const page = readFileSync(report, "utf8");
  for (const words of [
    "from 2030-01-01 to 2030-01-27?",
    "Left in sDAI",
    "sharp alone",
    "&lt;b&gt;blunt",
  ])
    expect(page).toContain(words);
});

async function backtestOwn(write: (rows) => string) {
  const { folder, run } = createShell({ FUNCTIONS_DIR: "own" });
  const rows = generate({ days: 30, chance: () => 0.5 });
  mkdirSync(join(folder, "own"));
  writeFileSync(join(folder, "own/mine.js"), write(rows));
  return (await run("backtest", "--dataset", save(rows), "--json")).json;
}

test("a forecaster that keeps outcomes for the next replay fails the check, and one that learns does not", async () => {
  onTestFinished(() => void delete globalThis.keptOutcomes);
  const { answer, about, lookAhead } = await backtestOwn(
    () => `let count = 0;
    export const learner = { name: "learner", predict: () => 0.4 + (count++ % 10) / 50 };
    export const keeper = { name: "keeper", predict({ question }, { history }) {
      const kept = (globalThis.keptOutcomes ??= {});
      for (const it of history) kept[it.question] = it.outcome;
      return { yes: 0.9, no: 0.1 }[kept[question]];
    } };`,
  );
  expect([answer, lookAhead]).toEqual(["Unknown: keeper failed the look-ahead check.", ["keeper"]]);
  expect(about).toContain("keeper failed the look-ahead check");
});

test("the answer doubts a forecaster that is never wrong", async () => {
  const { answer } = await backtestOwn((rows) => {
    const answers = Object.fromEntries(rows.map((it) => [it.question, it.outcome]));
    return `const answers = ${JSON.stringify(answers)};
      export default { name: "cheat", predict: ({ question }) => answers[question] === "yes" ? 0.8 : 0.2 };`;
  });
  expect(answer).toMatch(/^Yes, if first to trade and cheat has not seen the answers: /);
});

test("the chosen delay is compared once", async () => {
  const { otherwise } = await backtest(generate(), {}, "--delay", "15s");
  expect(otherwise.filter(({ delay, rivals }) => delay === 15 && !rivals)).toHaveLength(1);
});
