import { measureFinances, type Portfolio } from "../../../markets/finances.js";
import { fillHistory } from "../../../markets/history.js";
import { listOpenMarkets } from "../../../store/catalogue.js";
import { askFreeForecasters } from "../../../trading/askForecaster.js";
import { explainUnweighed } from "../../../trading/recordPasses.js";
import { tidy } from "../../session/ending.js";
import { reconcileAll } from "../../session/upkeep.js";
import { asReflex, betByReflex } from "../betByReflex.js";
import { betOnPaidForecasts } from "../betOnPaidForecasts.js";
import { wakesToLearn } from "../reasons.js";
import type { WakingState } from "../waking.js";

/** Places the bets that forecasters have earned, with no brain. Returns the portfolio after. */
export async function trade(
  waking: WakingState,
  { portfolio, hasWholeHistory }: { portfolio: Portfolio; hasWholeHistory: boolean },
): Promise<Portfolio> {
  const { store, marketClient, registry, steps } = waking;
  const { snapshot } = portfolio;
  const candidates = await listOpenMarkets(store, { now: snapshot.head.time });
  // What a pattern earns goes to whoever is early, so its bets wait for nothing else.
  await betByReflex(waking, {
    registry,
    snapshot,
    getWaking: async () => waking,
    ask: () => askFreeForecasters(waking, { ...waking, snapshot, candidates }),
  });
  if (!hasWholeHistory) await fillHistory(marketClient, { head: snapshot.head });
  const current = steps.length > 0 ? await reconcileAll(waking) : portfolio;
  if (!leavesForecastsToReflex(waking)) return current;

  const { length } = steps;
  const { tier } = await measureFinances(waking, current);
  if (tier !== "hibernating") await betOnPaidForecasts(waking, { ...current, tier });
  return steps.length > length ? reconcileAll(waking) : current;
}

/** Gives the other open markets their reasons, once every forecaster has had its turn. */
export async function notePassedOver(waking: WakingState, { snapshot }: Portfolio): Promise<void> {
  if (waking.marketClient.signal?.aborted) return;
  const options = { ...waking, caller: asReflex(waking), now: snapshot.head.time };
  await tidy(waking, "Why markets got no bet could not be noted.", () =>
    explainUnweighed(waking, options),
  );
}

/** Otherwise it is the brain that buys forecasts, as it sees fit. */
function leavesForecastsToReflex(waking: WakingState): boolean {
  return !waking.task && (waking.brain === "reflex" || wakesToLearn(waking.settings, waking));
}
