import { numberToHex, zeroAddress, zeroHash } from "viem";
import { expect, onTestFinished, test } from "vitest";
import { book, NO_MOVEMENT } from "../../../src/ledger/ledger.js";
import { recordWorth } from "../../../src/ledger/netWorth.js";
import { chargeThinking, FORGIVEN } from "../../../src/ledger/thinkingCosts.js";
import { describeVerdict } from "../../../src/operator/reports/describeVerdict.js";
import { keepLastStatus } from "../../../src/operator/reports/lastStatus.js";
import { reportVerdict } from "../../../src/operator/reports/verdict.js";
import { addMarket } from "../../../src/store/catalogue.js";
import { openStore } from "../../../src/store/store.js";
import { ONE } from "../../../src/utils/amounts.js";
import { DAY } from "../../../src/utils/time.js";

type Circumstances = Partial<Record<"thinking" | "forgiven" | "deposit" | "rise", bigint>> & {
  /** A gain or loss that is neither a bet nor a cost. */
  other?: bigint;
  days?: number;
};

/** A bet of 1 xDAI a day at even odds. Each letter is won, lost, or open and at its cost. */
async function judge(record: string, options: Circumstances = {}) {
  const {
    thinking = 0n,
    forgiven = 0n,
    deposit = 20n * ONE,
    rise = 0n,
    other = 0n,
    days,
  } = options;
  const location = ":memory:";
  const store = await openStore({ location, name: "a", network: "paper", address: zeroAddress });
  onTestFinished(store.close);
  const now = (record.length + 2) * DAY;
  const note = (at: number, profit: bigint, rest = {}) => {
    const point = { at, netWorth: deposit + profit, profit, costs: 0n, sdaiRate: ONE };
    return recordWorth(store, { ...point, ...rest, waking: undefined });
  };
  await note(1, 0n);
  let trading = 0n;
  for (const [day, letter] of [...record].entries()) {
    const market = numberToHex(day + 1, { size: 20 });
    const at = (day + 1) * DAY;
    await addMarket(store, {
      ...{ address: market, creator: zeroAddress, collateral: zeroAddress, block: 1, fee: "0" },
      ...{ conditionId: zeroHash, questionId: zeroHash, question: "0x", title: "", flaw: null },
      ...{ arbitrator: zeroAddress, timeout: DAY, createdAt: at, closesAt: at, yesIndex: 0 },
      ...{ yesId: `y${day}`, noId: `n${day}` },
    });
    const blank = { ...NO_MOVEMENT, block: 1, blockHash: zeroHash, nonce: 0, hash: null };
    const trade = { ...blank, account: "trading", market } as const;
    await book(store, { ...trade, at, wxdai: -ONE, yes: 2n * ONE, yesCost: ONE });
    if (letter === "o") continue;
    const wxdai = letter === "w" ? 2n * ONE : 0n;
    await book(store, { ...trade, at: at + 1.5 * DAY, wxdai, yes: -2n * ONE, yesCost: -ONE });
    trading += wxdai - ONE;
    if (days && at === now - days * DAY) await note(at, trading);
  }
  await chargeThinking(store, { source: "model", cost: thinking });
  if (forgiven) await chargeThinking(store, { source: FORGIVEN, cost: -forgiven });
  const debt = thinking - forgiven;
  const profit = trading + other - debt;
  await note(now, profit, { costs: debt, sdaiRate: ONE + rise });
  const none = { withdrawals: 0n, savings: 0n, gas: 0n, unexplained: 0n };
  const books = { ...none, deposits: deposit, trading, income: other, thinking: debt };
  const time = new Date(now * 1000);
  await keepLastStatus(store, { netWorth: deposit + profit, debt, books, time, positions: [] });
  return reportVerdict(store, { days });
}

const GOOD = "wwwwwwwl".repeat(5);

test("a good record earns, and a bad one loses", async () => {
  const verdict = await judge(GOOD);
  expect(verdict).toMatchObject({ answer: "earns", bets: 40, profit: 30n * ONE, daysLeft: 0 });
  expect(verdict?.atWork).toEqual({ most: 2n * ONE, share: 0.1 });
  expect(await judge("lllllllw".repeat(5))).toMatchObject({ answer: "loses" });
});

test("the same bets must also beat their thinking, and the yield that the money gave up", async () => {
  expect(await judge(GOOD, { thinking: 28n * ONE })).toMatchObject({ answer: "too-early" });
  expect(await judge(GOOD, { deposit: 5000n * ONE, rise: ONE / 100n })).toMatchObject({
    answer: "loses",
    savingsAlone: 50n * ONE,
  });
});

test("a loss to the cost of thinking is not told as final while the agent is young", async () => {
  const tell = async (record: string) =>
    describeVerdict(await judge(record, { thinking: 60n * ONE }));
  expect(await tell("w")).toMatch(/^It loses.*may yet turn/s);
  expect(await tell("wl".repeat(25))).toMatch(/^It loses(?!.*may yet turn)/s);
});

test("wins that are final before the losses make a profit in the books, and no verdict", async () => {
  const verdict = await judge("wo".repeat(20));
  expect(verdict).toMatchObject({ answer: "too-early", profit: 20n * ONE, bets: 20, open: 20 });
  expect(await judge("lo".repeat(20))).toMatchObject({ answer: "too-early" });
});

test("a fair record needs longer than a better one", async () => {
  const [fair, better] = [await judge("wwlwl".repeat(3)), await judge("wwl".repeat(5))];
  expect(better?.daysLeft).toBeGreaterThan(10);
  expect(fair?.daysLeft).toBeGreaterThan(2 * (better?.daysLeft ?? 0));
  expect((await judge("wl".repeat(10)))?.daysLeft).toBeUndefined();
});

test.each([
  ["books that show a loss", GOOD, { other: -31n * ONE }],
  ["income beside even bets", "wl".repeat(20), { other: 100n * ONE }],
  ["a lead over savings that luck could explain", GOOD, { deposit: 2800n * ONE, rise: ONE / 100n }],
  ["a fall of sDAI", "wl".repeat(20), { deposit: 5000n * ONE, rise: -ONE / 100n }],
])("it does not earn by %s", async (_, record, options) => {
  expect(await judge(record, options)).toMatchObject({ answer: "too-early" });
});

test("a debt that was written off still counts, in the profit and in what the bets must beat", async () => {
  const verdict = await judge(GOOD, { thinking: 28n * ONE, forgiven: 28n * ONE });
  expect(verdict).toMatchObject({ answer: "too-early", profit: 2n * ONE });
});

test("a period has none of the bets or the profit from before it", async () => {
  const verdict = await judge(`${GOOD}wwl`, { days: 5 });
  expect(verdict).toMatchObject({ answer: "too-early", bets: 3, profit: ONE });
});

test("taking out more than was put in gives savings no negative yield", async () => {
  const verdict = await judge("w", { deposit: -ONE / 2n, rise: ONE / 100n });
  expect(verdict?.savingsAlone).toBe(0n);
});
