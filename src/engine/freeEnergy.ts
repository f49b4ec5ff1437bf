import { type FunctionRecord, NO_RECORD } from "./precision.js";

/** What a call is worth to the agent. Defaults: 5 for success, -3 for an error, -0.1 for a step. */
export type Preferences = { success?: number; error?: number; step?: number };

/** What the first call of a Function teaches, in the units of `Preferences`. */
const FIRST_LESSON = 2;
/** The softmax's inverse temperature at full precision. */
const SHARPNESS = 5;

/** Expected free energy of calling a Function: the lower, the better. */
export function getFreeEnergy(
  record: FunctionRecord | undefined,
  { precision, preferences = {} }: { precision: number; preferences?: Preferences | undefined },
): number {
  const { success = 5, error = -3, step = -0.1 } = preferences;
  // Its precision and not its success rate, which a long good past would keep high for too long.
  const { precision: chance, calls } = record ?? NO_RECORD;
  const reward = chance * success + (1 - chance) * error + step;
  return -reward - ((1 - precision) * FIRST_LESSON) / Math.sqrt(1 + calls);
}

/** The index that `draw`, from 0 to 1, picks in a softmax that is flatter at lower precision. */
export function pickIndex(
  energies: readonly number[],
  { precision, draw }: { precision: number; draw: number },
): number {
  const least = Math.min(...energies);
  const weights = energies.map((energy) => Math.exp(SHARPNESS * precision * (least - energy)));
  let rest = draw * weights.reduce((sum, weight) => sum + weight, 0);
  for (const [index, weight] of weights.entries()) {
    rest -= weight;
    if (rest < 0) return index;
  }
  return 0;
}
