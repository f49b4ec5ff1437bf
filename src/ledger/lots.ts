import type { Address, Hash } from "viem";
import type { Outcome } from "../context.js";
import { max, min, sum } from "../utils/amounts.js";
import { DAY } from "../utils/time.js";
import { amountOf, type Entry } from "./ledger.js";
import { DUST } from "./positions.js";
import { inferResult } from "./trades.js";

/** What happened to a lot at one time, in wei. */
type LotEvent = {
  at: number;
  hash: Hash | null;
  /** The change in what the shares held have cost. */
  stake: bigint;
  /** What the shares that were sold, redeemed or written off had cost, and what they brought. */
  cost: bigint;
  proceeds: bigint;
  gas: bigint;
};

/** A tax lot: one side of a bet, from its first shares until it has none. */
export type Lot = {
  market: Address;
  outcome: Outcome;
  shares: bigint;
  events: LotEvent[];
  openedAt: number;
  closedAt?: number;
  /** Its last shares left without a trade. */
  isRemoved?: boolean;
};

/** Gas that served no one bet, and what a Function paid to or got from a contract. */
export type Overhead = { at: number; hash: Hash | null; gas: bigint; traded: bigint };

const SIDES = ["yes", "no"] as const;
const NOTHING = { stake: 0n, cost: 0n, proceeds: 0n, gas: 0n };

/** Shares out the ledger's trading and gas, all of it, from its entries in order. */
export function toLots(entries: readonly Entry[]): { lots: Lot[]; overheads: Overhead[] } {
  const lots: Lot[] = [];
  const overheads: Overhead[] = [];
  const open = new Map<string, Lot>();
  /** Gas that led up to a market's next trade: wrapping, approving, resolving, or a revert. */
  const leadUps = new Map<Address, Overhead[]>();

  for (const entry of entries) {
    const { market, at, hash, gas } = entry;
    const isTrade = entry.account === "trading";
    // A holding shows only the gain or loss of its round trip.
    const traded = isTrade ? amountOf(entry) + entry.tokenCost : 0n;
    const sides = SIDES.filter(
      (side) =>
        entry[`${side}Cost`] !== 0n ||
        entry[side] > DUST ||
        (entry[side] !== 0n && open.has(`${market} ${side}`)),
    );
    if (!market || sides.length === 0) {
      if (market && traded === 0n)
        leadUps.set(market, [...(leadUps.get(market) ?? []), { at, hash, gas, traded }]);
      else overheads.push({ at, hash, gas, traded });
      continue;
    }

    const weights = weigh(entry, sides);
    const leadUp = leadUps.get(market) ?? [];
    leadUps.delete(market);
    overheads.push(...leadUp.filter((it) => it.at < at - DAY));
    const paidAhead = leadUp.filter((it) => it.at >= at - DAY);

    for (const [index, outcome] of sides.entries()) {
      const key = `${market} ${outcome}`;
      const lot = open.get(key) ?? { market, outcome, shares: 0n, events: [], openedAt: at };
      if (!open.has(key)) lots.push(lot);
      open.set(key, lot);
      const share = (amount: bigint) => divide(amount, weights)[index] ?? 0n;
      for (const { at, hash, gas } of paidAhead)
        lot.events.push({ ...NOTHING, at, hash, gas: share(gas) });
      const stake = entry[`${outcome}Cost`];
      const cost = isTrade ? -min(stake, 0n) : 0n;
      const proceeds = isTrade ? share(traded) + max(stake, 0n) : 0n;
      lot.events.push({ at, hash, stake, cost, proceeds, gas: share(gas) });
      lot.shares += entry[outcome];
      if (lot.shares > DUST) continue;
      Object.assign(lot, { closedAt: at, isRemoved: !isTrade });
      open.delete(key);
    }
  }
  return { lots, overheads: [...overheads, ...[...leadUps.values()].flat()] };
}

/** Each side's part in an entry. When both are redeemed at once, a winner has brought it all. */
function weigh(entry: Entry, sides: readonly Outcome[]): bigint[] {
  // A pool hands its two sides out at the same cost.
  if (entry.token) return sides.map(() => 1n);
  const result = inferResult(entry);
  const isWon = result !== "invalid" && entry[result] < 0n && sides.includes(result);
  return sides.map((side) =>
    isWon ? BigInt(side === result) : max(entry[side], -entry[side], 1n),
  );
}

/** In proportion to one weight or two, and with no wei lost. */
function divide(amount: bigint, weights: readonly bigint[]): [bigint, bigint] {
  const first = (amount * (weights[0] ?? 0n)) / sum(weights);
  return [first, amount - first];
}
