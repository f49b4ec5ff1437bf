import { followsChain } from "../../chain/gnosis.js";
import { BusyError } from "../../errors.js";
import { forgetChain } from "../../networks/fork/forgetChain.js";
import { addAgent, hasLived, lockAgent, removeAgent } from "../../store/agents.js";
import { dismissAlerts } from "../../store/alerts.js";
import { copyAgent } from "../../store/copyAgent.js";
import { dropOwnership, takeOwnership } from "../../store/owners.js";
import { forgetScope } from "../../store/state.js";
import { type Store, toStore } from "../../store/store.js";
import { paused } from "../../wallet/stops.js";
import { restored } from "../../wallet/transactions/gap.js";
import { keepStops, type LastHolder, readStops } from "../carryStops.js";
import type { Move, RestoreMode } from "./planRestore.js";

/**
 * Copies an agent in, with every stop that held where it arrives.
 *
 * An agent keeps its id only where it replaces itself. A process that still has a lost store open,
 * or another key, then finds at its next signature that the wallet is no longer its own.
 */
export async function putBack(
  db: Store["db"],
  { saved, to, replaces }: Move,
  { from, mode, holder }: { from: Store["db"]; mode: RestoreMode; holder: LastHolder | undefined },
): Promise<{ id: string; rows: number }> {
  if (replaces && !replaces.lived) {
    // No copy of it is kept, so it must not begin to live between the look and the delete.
    await lockAgent(db, replaces.id);
    if (await hasLived(db, replaces.id))
      throw new BusyError(`"${to.name}" has just been started here. Nothing was changed.`);
  }
  const stops = replaces && (await readStops(toStore(db, replaces)));
  if (replaces) {
    await dropOwnership(db, replaces.id);
    await removeAgent(db, replaces.id);
  }
  const isItself = replaces?.address === to.address;
  const id = await addAgent(db, { ...to, ...(isItself && { id: replaces.id }) });
  const rows = await copyAgent(from, { agent: saved.id, to: db, as: id });

  const store = toStore(db, { ...to, id });
  if (replaces?.lived && replaces.network === "gnosis")
    await takeOwnership({ ...store, address: replaces.address });
  if (mode === "new-wallet") {
    await forgetScope(store, "wallet");
    await dismissAlerts(store);
    // Records, and so trust, count only among the markets in which they were earned.
    if (!followsChain(saved.network) || !followsChain(to.network)) await forgetChain(store);
  }
  if (isItself) await keepStops(store, stops);
  await keepStops(store, holder?.stops);
  // A backup cannot know of a later pause, nor of what has been spent since. Nor can an import
  // that takes the place of a lost store.
  const isBehind = mode !== "import" || holder?.isLost;
  if ((isBehind && to.network === "gnosis") || stops?.isPaused) await paused.set(store, true);
  if (isBehind && mode !== "new-wallet" && !store.isPaper) await restored.set(store, true);
  return { id, rows };
}
