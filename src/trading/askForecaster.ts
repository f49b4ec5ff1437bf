import type { WalletSnapshot } from "../chain/snapshot.js";
import { describeError } from "../errors.js";
import { BASE_RATE } from "../forecasting/baseRate.js";
import type { Question } from "../forecasting/forecaster.js";
import type { StoredForecast } from "../forecasting/forecasts.js";
import { getForecasts, listForecastCosts, recordForecast } from "../forecasting/forecasts.js";
import type { MeteredForecaster } from "../forecasting/meteredForecaster.js";
import { reviewRules } from "../forecasting/rules/reviewRules.js";
import { askingRate } from "../forecasting/trust.js";
import { type BalanceSheet, getBalanceSheet } from "../ledger/balanceSheet.js";
import { createMeter } from "../llm/meter.js";
import type { MarketClient } from "../markets/client.js";
import { priceOf } from "../markets/pool.js";
import { categoryOf, type LiveMarket, readMarkets } from "../markets/venue.js";
import { whyNotBuy } from "../markets/vet.js";
import type { Runtime } from "../runtime.js";
import type { Market } from "../store/catalogue.js";
import { max, scale, showXdai, sum } from "../utils/amounts.js";
import { seededRandom } from "../utils/random.js";
import { toDate } from "../utils/time.js";
import type { Caller } from "../wallet/payment.js";
import { type Asker, getLeads, type RecordedOpinion } from "./opinions.js";
import { openPanel, type PanelSources } from "./panel.js";
import type { Lead } from "./placeEarnedBets.js";
import { bestCase } from "./stakes.js";

/** A paid forecaster is asked this often before it has to pay its way. */
const TRIAL = 150;
/** Of yield and realised profit, the share that untrusted forecasters may spend between them. */
const INCOME_SHARE = 0.5;

/** Asks a forecaster, and puts its answer on its record. `undefined` if it has no view. */
export async function askForecaster(
  { store, scrub }: Pick<Runtime, "store" | "scrub">,
  options: Asker & { member: MeteredForecaster; market: LiveMarket; signal: AbortSignal },
): Promise<StoredForecast | undefined> {
  const { member, market, caller, panel, meter, signal } = options;
  const question = toQuestion(market);
  const given = await member.predict(question, { signal, meter, getHindsight: panel.getHindsight });
  if (!given && member.isFree) return undefined;
  // Paid silence goes on the record as the price, so that it is not paid for again.
  const said = given ?? { probability: question.price, cost: await member.estimateCost(meter) };
  return recordForecast(store, {
    ...said,
    reasoning: said.reasoning && scrub(said.reasoning),
    evidence: JSON.parse(scrub(JSON.stringify(said.evidence ?? []))),
    market,
    forecaster: member.name,
    waking: caller.waking,
  });
}

