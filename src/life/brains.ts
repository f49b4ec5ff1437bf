import { llmBrain } from "../brains/llm/brain.js";
import { createModel, type Model } from "../brains/llm/model.js";
import { reflexBrain } from "../brains/reflex.js";
import type { Brain } from "../engine/brain.js";
import type { Settings } from "../settings.js";
import type { Life } from "./life.js";
import { allowThinking, billThinking } from "./meter.js";

export function hasModel({ OPENAI_API_KEY, OPENAI_BASE_URL }: Settings): boolean {
  return Boolean(OPENAI_API_KEY || OPENAI_BASE_URL);
}

/** The configured model, with every request held to the daily cap and put on the books. */
export function meteredModel(
  life: Life,
  { getWaking }: { getWaking(): number | undefined },
): Model {
  const { settings } = life;
  const { LLM_PRICE_INPUT: input, LLM_PRICE_OUTPUT: output } = settings;
  return createModel({
    apiKey: settings.OPENAI_API_KEY,
    baseUrl: settings.OPENAI_BASE_URL,
    model: settings.MODEL,
    api: settings.LLM_API,
    price: input === undefined || output === undefined ? undefined : { input, output },
    meter: {
      allow: (cost) => allowThinking(life, cost),
      charge: (usage, source) => billThinking(life, { ...usage, source, waking: getWaking() }),
    },
  });
}

/** Who thinks in a waking, and who finishes it if that one cannot. Fails early on an unknown price. */
export async function chooseBrains(
  life: Life,
  { task, getWaking }: { task: string | undefined; getWaking(): number | undefined },
): Promise<{ brain: Brain; fallback?: Brain }> {
  const { settings, habitat } = life;
  if (life.brain) return { brain: life.brain };
  if (!hasModel(settings))
    return { brain: reflexBrain({ demonstrate: habitat.demonstrates, task }) };

  const model = meteredModel(life, { getWaking });
  await model.checkPrice();
  return {
    brain: llmBrain({
      model,
      protocol: settings.LLM_PROTOCOL,
      maxContextTokens: settings.MAX_CONTEXT_TOKENS,
    }),
    fallback: reflexBrain({ demonstrate: false, task }),
  };
}
