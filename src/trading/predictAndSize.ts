import type { WalletSnapshot } from "../chain/snapshot.js";
import type { Forecast, Sizing, TrackRecord } from "../context.js";
import { RefusalError, TardigradeError } from "../errors.js";
import {
  getForecasts,
  listForecasters,
  recordForecast,
  type StoredForecast,
  toTrackRecord,
} from "../forecasting/forecasts.js";
import type { MarketClient } from "../markets/client.js";
import { priceOf } from "../markets/pool.js";
import { findMarket, type LiveMarket, readMarket } from "../markets/venue.js";
import { assertCanBuy } from "../markets/vet.js";
import type { Runtime } from "../runtime.js";
import type { Store } from "../store/store.js";
import { min } from "../utils/amounts.js";
import { gatherFacts } from "../wallet/guard/facts.js";
import { readOwnSnapshot } from "../wallet/ownSnapshot.js";
import { isStopped } from "../wallet/stops.js";
import { askForecaster, createCostCheck } from "./askForecaster.js";
import { combine } from "./belief.js";
import { earnStake, roundDown, suggestStake } from "./earnedStake.js";
import { type Asker, getOpinions, getSizingInputs } from "./opinions.js";
import { hasPaidForecaster, openPanel, ownRecord, type PanelSources } from "./panel.js";
import { exploreAllowance, hardLimit, sizeStake } from "./stakes.js";

type SizingRequest = Omit<Asker, "panel"> & {
  marketClient: MarketClient;
  extensions: PanelSources;
  market: string;
};
type Look = Asker & { market: LiveMarket; snapshot: WalletSnapshot };

/** The paid forecasters' forecasts for a market: those on record, and new ones that can pay their way. */
export async function predict(
  runtime: Runtime,
  request: SizingRequest & { signal: AbortSignal },
): Promise<Forecast> {
  if (!(await hasPaidForecaster(runtime.settings, request.extensions)))
    throw new TardigradeError(
      "There is no model to forecast with. The operator can set OPENAI_API_KEY or OPENAI_BASE_URL.",
    );
  const look = await lookAt(runtime, request);
  const { market, panel } = look;
  const paid = panel.members.filter(({ isFree }) => !isFree);
  const forecasts = await getForecasts(runtime.store, {
    forecasters: paid.map(({ name }) => name),
    markets: [market.address],
  });
  const failures: unknown[] = [];
  for (const member of paid.filter(({ name }) => !forecasts.some((it) => it.forecaster === name))) {
    try {
      const reason = (await createCostCheck(runtime, { ...look, member }))(market);
      if (reason)
        throw new RefusalError(
          `${market.handle} is not forecast: ${reason}. Pick another market, or stop.`,
        );
      const forecast = await askForecaster(runtime, { ...look, member, signal: request.signal });
      if (forecast) forecasts.push(forecast);
    } catch (error) {
      failures.push(error);
    }
  }
  const [forecast] = forecasts;
  if (!forecast) throw failures[0];
  const { baseRate, reasoning, evidence } = forecast;
  return {
    ...(await size(runtime, { ...look, forecast })),
    baseRate: baseRate ?? undefined,
    reasoning: reasoning ?? undefined,
    evidence: JSON.parse(evidence),
  };
}

/** Sizes a bet on a market's forecasts. A `probability` is first put on the caller's own record. */
export async function sizeBet(
  runtime: Runtime,
  { probability, ...request }: SizingRequest & { probability?: number | undefined },
): Promise<Sizing> {
  const { caller } = request;
  if (probability !== undefined && !(probability >= 0 && probability <= 1))
    throw new TardigradeError("A probability is from 0 to 1.");
  const look = await lookAt(runtime, request);
  const { market, panel } = look;
  if (probability !== undefined) {
    const own = { probability, market, forecaster: ownRecord(caller), waking: caller.waking };
    const forecast = await recordForecast(runtime.store, own);
    return size(runtime, { ...look, probability, forecast });
  }
  const forecasters = [...panel.members.map(({ name }) => name), ownRecord(caller)];
  const [first] = await getForecasts(runtime.store, { forecasters, markets: [market.address] });
  const opinions = await getOpinions(runtime.store, { ...look, markets: [market] });
  const belief = combine(opinions, { price: priceOf(market.pool, "yes") });
  const forecast = belief?.lead.forecast ?? first;
  if (!forecast)
    throw new TardigradeError(
      `There is no forecast for ${market.handle}. Give a probability, or call PredictProbabilityForQuestion first.`,
    );
  return size(runtime, { ...look, forecast });
}

export async function getTrackRecords(
  store: Store,
  { caller, panel }: Omit<Asker, "meter">,
): Promise<TrackRecord[]> {
  // The operator wants to see every record, and a brain only those that earn it anything.
  const others = caller.role === "operator" ? await listForecasters(store) : [];
  const records: TrackRecord[] = [];
  for (const name of new Set([...others, ...panel.getStakers(caller)]))
    records.push(toTrackRecord(name, await panel.getRecord(name)));
  return records.filter(({ resolved, pending }) => resolved + pending > 0);
}

async function lookAt(
  runtime: Runtime,
  { marketClient, extensions, market: name, caller, meter }: SizingRequest,
): Promise<Look> {
  const [found, head] = await Promise.all([
    findMarket(marketClient, name),
    marketClient.rpc.getHead(),
  ]);
  const [market, snapshot] = await Promise.all([
    readMarket(marketClient, { market: found, block: head.number }),
    readOwnSnapshot(marketClient, head),
  ]);
  // A forecast made once the answer may be known would earn trust for nothing.
  assertCanBuy(market, runtime.settings);
  const panel = await openPanel(runtime, { extensions, now: head.time });
  return { market, snapshot, panel, caller, meter };
}

async function size(
  runtime: Runtime,
  options: Look & { forecast: StoredForecast; probability?: number | undefined },
): Promise<Sizing> {
  const { store, settings } = runtime;
  const { market, snapshot, caller, panel, forecast, probability = forecast.probability } = options;
  const opinions = await getOpinions(store, { markets: [market], caller, panel });
  const facts = await gatherFacts(store, { market: market.address, caller, snapshot });
  const inputs = await getSizingInputs(runtime, { market, facts });
  const earned = earnStake(inputs, opinions);
  const price = priceOf(market.pool, "yes");
  const outcome = probability > price ? "yes" : "no";
  const most = (await isStopped(store)) ? 0n : hardLimit(inputs, outcome);
  const best = earned?.outcome === outcome ? earned : undefined;
  const stake = best ? min(most, suggestStake(inputs, best)) : 0n;
  const explore = await exploreAllowance(store, { facts, settings });
  const chance = outcome === "yes" ? probability : 1 - probability;
  return {
    market: { address: market.address, handle: market.handle, question: market.title },
    probability,
    price,
    outcome,
    stake,
    recorded: forecast.probability,
    trust: best?.lead.weight ?? 0,
    edge: best ? Math.max(0, best.probability / priceOf(market.pool, outcome) - 1) : 0,
    kelly: roundDown(sizeStake(inputs, { outcome, most, probability: chance })),
    explore: roundDown(min(explore, most - stake)),
  };
}