/** Asks each free forecaster about the candidates that it has not seen. Gives those that got a view, and with no opinions those on which all were silent. */
export async function askFreeForecasters(
  runtime: Runtime,
  options: {
    marketClient: MarketClient;
    extensions: PanelSources;
    /** Who the session's chores are done as. */
    upkeep: Caller;
    snapshot: WalletSnapshot;
    candidates: readonly Market[];
  },
): Promise<Lead<LiveMarket, RecordedOpinion>[]> {
  const { store, settings } = runtime;
  const { marketClient, extensions, upkeep: caller, snapshot, candidates } = options;
  const { signal = new AbortController().signal } = marketClient;
  const now = snapshot.head.time;
  const panel = await openPanel(runtime, { extensions, now });
  const meter = createMeter(runtime, { caller, sdaiRate: snapshot.sdaiRate });
  for (const text of await reviewRules(store, { now })) marketClient.notice(text);
  const stakers = panel.getStakers(caller);
  // A record that comes from a replay needs no forecast that could earn nothing.
  const free = panel.members.filter(
    ({ name, isFree }) => isFree && (name !== BASE_RATE || stakers.includes(name)),
  );
  const covering = (market: Market) => free.filter(({ covers }) => covers?.(market, now) ?? true);
  const covered = candidates.filter((market) => covering(market).length > 0);
  const made = await getForecasts(store, { markets: covered.map(({ address }) => address) });
  const seen = new Set(made.map(({ forecaster, market }) => `${forecaster} ${market}`));
  const unseenBy = (market: Market) =>
    covering(market).filter(({ name }) => !seen.has(`${name} ${market.address}`));
  const unseen = covered.filter((market) => unseenBy(market).length > 0);
  const live = await readMarkets(marketClient, { markets: unseen });

  const forecast = new Set<LiveMarket>();
  const failed = new Set<MeteredForecaster>();
  const open = live.filter((it) => !whyNotBuy(it, settings));
  // Newest first, since a rule that runs out of time has met the older ones before.
  for (const market of open.sort((a, b) => b.block - a.block)) {
    for (const member of unseenBy(market)) {
      try {
        if (await askForecaster(runtime, { caller, panel, meter, member, market, signal }))
          forecast.add(market);
      } catch (error) {
        if (failed.has(member)) continue;
        failed.add(member);
        marketClient.notice(
          `The forecaster ${member.name} failed on ${market.handle}. ${describeError(error)}`,
        );
      }
    }
  }
  // A forecaster that `FORECASTERS` leaves out must not set off a bet on another's forecast.
  const leads = await getLeads(store, { caller, panel, markets: [...forecast], isPattern: true });
  const led = new Set(leads.map(({ market }) => market));
  const silent = open.filter((it) => !led.has(it) && unseenBy(it).length === free.length);
  return [...leads, ...silent.map((market) => ({ market, opinions: [] }))];
}

export function toQuestion(market: Market & Pick<LiveMarket, "pool" | "now">): Question {
  return {
    market: market.address,
    question: market.title,
    category: categoryOf(market),
    creator: market.creator,
    price: priceOf(market.pool, "yes"),
    createdAt: toDate(market.createdAt ?? market.now),
    closesAt: toDate(market.closesAt),
    now: toDate(market.now),
  };
}

/** Whether a forecast can pay for itself. Each `undefined` that it gives is taken as asked and paid. */
type CostCheck = (market: LiveMarket) => string | undefined;

/** The operator may ask whatever the forecaster's record. */
export async function createCostCheck(
  { store, settings }: Pick<Runtime, "store" | "settings">,
  options: Asker & { member: MeteredForecaster; snapshot: WalletSnapshot },
): Promise<CostCheck> {
  const { member, caller, panel, meter, snapshot } = options;
  const cost = await member.estimateCost(meter);
  const trust =
    caller.role === "operator" || cost === 0n ? undefined : await panel.getTrust(member.name);
  let affordable = Infinity;
  if (trust?.weight === 0) {
    const costs = await listForecastCosts(store, member.name);
    const paid = panel.members.filter(({ isFree }) => !isFree).length;
    const income = scale(incomeOf(await getBalanceSheet(store, { snapshot })), INCOME_SHARE / paid);
    affordable =
      Math.max(0, TRIAL - costs.length) + Number(max(0n, income - sum(costs.slice(TRIAL))) / cost);
  }

  return (market) => {
    if (member.covers?.(market, market.now) === false)
      return "the forecaster has nothing to say on it";
    if (cost === 0n) return undefined;
    // By address, so that asking again gives the same answer.
    if (trust && seededRandom("ask", market.address)() >= askingRate(trust))
      return `this forecaster has not beaten the market, so it is asked about only ${Math.round(100 * askingRate(trust))}% of markets`;
    const most = bestCase(market, settings);
    if (most < cost)
      return `its pool could pay at most ${showXdai(most)} xDAI, and a forecast costs about ${showXdai(cost)}`;
    if (affordable-- > 0) return undefined;
    return `this forecaster has earned no trust in its trial of ${TRIAL} forecasts, and income does not cover another`;
  };
}

/** Yield and realised profit, after gas and before thinking. */
function incomeOf({ netWorthAtCost, thinking, totals }: BalanceSheet): bigint {
  return netWorthAtCost + thinking - totals.deposit - totals.withdrawal;
}
