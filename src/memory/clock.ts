import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";

/** How far the chain's time is ahead of the wall clock, in milliseconds. Years, in a simulation. */
const lead = defineState<number>("chainLead", 0);

/** `time` is the chain's, in seconds. */
export function setChainClock(store: Store, { time }: { time: number }): Promise<void> {
  return lead.set(store, time * 1000 - Date.now());
}

/** The chain's time in milliseconds, reckoned from its last reading. Memories are dated by it. */
export async function readChainClock(store: Store): Promise<number> {
  return Date.now() + (await lead.get(store));
}
