import type { Store } from "../store/store.js";
import { getDelay } from "../wallet/delay.js";
import { afterDelay, atNextSlot, type Timing } from "./replay.js";

/** The same function for the same delay or schedule, so that what was worked out for it can be kept. */
const timings = new Map<number | string, Timing>();

/** When this agent comes to a market: after its watcher's measured delay, or else at the next slot. */
export async function getTiming(
  store: Store,
  { schedule, isWatching }: { schedule: string; isWatching: boolean | undefined },
): Promise<Timing> {
  const key = isWatching ? await getDelay(store) : schedule;
  const timing = timings.get(key) ?? (typeof key === "number" ? afterDelay(key) : atNextSlot(key));
  timings.set(key, timing);
  return timing;
}
