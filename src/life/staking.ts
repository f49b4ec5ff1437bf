import type { Address } from "viem";
import { max, min } from "../amounts.js";
import type { Outcome } from "../context.js";
import { getForecasts, getTrust, type StoredForecast } from "../economy/forecasts.js";
import { getBurn } from "../economy/metabolism.js";
import { type Belief, believe, hardLimit, sizeStake, type Table } from "../economy/stakes.js";
import { getThinking } from "../economy/thinking.js";
import type { LiveMarket } from "../markets/readMarkets.js";
import type { Account } from "../wallet/account.js";
import type { Facts } from "../wallet/guard.js";
import { findPosition } from "../wallet/ledger.js";
import { gatherFacts } from "../wallet/pay.js";
import type { Life } from "./life.js";
import type { Thinker } from "./meter.js";
import { forecasterName } from "./models.js";

/** A forecast on record, with what its forecaster's record makes of it. */
export type Opinion = Belief & { forecast: StoredForecast; weight: number };

/** The records that can earn a stake: the forecaster's, and the thinker's own. */
export function recordsOf(life: Life, thinker: Thinker): string[] {
  return [forecasterName(life), ownRecord(thinker)].filter((name) => name !== undefined);
}

export function ownRecord({ name }: Thinker): string {
  return `${name} (own)`;
}

export async function getOpinions(
  life: Life,
  { markets, thinker }: { markets: readonly LiveMarket[]; thinker: Thinker },
): Promise<Map<Address, Opinion[]>> {
  const byAddress = new Map(markets.map((market) => [market.address, market]));
  const forecasts = await getForecasts(life.store, {
    forecasters: recordsOf(life, thinker),
    markets: [...byAddress.keys()],
  });
  const weights = new Map<string, number>();
  const opinions = new Map<Address, Opinion[]>();
  for (const forecast of forecasts) {
    const weight =
      weights.get(forecast.forecaster) ?? (await getTrust(life.store, forecast.forecaster)).weight;
    weights.set(forecast.forecaster, weight);
    const belief = believe(byAddress.get(forecast.market) as LiveMarket, { forecast, weight });
    opinions.set(forecast.market, [
      ...(opinions.get(forecast.market) ?? []),
      { ...belief, forecast, weight },
    ]);
  }
  return opinions;
}

export async function setTable(
  { store, settings }: Life,
  { market, account, facts: known }: { market: LiveMarket; account: Account; facts?: Facts },
): Promise<Table> {
  const facts =
    known ??
    (await gatherFacts(
      { store, getThinking: () => getThinking(store) },
      { market: market.address, payer: "brain", account },
    ));
  const row = await findPosition(store, market.address);
  const sold = (outcome: Outcome) =>
    row ? BigInt(row[`${outcome}Staked`]) - BigInt(row[`${outcome}Cost`]) : 0n;
  return {
    market,
    facts,
    settings,
    burn: await getBurn(store),
    sold: { yes: sold("yes"), no: sold("no") },
  };
}

/** A stake is earned once: selling it does not earn it again. */
function earnedBy(table: Table, opinion: Opinion): bigint {
  return opinion.weight > 0 ? max(0n, sizeStake(table, opinion) - table.sold[opinion.outcome]) : 0n;
}

/** The most that any of these opinions has earned on `outcome`, before the hard limits. */
export function earnedOn(
  table: Table,
  { opinions, outcome }: { opinions: readonly Opinion[]; outcome: Outcome },
): bigint {
  const agreeing = opinions.filter((opinion) => opinion.outcome === outcome);
  return max(0n, ...agreeing.map((opinion) => earnedBy(table, opinion)));
}

/** The stake to suggest for an opinion: inside every limit, and round. */
export function suggestStake(table: Table, opinion: Opinion): bigint {
  const earned = earnedBy(table, opinion);
  // A little under what is earned, so that it is still earned when the guard looks.
  return earned > 0n
    ? roundDown(
        sizeStake(table, {
          ...opinion,
          most: min(earned - earned / 50n, hardLimit(table, opinion.outcome)),
        }),
      )
    : 0n;
}

/** To the four decimals that a model is shown. */
export function roundDown(wei: bigint): bigint {
  return wei - (wei % 10n ** 14n);
}
