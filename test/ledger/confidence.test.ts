import { expect, it } from "vitest";
import { boundReturn, growthNeeded, toBettingDays } from "../../src/ledger/confidence.js";
import { DAY } from "../../src/utils/time.js";
import { testReturn } from "./testReturn.js";

/** A bet a day at even odds, of the stakes given. A negative one is lost. */
function toDays(stakes: number[], { open = [] as number[] } = {}) {
  return toBettingDays(
    stakes.map((signed, day) => {
      const [stake, isOpen] = [BigInt(Math.abs(signed)), open.includes(day)];
      const returned = signed > 0 && !isOpen ? 2n * stake : 0n;
      return { at: day * DAY, stake, most: 2n * stake, returned, isOpen };
    }),
  );
}

it("takes a day's bets as one, however many they are", () => {
  const won = { at: 0, stake: 1n, most: 2n, returned: 2n, isOpen: false };
  expect(testReturn(toBettingDays(Array(500).fill(won)), 0)).toBeUndefined();
  expect(testReturn(toDays(Array(8).fill(1)), 0)).toBe("above");
});

it("does not let small good days outvote large bad ones", () => {
  const week = [-60, 10, 10, 10, 10, 10, 10];
  expect(testReturn(toDays(Array(20).fill(week).flat()), 0)).toBeUndefined();
});

it("takes back what an early run showed, once later days undo it", () => {
  expect(testReturn(toDays([...Array(8).fill(1), -1, -1, -1, -1]), 0)).toBeUndefined();
});

it("counts a bet that stays open as lost, and is not held up by it", () => {
  expect(testReturn(toDays(Array(8).fill(1), { open: [1] }), 0)).toBeUndefined();
  expect(testReturn(toDays(Array(16).fill(1), { open: [1, 13, 14, 15] }), 0)).toBe("above");
});

it("gives an interval that narrows, and that agrees with the test", () => {
  const days = (weeks: number) => toDays(Array(weeks).fill([1, 1, -1, 1, -1]).flat());
  const [[shortLow, shortHigh], [low, high]] = [boundReturn(days(4)), boundReturn(days(200))];
  expect([shortLow, 0, low, 0.2, high, shortHigh]).toSatisfy((all: number[]) =>
    all.every((it, n) => it > (all[n - 1] ?? -1)),
  );
  const answers = [low - 0.001, low + 0.001, high + 0.001].map((it) => testReturn(days(200), it));
  expect(answers).toEqual(["above", undefined, "below"]);

  const weeks = Math.ceil(4 * (growthNeeded(days(4), 0) ?? 0));
  expect(testReturn(days(weeks), 0)).toBe("above");
  expect(testReturn(days(Math.floor(0.9 * weeks)), 0)).toBeUndefined();
  expect(growthNeeded(days(4), 0.2)).toBeUndefined();
});
