import { min, showXdai } from "../amounts.js";
import type { Forecast, Sizing, TrackRecord } from "../context.js";
import { isDrawnDown } from "../economy/drawdown.js";
import type { Forecaster } from "../economy/forecaster.js";
import {
  getForecasts,
  getTrackRecord,
  getTrust,
  recordForecast,
  type StoredForecast,
} from "../economy/forecasts.js";
import { bestCase, exploreAllowance, hardLimit, sizeStake } from "../economy/stakes.js";
import { askingRate, type Trust } from "../economy/trust.js";
import { RefusalError, TardigradeError } from "../errors.js";
import { findMarket } from "../markets/findMarket.js";
import type { Omen } from "../markets/omen.js";
import { priceOf } from "../markets/pool.js";
import { type LiveMarket, readMarket } from "../markets/readMarkets.js";
import { assertCanBuy } from "../markets/vet.js";
import { seededRandom } from "../random.js";
import { type Account, readAccount } from "../wallet/account.js";
import type { Life } from "./life.js";
import type { Thinker } from "./meter.js";
import { getForecaster } from "./models.js";
import { getOpinions, ownRecord, recordsOf, roundDown, setTable, suggestStake } from "./staking.js";

type Request = { omen: Omen; thinker: Thinker; market: string };
type Look = { market: LiveMarket; account: Account };

/** The forecaster's forecast for a market: the one on record, or a new one if it can pay its way. */
export async function predict(
  life: Life,
  request: Request & { signal: AbortSignal },
): Promise<Forecast> {
  const { store, scrub } = life;
  const { thinker, signal } = request;
  const forecaster = getForecaster(life, thinker);
  if (!forecaster)
    throw new TardigradeError(
      "There is no model to forecast with. The operator can set OPENAI_API_KEY or OPENAI_BASE_URL.",
    );
  const look = await lookAt(life, request);
  const { market } = look;

  let [forecast] = await getForecasts(store, {
    forecasters: [forecaster.name],
    markets: [market.address],
  });
  if (!forecast) {
    const isOperator = thinker.waking === undefined;
    const reason = whyDecline(life, {
      market,
      forecaster,
      cost: await forecaster.estimateCost(),
      trust: isOperator ? undefined : await getTrust(store, forecaster.name),
    });
    if (reason)
      throw new RefusalError(
        `${market.handle} is not forecast: ${reason}. Pick another market, or stop.`,
      );
    const question = {
      market: market.address,
      question: market.title,
      closesAt: new Date(market.closesAt * 1000),
      now: new Date(market.now * 1000),
    };
    const { reasoning, evidence, ...prediction } = await forecaster.predict(question, { signal });
    forecast = await recordForecast(store, {
      ...prediction,
      reasoning: reasoning && scrub(reasoning),
      evidence: JSON.parse(scrub(JSON.stringify(evidence))),
      market,
      forecaster: forecaster.name,
      waking: thinker.waking,
    });
  }
  const { baseRate, reasoning, evidence } = forecast;
  return {
    ...(await size(life, { ...look, thinker, forecast })),
    baseRate: baseRate ?? undefined,
    reasoning: reasoning ?? undefined,
    evidence: JSON.parse(evidence),
  };
}

/** Why a forecast would not pay for itself. Without `trust`, the forecaster's record is not held against it. */
export function whyDecline(
  { settings }: Life,
  {
    market,
    forecaster,
    cost,
    trust,
  }: { market: LiveMarket; forecaster: Forecaster; cost: bigint; trust: Trust | undefined },
): string | undefined {
  if (forecaster.covers?.(market.address) === false)
    return "the forecaster has nothing to say on it";
  if (cost === 0n) return undefined;
  // By address, so that asking again gives the same answer.
  if (trust && seededRandom("ask", market.address)() >= askingRate(trust)) {
    return `this forecaster has not beaten the market, so it is asked about only ${Math.round(100 * askingRate(trust))}% of markets`;
  }
  const most = bestCase(market, settings);
  return most < cost
    ? `its pool could pay at most ${showXdai(most)} xDAI, and a forecast costs about ${showXdai(cost)}`
    : undefined;
}

