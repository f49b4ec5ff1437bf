import type { Store } from "../store/store.js";
import { readText } from "../utils/readPrompt.js";
import { describeInstructions } from "./instructions.js";

/** What is fixed comes first, so that a provider's prompt cache outlives a change to `own`. */
export async function composeSystemPrompt(
  store: Store,
  { persona, own, isGrown }: { persona?: string | undefined; own: string; isGrown?: boolean },
): Promise<string> {
  const rules = readText("rules", { newborn: isGrown ? "" : `${readText("newborn")}\n` });
  return [await describeInstructions(store), rules, persona, own].filter(Boolean).join("\n\n");
}
