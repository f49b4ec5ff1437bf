import { defineState } from "../../store/state.js";
import type { Store } from "../../store/store.js";
import type { Status } from "../status.js";

/** How the agent last saw itself, for those who read the store without a chain. */
export type Sighting = Status & {
  /** By the wall clock. */
  seenAt: Date;
};

const sighting = defineState<Sighting>("sighting");

export function keepSighting(store: Store, status: Status): Promise<void> {
  return sighting.set(store, { ...status, seenAt: new Date() });
}

export async function getSighting(store: Store): Promise<Sighting | undefined> {
  const kept = await sighting.get(store);
  if (!kept) return undefined;
  // JSON has turned the dates into text.
  return {
    ...kept,
    seenAt: new Date(kept.seenAt),
    time: new Date(kept.time),
    positions: kept.positions.map((it) => ({ ...it, closesAt: new Date(it.closesAt) })),
  };
}
