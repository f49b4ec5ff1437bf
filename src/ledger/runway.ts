import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { max, ratio, scale } from "../utils/amounts.js";
import { DAY } from "../utils/time.js";

export type Tier = "thriving" | "frugal" | "hibernating";

/** A runway under this many days brings each tier on. */
const FRUGAL_DAYS = 30;
export const HIBERNATING_DAYS = 3;
/** Burn is an average that forgets at this pace. */
const MEMORY_DAYS = 7;

/** In wei a day. An average that has faded to this says nothing more. */
const NO_BURN = 10n ** 10n;

/** The burn as last measured. */
type BurnSample = {
  at: number;
  /** What gas and thinking had cost by then, ever. */
  burnt: bigint;
  /** The recent cost and the days that it took, both faded alike. */
  cost: bigint;
  days: number;
  /** All the income by then, and the recent part of it, faded as the cost is. Default: 0. */
  income?: bigint;
  recentIncome?: bigint;
  /** The model that it was measured with. Another starts afresh. */
  model: string;
  /** The cost of a request that was last refused for want of cash. */
  unaffordable: bigint;
  tier: Tier;
};

export type Runway = {
  tier: Tier;
  /** Gas and thinking, in wei a day. */
  burn: bigint;
  /** How long the spare cash lasts. `undefined` while there is no burn, or income covers it. */
  runwayDays: number | undefined;
  /** What would end hibernation. */
  shortfall: bigint;
  burnSample: BurnSample;
};

export const burnSample = defineState<BurnSample>("burnSample");

type Now = {
  time: number;
  burnt: bigint;
  income?: bigint;
  model: string;
  /** Cash, less debt and the reserve. */
  spare: bigint;
};

/**
 * Time asleep does not count. If it did, the burn would fade while hibernating, and the agent would
 * wake by itself to spend what it has left.
 */
export function measureRunway(
  last: BurnSample | undefined,
  { time, burnt, income = 0n, model, spare }: Now,
): Runway {
  const kept = last?.model === model ? last : undefined;
  let { cost = 0n, days = 0, unaffordable = 0n, recentIncome = 0n } = kept ?? {};
  if (kept && kept.tier !== "hibernating") {
    const fade = Math.exp(-Math.max(0, time - kept.at) / DAY / MEMORY_DAYS);
    cost = scale(cost + max(0n, burnt - kept.burnt), fade);
    recentIncome = scale(recentIncome + income - (kept.income ?? 0n), fade);
    days = days * fade + MEMORY_DAYS * (1 - fade);
  }
  // One waking is no pace, so the first day counts as a whole one.
  const burn = scale(cost, 1 / Math.max(days, 1));
  const net = burn - scale(max(0n, recentIncome), 1 / Math.max(days, 1));
  const runwayDays = spare <= 0n ? 0 : net > NO_BURN ? ratio(spare, net) : undefined;
  // Income may stop any day, so it does not put hibernation off.
  const shortfall = max(0n, max(burn * BigInt(HIBERNATING_DAYS), unaffordable, 1n) - spare);
  const tier =
    shortfall > 0n ? "hibernating" : (runwayDays ?? Infinity) < FRUGAL_DAYS ? "frugal" : "thriving";
  if (shortfall === 0n) unaffordable = 0n;
  const sample = { at: time, burnt, cost, days, income, recentIncome, model, unaffordable };
  return { tier, burn, runwayDays, shortfall, burnSample: { ...sample, tier } };
}

/** The burn as last measured, in wei a day. */
export async function getBurn(store: Store): Promise<bigint> {
  const last = await burnSample.get(store);
  return last ? scale(last.cost, 1 / Math.max(last.days, 1)) : 0n;
}
