import { zeroAddress } from "viem";
import { onTestFinished } from "vitest";
import type { Step } from "../../src/engine/events.js";
import { ensurePrompt } from "../../src/memory/prompt.js";
import { openStore, type Store } from "../../src/store/store.js";
import { createLocation } from "../support/postgres.js";

export async function openMemory(): Promise<Store> {
  const options = { location: await createLocation(), name: "default", network: "local" };
  const store = await openStore({ ...options, address: zeroAddress });
  onTestFinished(store.close);
  await ensurePrompt(store, { text: "Born." });
  return store;
}

export function step(fields: Partial<Step> = {}): Step {
  const result = { ok: !fields.failure, output: "5", data: null, error: 0.1, precision: 0.52 };
  return { function: "Sum", args: {}, ms: 2, ...result, ...fields };
}
