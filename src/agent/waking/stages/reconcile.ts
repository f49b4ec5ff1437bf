import type { Portfolio } from "../../../markets/finances.js";
import { setChainClock } from "../../../memory/clock.js";
import { paused } from "../../../wallet/stops.js";
import { reconcileAll } from "../../session/upkeep.js";
import type { WakingState } from "../waking.js";
import { type Outcomes, readOutcomes } from "./review.js";

/**
 * Finishes what was in flight, books what came or went from outside, and notes the chain's time. A
 * scheduled waking seldom has chores, so Review's reads come `early`, in the same round trip.
 */
export function reconcile(
  waking: WakingState,
): Promise<{ found: Portfolio; early: Outcomes | undefined }> {
  const { store, marketClient, ifNeeded } = waking;
  return marketClient.rpc.withOneHead(async () => {
    const head = await marketClient.rpc.getHead();
    const readsAhead = ifNeeded && !(await paused.get(store));
    const early = readsAhead ? readOutcomes(marketClient, head).catch(() => undefined) : undefined;
    try {
      const found = await reconcileAll(waking);
      await setChainClock(store, found.snapshot.head);
      return { found, early: await early };
    } finally {
      await early;
    }
  });
}
