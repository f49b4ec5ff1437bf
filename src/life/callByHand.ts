import { parseCall } from "../engine/parseCall.js";
import type { Result } from "../engine/registry.js";
import { createLifeRegistry } from "./createContext.js";
import type { Life } from "./life.js";
import { createThinker } from "./meter.js";
import { openOnDemand } from "./openOnDemand.js";

/** Runs one Function for the operator. */
export async function callByHand(
  life: Life,
  { text, signal }: { text: string; signal?: AbortSignal | undefined },
): Promise<Result> {
  const thinker = createThinker("operator");
  const { close, ...chain } = openOnDemand(life, { thinker, signal });
  const registry = createLifeRegistry(life, { payer: "operator", thinker, ...chain });

  const result = await registry.call(parseCall(text), { signal });
  // A wallet that is busy or wrongly set up is the command's failure, not the Function's: this throws it.
  await close();
  return result;
}
