import type { Brain } from "../../engine/brain.js";
import type { Judge } from "../../engine/verification.js";
import type { Settings } from "../../settings/load.js";
import { createModel } from "../model.js";
import { hasModel, toModelOptions } from "../models.js";
import { llmBrain } from "./brain.js";
import { llmJudge } from "./judge.js";

export type Llm = {
  brain: Brain;
  /** A judge of `task`, which asks the same model in a conversation of its own. */
  judge(task: string): Judge;
};

/** In `runTask` it is held only to the task's budget. `createAgent` meters it as its own. */
export async function createLlm(settings: Settings): Promise<Llm | undefined> {
  if (!hasModel(settings)) return undefined;
  const model = createModel(toModelOptions(settings, settings.MODEL));
  await model.getPricing();
  const shared = { model, maxContextTokens: settings.MAX_CONTEXT_TOKENS };
  return {
    brain: llmBrain({ ...shared, protocol: settings.LLM_PROTOCOL }),
    judge: (task) => llmJudge({ ...shared, task }),
  };
}
