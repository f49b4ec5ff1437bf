import type { Address } from "viem";
import { worth } from "../chain/snapshot.js";
import { RefusalError } from "../errors.js";
import { getForecasts } from "../forecasting/forecasts.js";
import { getHolding } from "../ledger/positions.js";
import type { MarketClient } from "../markets/client.js";
import { indexOf, readMarket } from "../markets/venue.js";
import { checkDrawdown } from "../operator/alerts/alerts.js";
import type { Runtime } from "../runtime.js";
import { getMarket } from "../store/catalogue.js";
import { showXdai } from "../utils/amounts.js";
import type { Facts } from "../wallet/guard/facts.js";
import type { StakePolicy } from "../wallet/guard/guard.js";
import { isScript } from "../wallet/payment.js";
import { stakeOf } from "../wallet/steps.js";
import { describeStop } from "../wallet/stops.js";
import { earnStake } from "./earnedStake.js";
import { getOpinions, getSizingInputs } from "./opinions.js";
import { openPanel, type Panel, type PanelSources } from "./panel.js";
import { measureSaleLoss } from "./saleLoss.js";
import { exploreAllowance } from "./stakes.js";

/**
 * What the books and the record allow: nothing after a drawdown, and for a brain what is earned,
 * plus what is left for exploring.
 */
export function createStakePolicy(
  runtime: Runtime,
  { marketClient, extensions }: { marketClient: MarketClient; extensions: PanelSources },
): StakePolicy {
  const { settings, store } = runtime;
  return {
    async assess(payment, facts) {
      const { snapshot, caller } = facts;
      const sale = payment.steps.find((step) => step.type === "sell");
      if (sale && isScript(caller)) return { caps: [], earned: -(await chargeSale(sale, facts)) };
      const stake = stakeOf(payment.steps, snapshot.sdaiRate);
      if (stake === 0n || payment.purpose === "bill" || caller.role === "withdrawal")
        return { caps: [], earned: 0n };
      if (payment.purpose !== "send" && (await checkDrawdown(runtime, snapshot)))
        throw new RefusalError(describeStop("drawdown"));
      // What goes home to the operator is not at risk, but code must not be able to empty the wallet.
      const goesHome = payment.steps.every(
        (step) => step.type === "send" && step.to === settings.OPERATOR_ADDRESS,
      );
      if (goesHome && !isScript(caller)) return { caps: [], earned: stake };
      // A claim has a cap of its own, and none for a day: code could lose one after another.
      if (payment.purpose === "lock" && isScript(caller))
        throw new RefusalError("Code and timers cannot lock a claim. Do that yourself.");
      if (caller.role !== "brain" || payment.purpose === "lock") return { caps: [], earned: 0n };

      const buy = payment.steps.find((step) => step.type === "buy");
      const { earned = 0n, lapsed } = buy ? await getEarned(buy, facts) : {};
      const explore = await exploreAllowance(store, { facts, settings });
      const why = lapsed ? `, since the view of ${lapsed} has lapsed after an hour` : "";
      const record = buy ? `your record has earned here (${showXdai(earned)}${why}) plus ` : "";
      const limit = `is more than ${record}what is left today of EXPLORE_SHARE (${showXdai(explore)})`;
      return { caps: [{ limit, most: earned + explore }], earned };
    },
  };

  /** `lapsed` names a trusted forecaster whose view no longer counts. */
  async function getEarned(
    buy: { market: Address; index: number },
    facts: Facts,
  ): Promise<{ earned?: bigint; lapsed?: string | undefined }> {
    const { market, panel } = await lookAt(buy.market, facts);
    const opinions = await getOpinions(store, { markets: [market], caller: facts.caller, panel });
    const belief = earnStake(await getSizingInputs(runtime, { market, facts }), opinions);
    if (belief && indexOf(market, belief.outcome) === buy.index) return { earned: belief.stake };
    const lapsed = (await listViews(panel, buy.market, facts)).find(
      ({ forecast }) => !opinions.some((it) => it.forecast.id === forecast.id),
    );
    return { lapsed: lapsed?.forecast.forecaster };
  }

  /** Gives what the sale loses. Throws if that is more than is left for exploring. */
  async function chargeSale(
    sale: { market: Address; index: number; amount: bigint; maxShares: bigint },
    facts: Facts,
  ): Promise<bigint> {
    const { market, panel } = await lookAt(sale.market, facts);
    const outcome = indexOf(market, "yes") === sale.index ? "yes" : "no";
    const holding = await getHolding(store, sale.market);
    const loss = measureSaleLoss(
      { outcome, shares: sale.maxShares, returned: worth(sale.amount, market.rate) },
      { market, holding, views: await listViews(panel, sale.market, facts) },
    );
    const left = await exploreAllowance(store, { facts, settings });
    if (loss <= left) return loss;
    throw new RefusalError(
      `This sale would bring ${showXdai(loss)} xDAI less than the shares are worth to you. Code and timers may lose only what is left today of EXPLORE_SHARE (${showXdai(left)}). Sell fewer, or sell them yourself.`,
    );
  }

  async function lookAt(address: Address, { snapshot }: Facts) {
    const market = await readMarket(marketClient, {
      market: await getMarket(store, address),
      block: snapshot.head.number,
    });
    return { market, panel: await openPanel(runtime, { extensions, now: market.now }) };
  }

  /** The forecasts of a market whose forecasters have earned trust. */
  async function listViews(panel: Panel, market: Address, { caller }: Facts) {
    const forecasters = panel.getStakers(caller);
    const views = [];
    for (const forecast of await getForecasts(store, { forecasters, markets: [market] }))
      views.push({ forecast, weight: (await panel.getTrust(forecast.forecaster)).weight });
    return views.filter(({ weight }) => weight > 0);
  }
}