/** Sizes a bet on a market's forecast. A `probability` is first put on the thinker's own record. */
export async function sizeBet(
  life: Life,
  { probability, ...request }: Request & { probability?: number | undefined },
): Promise<Sizing> {
  const { thinker } = request;
  if (probability !== undefined && !(probability >= 0 && probability <= 1))
    throw new TardigradeError("A probability is from 0 to 1.");
  const look = await lookAt(life, request);
  const { market } = look;
  const forecast =
    probability === undefined
      ? (
          await getForecasts(life.store, {
            forecasters: recordsOf(life, thinker),
            markets: [market.address],
          })
        )[0]
      : await recordForecast(life.store, {
          probability,
          market,
          evidence: [],
          cost: 0n,
          forecaster: ownRecord(thinker),
          waking: thinker.waking,
        });
  if (!forecast)
    throw new TardigradeError(
      `There is no forecast for ${market.handle}. Give a probability, or call PredictProbabilityForQuestion first.`,
    );
  return size(life, { ...look, thinker, forecast, probability });
}

export async function getTrackRecords(life: Life, thinker: Thinker): Promise<TrackRecord[]> {
  const { db, agent } = life.store;
  // The operator wants to see every record, and a brain only those that earn it anything.
  const names =
    thinker.waking === undefined
      ? (
          await db
            .selectFrom("forecasts")
            .select("forecaster")
            .distinct()
            .where("agent", "=", agent)
            .orderBy("forecaster")
            .execute()
        ).map((row) => row.forecaster)
      : recordsOf(life, thinker);
  const records = await Promise.all(names.map((name) => getTrackRecord(life.store, name)));
  return records.filter(({ resolved, pending }) => resolved + pending > 0);
}

async function lookAt({ store, settings }: Life, { omen, market: name }: Request): Promise<Look> {
  const [found, head] = await Promise.all([findMarket(omen, name), omen.rpc.getHead()]);
  const [market, account] = await Promise.all([
    readMarket(omen, { market: found, block: head.number }),
    readAccount(omen.rpc, { address: store.address, head }),
  ]);
  // A forecast made once the answer may be known would earn trust for nothing.
  assertCanBuy(market, settings);
  return { market, account };
}

async function size(
  life: Life,
  options: Look & { thinker: Thinker; forecast: StoredForecast; probability?: number | undefined },
): Promise<Sizing> {
  const { market, thinker, forecast, probability = forecast.probability } = options;
  const table = await setTable(life, options);
  const price = priceOf(market.pool, "yes");
  const outcome = probability > price ? "yes" : "no";
  const most = (await isDrawnDown(life.store)) ? 0n : hardLimit(table, outcome);

  const opinions =
    (await getOpinions(life, { markets: [market], thinker })).get(market.address) ?? [];
  const [best] = opinions
    .filter((opinion) => opinion.outcome === outcome)
    .map((opinion) => ({ ...opinion, stake: min(most, suggestStake(table, opinion)) }))
    .sort((a, b) => Number(b.stake - a.stake));
  const stake = best?.stake ?? 0n;
  const explore = await exploreAllowance(life.store, {
    facts: table.facts,
    share: life.settings.EXPLORE_SHARE,
  });
  return {
    market: { address: market.address, handle: market.handle, question: market.title },
    probability,
    price,
    outcome,
    stake,
    recorded: forecast.probability,
    trust: best?.weight ?? 0,
    edge: best ? Math.max(0, best.probability / priceOf(market.pool, outcome) - 1) : 0,
    kelly: roundDown(
      sizeStake(table, {
        outcome,
        most,
        probability: outcome === "yes" ? probability : 1 - probability,
      }),
    ),
    explore: roundDown(min(explore, most - stake)),
  };
}
