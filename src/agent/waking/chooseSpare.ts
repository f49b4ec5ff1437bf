import { isBuiltIn } from "../../engine/function.js";
import type { WakingState } from "./waking.js";

const ALWAYS = ["Stop", "EditMySystemPrompt"];
const TO_TRADE = ["PredictProbabilityForQuestion", "BuyYes", "BuyNo"];
const TO_STUDY = [
  ...["GetForecasts", "GetResolvedMarkets", "UpdateMyForecastNotes"],
  ...["TestRule", "SaveRule", "GetRules", "RetireRule", "RunCode", "SleepFor"],
];
/** With fewer, there is nothing to save, and the list is one that somebody picked by hand. */
const MIN_SPARE = 12;

/** The Functions that a model is shown by name and arguments only. It can call them all the same. */
export async function chooseSpare(
  { settings, extensions, registry, task }: WakingState,
  { isStudying, wanted }: { isStudying: boolean; wanted: readonly string[] },
): Promise<string[]> {
  // Nobody knows what a task will need.
  if (settings.FUNCTIONS || task) return [];
  const needed = [...ALWAYS, ...(isStudying ? TO_STUDY : TO_TRADE), ...wanted];
  // Anyone's own are always described in full.
  const builtIn = (await extensions.getFunctions()).filter(isBuiltIn).map(({ name }) => name);
  const spare = registry.functions
    .map(({ name }) => name)
    .filter((name) => builtIn.includes(name) && !needed.includes(name));
  return spare.length < MIN_SPARE ? [] : spare;
}
