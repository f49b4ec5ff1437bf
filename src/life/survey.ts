import type { Agenda } from "../brains/reflex.js";
import { isDrawnDown } from "../economy/drawdown.js";
import { getTrust } from "../economy/forecasts.js";
import { priceOf } from "../markets/pool.js";
import type { LiveMarket } from "../markets/readMarkets.js";
import type { Account } from "../wallet/account.js";
import { whyDecline } from "./forecasting.js";
import type { Life } from "./life.js";
import type { Thinker } from "./meter.js";
import { getForecaster } from "./models.js";
import { getOpinions, setTable, suggestStake } from "./staking.js";

/** Of each kind. A waking has no steps for more. */
const MAX_LEADS = 30;

/** Where there is something to do: stakes that are earned, best first, and markets worth a forecast. */
export async function surveyMarkets(
  life: Life,
  {
    markets,
    account,
    thinker,
  }: { markets: readonly LiveMarket[]; account: Account; thinker: Thinker },
): Promise<Agenda | undefined> {
  const forecaster = getForecaster(life, thinker);
  if (!forecaster) return undefined;
  const agenda: Agenda = { forecast: [], stake: [] };
  if (await isDrawnDown(life.store)) return agenda;

  const opinions = await getOpinions(life, { markets, thinker });
  const cost = await forecaster.estimateCost();
  const trust = await getTrust(life.store, forecaster.name);
  for (const market of markets) {
    const opinion = opinions
      .get(market.address)
      ?.find(({ forecast }) => forecast.forecaster === forecaster.name);
    if (!opinion) {
      const isWorthIt =
        agenda.forecast.length < MAX_LEADS &&
        !whyDecline(life, { market, forecaster, cost, trust });
      if (isWorthIt) agenda.forecast.push(market.handle);
      continue;
    }
    const edge = opinion.probability / priceOf(market.pool, opinion.outcome) - 1;
    if (opinion.weight === 0 || edge <= 0) continue;
    if (suggestStake(await setTable(life, { market, account }), opinion) > 0n)
      agenda.stake.push({ market: market.handle, edge });
  }
  return { ...agenda, stake: agenda.stake.sort((a, b) => b.edge - a.edge).slice(0, MAX_LEADS) };
}
