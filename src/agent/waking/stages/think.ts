import { getThinkingCostToday } from "../../../ledger/thinkingCosts.js";
import { measureFinances, type Portfolio } from "../../../markets/finances.js";
import { watch } from "../../../operator/alerts/alerts.js";
import { reconcileAll } from "../../session/upkeep.js";
import { findForecastFailure } from "../betOnPaidForecasts.js";
import { listReasons, markSeen, markStudied } from "../reasons.js";
import { runBrain } from "../runBrain.js";
import { type WakingEnding, type WakingState, whileThinking } from "../waking.js";
import { finish } from "./record.js";

/** Briefs and runs a brain, if it is asked to or there is a reason. */
export async function think(waking: WakingState, portfolio: Portfolio): Promise<WakingEnding> {
  const { store, brain, steps } = waking;
  const isHibernating = (await measureFinances(waking, portfolio)).tier === "hibernating";
  const failure = findForecastFailure(steps);
  const needsReason = waking.ifNeeded && !waking.task;
  const { reasons = [], studied } =
    needsReason && !isHibernating ? await listReasons(waking, portfolio) : {};
  if (needsReason && reasons.length === 0) {
    const outcome = failure ? "failed" : "stopped";
    if (steps.length > 0) return { outcome, reason: failure, brain: "reflex", portfolio };
    const reason = isHibernating
      ? "The agent is hibernating until a top-up or a win."
      : "Nothing has changed that is worth thinking about.";
    return { outcome: "idle", reason, portfolio };
  }

  const { hasSeen, wasCapped, ...ending } = await whileThinking(waking, () =>
    runBrain(waking, { portfolio, reasonsToLearn: studied && reasons }),
  );
  const until = await reconcileAll(waking).catch(() => undefined);
  await finish(waking, async () => {
    const isStarved = !hasSeen && wasCapped && (await getThinkingCostToday(store)) === 0n;
    const text = `The agent can never think: one request may cost more than the daily cap. ${ending.reason}`;
    await watch(waking, "cap-too-low", isStarved && text);
    // The reasons stand, so that the next waking tries again.
    if (!hasSeen || ending.outcome === "failed" || isHibernating) return;
    if (brain === "reflex" && failure) return;
    await markSeen(store, { since: portfolio, until: until ?? portfolio });
    if (brain !== "reflex") await markStudied(store, studied);
  });
  return { ...ending, portfolio: until };
}
