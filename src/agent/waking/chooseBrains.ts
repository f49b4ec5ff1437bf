import type { Extensions } from "../../authoring/extensions.js";
import type { Brain } from "../../engine/brain.js";
import { reflexBrain } from "../../engine/brains/reflex.js";
import type { Tier } from "../../ledger/runway.js";
import { llmBrain } from "../../llm/brain/brain.js";
import { metered, type UsageMeter } from "../../llm/meter.js";
import { hasModel, meteredModel, toModelOptions } from "../../llm/models.js";
import { findPricing } from "../../llm/price.js";
import type { Settings } from "../../settings/load.js";
import type { WakingState } from "./waking.js";

/** Who thinks in a waking, for how many steps, and who finishes it if that one cannot. */
type Brains = { brain: Brain; fallback?: Brain; steps: number };

type ChooseBrainsOptions = {
  tier: Tier;
  /** Whether a paid forecaster may earn stakes, which then leaves the reflex brain nothing to do. */
  hasForecaster: boolean;
  meter: UsageMeter;
  /** The Functions that a model is shown only in brief. */
  spare: readonly string[];
};

const MIN_FRUGAL_STEPS = 6;

/** The name of the brain that thinks when the agent can afford to. */
export function usualBrain(settings: Settings, { brain }: Pick<Extensions, "brain">): string {
  return brain?.name ?? (hasModel(settings) && settings.BRAIN !== "reflex" ? "llm" : "reflex");
}

/** The name that a waking's brain goes by in the records: its model's, if it has one. */
export function getBrainName({ settings, extensions, brain }: WakingState, tier: Tier): string {
  const { MODEL, FRUGAL_MODEL = MODEL } = settings;
  if (extensions.brain) return extensions.brain.model ?? extensions.brain.name;
  if (tier === "hibernating" || brain === "reflex") return "reflex";
  return tier === "frugal" ? FRUGAL_MODEL : MODEL;
}

export function chooseBrains(
  waking: WakingState,
  { tier, hasForecaster, meter, spare }: ChooseBrainsOptions,
): Brains {
  const { settings, store, extensions, task } = waking;
  const { MAX_STEPS } = settings;
  const { brain: given, demonstrates = false } = extensions;
  const name = getBrainName(waking, tier);
  // A brain that was handed in is the caller's own choice, in every tier.
  if (given) {
    const { model, offersCandidates } = given;
    const start = () => metered(given.start(), { meter, store, source: name });
    return { brain: { name: given.name, model, offersCandidates, start }, steps: MAX_STEPS };
  }
  const tending = reflexBrain({ demonstrate: false, task });
  if (tier === "hibernating") return { brain: tending, steps: MAX_STEPS };

  if (waking.brain === "reflex") {
    const demonstrate = demonstrates && !hasForecaster;
    const earned = waking.steps.filter((step) => step.function.startsWith("Buy"));
    const tends = Boolean(task) || !hasForecaster;
    return { brain: reflexBrain({ demonstrate, task, earned, tends }), steps: MAX_STEPS };
  }
  const brain = llmBrain({
    model: meteredModel(settings, meter, name),
    protocol: settings.LLM_PROTOCOL,
    maxContextTokens: settings.MAX_CONTEXT_TOKENS,
    spare,
  });
  return { brain, fallback: tending, steps: stepsFor(settings, tier) };
}

/** How many steps that cost money a waking may take. */
export function stepsFor({ MAX_STEPS }: Settings, tier: Tier): number {
  if (tier !== "frugal") return MAX_STEPS;
  return Math.min(MAX_STEPS, Math.max(MIN_FRUGAL_STEPS, Math.floor(MAX_STEPS / 3)));
}

/** Throws `UsageError` for a model whose price is unknown, before anything has been done. */
export async function checkPrices(
  settings: Settings,
  { brain }: Pick<Extensions, "brain">,
): Promise<void> {
  const { MODEL, FRUGAL_MODEL = MODEL } = settings;
  if (brain || !hasModel(settings)) return;
  for (const model of new Set([MODEL, FRUGAL_MODEL]))
    await findPricing(toModelOptions(settings, model));
}
