import type { Head } from "../../../chain/rpc.js";
import { scoreForecasts } from "../../../forecasting/forecasts.js";
import { reviewNotes } from "../../../forecasting/reviewNotes.js";
import type { MarketClient } from "../../../markets/client.js";
import type { Portfolio } from "../../../markets/finances.js";
import { fillHistory } from "../../../markets/history.js";
import { searchBacklog } from "../../../markets/recoverStore.js";
import { discoverMarkets } from "../../../markets/venue.js";
import type { WakingState } from "../waking.js";

export type Outcomes = { head: Head; hasWholeHistory: boolean };

/** The newest outcomes come first, and the rest of the history waits until the bets are placed. */
const FRESH_HISTORY_SECONDS = 3;

/** Scores the forecasts that have their answers, and reads new outcomes and new markets. */
export async function review(
  { store, settings, marketClient, ifNeeded }: WakingState,
  { portfolio, early }: { portfolio: Portfolio; early: Outcomes | undefined },
): Promise<Outcomes> {
  const { head } = portfolio.snapshot;
  const outcomes = early?.head.hash === head.hash ? early : await readOutcomes(marketClient, head);
  const rollback = await reviewNotes(store, { forecaster: settings.MODEL });
  if (rollback) marketClient.notice(`The forecast notes were rolled back: ${rollback}.`);
  // A search that fails here is tried again, and reported, when a brain is briefed.
  await discoverMarkets(marketClient, head).catch(() => {
    if (ifNeeded) marketClient.notice("New markets could not be looked for.");
  });
  await searchBacklog(marketClient);
  return outcomes;
}

/** Together they share a round trip, which also finds the new markets. */
export async function readOutcomes(marketClient: MarketClient, head: Head): Promise<Outcomes> {
  const [, hasWholeHistory] = await Promise.all([
    scoreForecasts(marketClient, head),
    fillHistory(marketClient, { head, seconds: FRESH_HISTORY_SECONDS }),
  ]);
  return { head, hasWholeHistory };
}
