import { forgiveDrawdown } from "../economy/drawdown.js";
import { clearAlert, getActiveAlerts } from "../store/alerts.js";
import { paused } from "../wallet/journal.js";
import type { Life } from "./life.js";

/** Takes no lease: the signer looks at the pause before each signature, in whatever process. */
export async function pause({ store, habitat }: Life): Promise<void> {
  await habitat.assertHome?.(store);
  await paused.set(store, true);
}

/** Lifts a pause and a drawdown's stop, and takes unexplained outflows as seen. */
export async function resume({ store, habitat }: Life): Promise<void> {
  await habitat.assertHome?.(store);
  await store.transaction(async (store) => {
    await paused.set(store, undefined);
    await forgiveDrawdown(store);
    for (const { key } of await getActiveAlerts(store)) {
      if (key === "drawdown" || key.startsWith("unexplained")) await clearAlert(store, key);
    }
  });
}
