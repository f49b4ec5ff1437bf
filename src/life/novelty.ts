import { isDrawnDown } from "../economy/drawdown.js";
import type { Tier } from "../economy/metabolism.js";
import { selectMarkets } from "../markets/catalogue.js";
import type { Omen } from "../markets/omen.js";
import { priceOf } from "../markets/pool.js";
import { getSettledBets } from "../markets/positions.js";
import { readMarkets } from "../markets/readMarkets.js";
import { whyNotBuy, whyNotSell } from "../markets/vet.js";
import { getOpenGoal } from "../memory/goals.js";
import { getPrompt } from "../memory/prompt.js";
import { defineState } from "../store/state.js";
import type { Standing } from "./vitals.js";

/** A held market's price must move this far to be news. */
const PRICE_MOVE = 0.1;

/** The world as a brain last saw it. */
type Seen = {
  block: number;
  time: number;
  deposits: bigint;
  promptVersion: number;
  isDrawnDown: boolean;
  prices: Record<string, number>;
};

const seen = defineState<Seen>("seen");

/** The chain time of the last waking in which a brain thought. */
export async function lastThoughtAt({ store }: Pick<Omen, "store">): Promise<number> {
  return (await seen.get(store))?.time ?? 0;
}

/** `since` is the standing that the brain was briefed on, and `until` the one that it left. */
export async function markSeen(
  { store }: Pick<Omen, "store">,
  { since, until }: { since: Standing; until: Standing },
): Promise<void> {
  await seen.set(store, {
    block: since.account.head.number,
    time: since.account.head.time,
    deposits: since.totals.deposit,
    promptVersion: (await getPrompt(store)).version,
    isDrawnDown: await isDrawnDown(store),
    prices: pricesOf(until),
  });
}

/** Whether anything has happened, since a brain last thought, that is worth paying a model for. */
export async function isWorthThinking(
  omen: Omen,
  { standing, tier }: { standing: Standing; tier: Tier },
): Promise<boolean> {
  const { store, rules } = omen;
  const { head } = standing.account;
  const last = await seen.get(store);
  if (tier === "hibernating") return false;
  if (
    !last ||
    standing.totals.deposit > last.deposits ||
    (await getPrompt(store)).version !== last.promptVersion
  )
    return true;
  if (((await getOpenGoal(store))?.dueAt ?? Infinity) <= head.time) return true;
  const prices = Object.entries(pricesOf(standing));
  if (
    prices.some(([market, price]) => Math.abs(price - (last.prices[market] ?? price)) >= PRICE_MOVE)
  )
    return true;
  if ((await getSettledBets(store, { since: last.time + 1 })).length > 0) return true;
  if (await isDrawnDown(store)) return false;
  if (last.isDrawnDown) return true;

  const markets = await selectMarkets(store)
    .where("closesAt", ">", head.time)
    .where("block", ">", last.block)
    .where("flaw", "is", null)
    .execute();
  return (await readMarkets(omen, { markets, block: head.number })).some(
    (market) => !whyNotBuy(market, rules),
  );
}

function pricesOf({ stakes }: Standing): Record<string, number> {
  const sellable = stakes.filter(({ market }) => !whyNotSell(market));
  return Object.fromEntries(
    sellable.map(({ market }) => [market.address, priceOf(market.pool, "yes")]),
  );
}
