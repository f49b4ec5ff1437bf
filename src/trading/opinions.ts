import type { Outcome } from "../context.js";
import { getForecasts, type StoredForecast } from "../forecasting/forecasts.js";
import { findPosition } from "../ledger/positions.js";
import { getBurn } from "../ledger/runway.js";
import type { UsageMeter } from "../llm/meter.js";
import type { LiveMarket } from "../markets/venue.js";
import type { Runtime } from "../runtime.js";
import type { Store } from "../store/store.js";
import { groupBy } from "../utils/groupBy.js";
import { HOUR } from "../utils/time.js";
import type { Facts } from "../wallet/guard/facts.js";
import type { Caller } from "../wallet/payment.js";
import type { Opinion } from "./belief.js";
import type { Panel } from "./panel.js";
import type { Lead } from "./placeEarnedBets.js";
import type { SizingInputs } from "./stakes.js";

/** A forecast on record, with what its forecaster's record makes of it. */
export type RecordedOpinion = Opinion & { forecast: StoredForecast };

/** Who wants to know, the forecasters that they can ask, and the meter that pays for it. */
export type Asker = { caller: Caller; panel: Panel; meter: UsageMeter };

type Inquiry<market> = Omit<Asker, "meter"> & { markets: readonly market[] };

/** A pattern pays whoever is early, so a view that was not acted on in this time has lapsed. */
const PATTERN_LIFE = HOUR;

/** The opinions on the `markets` that can earn the caller a stake. */
export async function getOpinions(
  store: Store,
  { markets, caller, panel }: Inquiry<Pick<LiveMarket, "address" | "now">>,
): Promise<RecordedOpinion[]> {
  const forecasts = await getForecasts(store, {
    forecasters: panel.getStakers(caller),
    markets: markets.map(({ address }) => address),
  });
  const opinions: RecordedOpinion[] = [];
  for (const forecast of forecasts) {
    const isPattern = panel.members.some(
      ({ name, isFree }) => isFree && name === forecast.forecaster,
    );
    if (isPattern && (markets[0]?.now ?? 0) > forecast.at + PATTERN_LIFE) continue;
    opinions.push({ ...(await panel.getTrust(forecast.forecaster)), forecast, isPattern });
  }
  return opinions;
}

/** The `markets` with their opinions, where one of those is a pattern's, or else one is not. */
export async function getLeads(
  store: Store,
  options: Inquiry<LiveMarket> & { isPattern: boolean },
): Promise<Lead<LiveMarket, RecordedOpinion>[]> {
  const byMarket = groupBy(await getOpinions(store, options), ({ forecast }) => forecast.market);
  return options.markets
    .map((market) => ({ market, opinions: byMarket.get(market.address) ?? [] }))
    .filter(({ opinions }) => opinions.some(({ isPattern }) => isPattern === options.isPattern));
}

export async function getSizingInputs(
  { store, settings }: Pick<Runtime, "store" | "settings">,
  { market, facts }: { market: LiveMarket; facts: Facts },
): Promise<SizingInputs> {
  const row = await findPosition(store, market.address);
  const sold = (outcome: Outcome) =>
    row ? BigInt(row[`${outcome}Staked`]) - BigInt(row[`${outcome}Cost`]) : 0n;
  const burn = await getBurn(store);
  return { market, facts, settings, burn, sold: { yes: sold("yes"), no: sold("no") } };
}
