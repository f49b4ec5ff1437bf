import type { Brain } from "../engine/brain.js";
import { parseCall } from "../engine/parseCall.js";
import type { Result } from "../engine/registry.js";
import { TardigradeError } from "../errors.js";

/** Call text, or a function that writes it from the result of the step before. */
export type ScriptStep = string | ((last: Result) => string);

export type ScriptedBrain = Brain & {
  /** Throws if a step was left unused, one more was asked for, or one of them threw. */
  assertDone(): void;
};

const NO_RESULT: Result = { ok: true, output: "", data: null };

/**
 * A brain for tests. One script may span several wakings: each goes on where the last stopped.
 *
 * @example
 * scriptedBrain(["Sum(2, 3)", ({ output }) => `Stop("${output}")`])
 */
export function scriptedBrain(script: readonly ScriptStep[]): ScriptedBrain {
  let used = 0;
  let failure: unknown;
  return {
    name: "scripted",
    start:
      () =>
      async ({ results: [last = NO_RESULT] }) => {
        try {
          const step = script[used++];
          if (step === undefined)
            throw new TardigradeError(`The script has no step ${used}. End it with Stop().`);
          return {
            type: "calls",
            calls: [parseCall(typeof step === "string" ? step : step(last))],
          };
        } catch (error) {
          failure ??= error;
          throw error;
        }
      },
    assertDone() {
      if (failure) throw failure;
      if (used < script.length)
        throw new TardigradeError(`Only ${used} of the script's ${script.length} steps were used.`);
    },
  };
}
