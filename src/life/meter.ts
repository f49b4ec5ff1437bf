import { assertCanThink, type Charge, chargeThinking } from "../economy/thinking.js";
import type { Life } from "./life.js";

/** Throws `RefusalError` if a request that may cost this much cannot be afforded. */
export async function allowThinking(
  { settings, store, billing = store }: Life,
  cost: bigint,
): Promise<void> {
  await assertCanThink(billing, { cost, cap: settings.MAX_DAILY_THINKING_XDAI });
}

export async function billThinking({ store, billing }: Life, charge: Charge): Promise<void> {
  if (billing) await chargeThinking(billing, { ...charge, waking: undefined });
  await chargeThinking(store, charge);
}
