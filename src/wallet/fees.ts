import { formatGwei, parseGwei } from "viem";
import type { Settings } from "../settings/load.js";
import { max, min, sum } from "../utils/amounts.js";
import { STEPS, type TransactionStep } from "./steps.js";

/** In wei for each unit of gas. */
export type Fees = { maxFeePerGas: bigint; maxPriorityFeePerGas: bigint };
type FeeLimits = Pick<Settings, "MIN_TIP_GWEI" | "MAX_FEE_GWEI">;

/** How often a payment's fee may double before it is given up. */
export const MAX_BUMPS = 3;
export const CANCEL_GAS = 21_000n;
const GWEI = parseGwei("1");

/** The fee of a first attempt. It starts at the floor: an RPC's suggestion could be anything. */
export function openingFees(baseFee: bigint, limits: FeeLimits): Fees {
  const needed = min(baseFee + limits.MIN_TIP_GWEI, limits.MAX_FEE_GWEI);
  const maxFeePerGas = max(needed, min(needed + baseFee, outbiddable(limits.MAX_FEE_GWEI)));
  return { maxFeePerGas, maxPriorityFeePerGas: min(limits.MIN_TIP_GWEI, maxFeePerGas) };
}

/** The highest fee that a cancellation at `ceiling` replaces. Nodes ask for a tenth more, some an eighth. */
export function outbiddable(ceiling: bigint): bigint {
  return (ceiling * 8n) / 9n;
}

/** A ceiling, in whole gwei, under which a first attempt has all the room that it asks for. */
export function ceilingFor(baseFee: bigint, limits: FeeLimits): bigint {
  return ((2n * baseFee + limits.MIN_TIP_GWEI + GWEI - 1n) / GWEI) * GWEI;
}

/** Why nothing can be signed at this base fee, if nothing can. */
export function findDearGas(baseFee: bigint, limits: FeeLimits): string | undefined {
  if (baseFee <= limits.MAX_FEE_GWEI - limits.MIN_TIP_GWEI) return undefined;
  const price = Number(Number(formatGwei(baseFee)).toPrecision(4));
  return `Gas costs ${price} gwei and the tip, which is over MAX_FEE_GWEI (${formatGwei(limits.MAX_FEE_GWEI)}), so nothing is signed.`;
}

/** Twice the fee, within the ceiling. */
export function doubleFees(fees: Fees, limits: FeeLimits): Fees {
  const maxFeePerGas = min(2n * fees.maxFeePerGas, limits.MAX_FEE_GWEI);
  return {
    maxFeePerGas,
    maxPriorityFeePerGas: min(max(2n * fees.maxPriorityFeePerGas, 1n), maxFeePerGas),
  };
}

/**
 * A little over the most that each has used on the local chain. A trade or a redemption has more to
 * spare, since it searches for a point on a curve, which takes longer in some markets.
 */
const MEASURED_GAS: Partial<Record<TransactionStep["type"], bigint>> = {
  send: 35_000n,
  wrap: 46_000n,
  unwrap: 36_000n,
  save: 180_000n,
  unsave: 150_000n,
  approve: 47_000n,
  approveShares: 47_000n,
  buy: 300_000n,
  sell: 250_000n,
  resolve: 120_000n,
  redeem: 190_000n,
};

/** What a step is taken to use where nothing is mined: on paper, in a backtest, and to size a stake. */
export function typicalGas(step: TransactionStep["type"]): bigint {
  return MEASURED_GAS[step] ?? STEPS[step].gas;
}

/** What gas costs at the moment, for planning a payment and for guarding it. */
export type GasPrices = {
  /** These steps at their `typicalGas` and the opening fee. */
  typical(steps: readonly TransactionStep["type"][]): bigint;
  /** These steps at their gas limits and the opening fee. */
  likely(steps: readonly TransactionStep["type"][]): bigint;
  /** The same after every bump, or after being cancelled at the ceiling if that costs more. */
  worst(steps: readonly TransactionStep["type"][]): bigint;
};

export function gasPrices(baseFee: bigint, limits: FeeLimits): GasPrices {
  const { maxFeePerGas } = openingFees(baseFee, limits);
  const bumped = min(maxFeePerGas << BigInt(MAX_BUMPS), limits.MAX_FEE_GWEI);
  const cancel = CANCEL_GAS * limits.MAX_FEE_GWEI;
  return {
    typical: (steps) => sum(steps.map(typicalGas)) * maxFeePerGas,
    likely: (steps) => sum(steps.map((step) => STEPS[step].gas * maxFeePerGas)),
    worst: (steps) => sum(steps.map((step) => max(STEPS[step].gas * bumped, cancel))),
  };
}

/** The native xDAI to keep: `RESERVE_XDAI`, or the gas to exit every position if that is more. */
export function reserveFor(
  positions: number,
  { prices, limits }: { prices: GasPrices; limits: Pick<Settings, "RESERVE_XDAI"> },
): bigint {
  return max(
    limits.RESERVE_XDAI,
    BigInt(positions) * prices.likely(["resolve", "redeem", "unsave"]),
  );
}
