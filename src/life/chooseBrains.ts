import { llmBrain } from "../brains/llm/brain.js";
import { type Agenda, reflexBrain } from "../brains/reflex.js";
import type { Tier } from "../economy/metabolism.js";
import type { Brain } from "../engine/brain.js";
import type { Life } from "./life.js";
import { createThinker, type Thinker } from "./meter.js";
import { hasModel, meteredModel } from "./models.js";

/** Who thinks in a waking, for how many steps, and who finishes it if that one cannot. */
export type Brains = { brain: Brain; fallback?: Brain; steps: number };

type Options = {
  tier: Tier;
  task: string | undefined;
  agenda: Agenda | undefined;
  thinker: Thinker;
};

const MIN_FRUGAL_STEPS = 6;

/** The name of the brain that thinks when the agent can afford to. */
export function usualBrain({ brain, settings }: Life): string {
  return brain?.name ?? (hasModel(settings) && settings.BRAIN !== "reflex" ? "llm" : "reflex");
}

export function chooseBrains(life: Life, { tier, task, agenda, thinker }: Options): Brains {
  const { settings, habitat } = life;
  const { MAX_STEPS, MODEL, FRUGAL_MODEL = MODEL } = settings;
  // A brain that was handed in is the caller's own choice, in every tier.
  if (life.brain) return { brain: life.brain, steps: MAX_STEPS };
  const tending = reflexBrain({ demonstrate: false, task });
  if (tier === "hibernating") return { brain: tending, steps: MAX_STEPS };

  const steps =
    tier === "frugal"
      ? Math.min(MAX_STEPS, Math.max(MIN_FRUGAL_STEPS, Math.floor(MAX_STEPS / 3)))
      : MAX_STEPS;
  if (usualBrain(life) === "reflex") {
    if (agenda) return { brain: reflexBrain({ demonstrate: false, task, agenda, steps }), steps };
    return { brain: reflexBrain({ demonstrate: habitat.demonstrates, task }), steps: MAX_STEPS };
  }
  const model = meteredModel(life, thinker, tier === "frugal" ? FRUGAL_MODEL : MODEL);
  const brain = llmBrain({
    model,
    protocol: settings.LLM_PROTOCOL,
    maxContextTokens: settings.MAX_CONTEXT_TOKENS,
  });
  return { brain, fallback: tending, steps };
}

/** Throws `UsageError` for a model whose price is unknown, before anything has been done. */
export async function checkPrices(life: Life): Promise<void> {
  const { MODEL, FRUGAL_MODEL = MODEL } = life.settings;
  if (life.brain || !hasModel(life.settings)) return;
  for (const model of new Set([MODEL, FRUGAL_MODEL]))
    await meteredModel(life, createThinker(model), model).checkPrice();
}
