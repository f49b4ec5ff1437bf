import type { Result } from "./result.js";

/** How one Function has fared. `ms` is the total over all its calls. */
export type FunctionRecord = { calls: number; successes: number; ms: number; precision: number };

export const INITIAL_PRECISION = 0.5;
/** From this prediction error on, a call counts against the agent's picture of the world. */
export const SURPRISE = 0.5;

export const NO_RECORD: Readonly<FunctionRecord> = {
  calls: 0,
  successes: 0,
  ms: 0,
  precision: INITIAL_PRECISION,
};

const RISE = 0.08;
const FALL = 0.43;

/** From 0 to 1, for a Function that has no `predictionError` of its own. */
export function defaultError(result: Result): number {
  if (result.ok) return isEmpty(result) ? 0.7 : 0.1;
  if (result.failure === "refused") return 0.5;
  return result.failure === "timeout" ? 0.7 : 0.9;
}

/**
 * Precision after one call. A surprise weighs by the square of the confidence that it meets, so
 * four errors or timeouts bring any precision below 0.4, while one alone leaves a fresh one above.
 */
export function updatePrecision(precision: number, error: number): number {
  if (error >= SURPRISE) return precision - FALL * error * precision ** 2;
  return precision + RISE * (1 - error - precision);
}

export function updateRecord(
  record: FunctionRecord | undefined,
  step: { ok: boolean; ms: number; error: number },
): FunctionRecord {
  const { calls, successes, ms, precision } = record ?? NO_RECORD;
  return {
    calls: calls + 1,
    successes: successes + Number(step.ok),
    ms: ms + step.ms,
    precision: updatePrecision(precision, step.error),
  };
}

/** A Function that returns nothing has done its work; one that returns `null` has found nothing. */
function isEmpty({ data, output }: Result): boolean {
  if (data === null) return output === "null";
  if (typeof data === "string") return data.trim() === "";
  return typeof data === "object" && Object.keys(data).length === 0;
}
