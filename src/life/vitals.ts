import { type Metabolism, measureMetabolism, pulse } from "../economy/metabolism.js";
import { measureYield } from "../economy/savings.js";
import { getThinking } from "../economy/thinking.js";
import type { Stake } from "../markets/positions.js";
import { type Account, cashOf } from "../wallet/account.js";
import { gasPrices, reserveFor } from "../wallet/fees.js";
import type { Totals } from "../wallet/ledger.js";
import type { Life } from "./life.js";

/** The wallet, its positions and the ledger, all as of one block. */
export type Standing = { account: Account; totals: Totals; stakes: Stake[] };

export type Vitals = Metabolism & {
  thinking: bigint;
  debt: bigint;
  reserve: bigint;
  /** What sDAI yields in a year, as a share. */
  yearly: number;
};

/** With `keep`, which needs the lease, the next measurement starts from this one. */
export async function measureVitals(
  { settings, store }: Life,
  { account, totals, stakes }: Standing,
  { keep = false } = {},
): Promise<Vitals> {
  const thinking = await getThinking(store);
  const debt = thinking + totals.bill;
  const reserve = reserveFor(stakes.length, {
    prices: gasPrices(account.head.baseFee, settings),
    limits: settings,
  });
  const metabolism = measureMetabolism(await pulse.get(store), {
    time: account.head.time,
    burnt: totals.gas + thinking,
    model: settings.MODEL,
    spare: cashOf(account) - debt - reserve,
  });
  if (keep) await pulse.set(store, metabolism.pulse);
  return {
    ...metabolism,
    thinking,
    debt,
    reserve,
    yearly: await measureYield(store, { account, keep }),
  };
}
