import { z } from "zod";
import type { Result } from "./result.js";

/** What a Function may do: look, change the agent's own memory, or move money. */
export type Effect = "read" | "write" | "spend";

const EFFECTS: readonly Effect[] = ["read", "write", "spend"];

/** `"read"` if there is none. */
export function strongest(effects: readonly Effect[]): Effect {
  return EFFECTS.findLast((it) => effects.includes(it)) ?? "read";
}

/** The validated arguments of a Function. Write `Args<this>`. */
export type Args<F extends { parameters: z.ZodType }> = F["parameters"]["_zod"]["output"];

export type FunctionClass = new () => AgentFunction;

/**
 * Something the agent can do. The model knows it by the name of its class.
 *
 * Three more members are known by their shape, and not declared here, so that a subclass is free to
 * use their names for something else:
 * - `settings`, a zod object keyed by names in `.env`. `Context<this>` has them parsed.
 * - `holding`, a `HoldingKind`: how to value and unwind the tokens that it acquires.
 * - `requires`, the parts of the context that it cannot do without, which `runTask` checks at start.
 *
 * @example
 * class Hypotenuse extends AgentFunction {
 *   description = "The long side of a right triangle with sides a and b.";
 *   parameters = z.object({ a: z.number(), b: z.number() });
 *   example = { a: 5, b: 12 };
 *
 *   call({ a, b }: Args<this>) {
 *     return Math.hypot(a, b);
 *   }
 * }
 */
export abstract class AgentFunction {
  /** Sent with every request, so keep it short. */
  abstract description: string;
  /** In the order of positional arguments. Default: none. */
  parameters: z.ZodObject = z.object({});
  /** Arguments that pass `parameters`. A model that gets the call wrong is shown them. */
  example: Record<string, unknown> = {};
  /** Declare it `readonly`. Default: `"read"`. */
  readonly effect: Effect = "read";
  /** Seconds until the context's signal aborts. A payment under way is awaited even then. Default: 60. */
  timeout = 60;
  /** Hours of the chain's time between its calls with no model, which take `example`. Default: none. */
  every?: number | undefined;
  /**
   * Whether the model's code and timers may call it. Say `false` if it reaches the web or runs up a
   * bill by its own means. Default: yes, unless its class calls `fetch`.
   */
  scriptable?: boolean | undefined;

  /** Annotate the second argument as `Context`. What it throws, the model reads. */
  abstract call(args: never, context: never): unknown;

  /**
   * The most that one call may cost, in wei, gas apart. All its payments together are held to it,
   * and `wallet.writeContract` needs it. Default: only the operator's limits.
   */
  maxCost?(args: never): bigint;

  /** Words what `call` returned for the model. Default: a string as it is, else compact JSON. */
  format?(data: never): string;

  /**
   * How surprising a result is, from 0 to 1. From 0.5 on it lowers precision. Default, and for
   * `undefined`: 0.1 for success, 0.5 for a refusal, 0.7 for a timeout or nothing found, else 0.9.
   */
  predictionError?(result: Result): number | undefined;

  /** Asked once, at start. A Function that says no is not offered. */
  isAvailable?(context: never): boolean;
}

/** Marks the built-in classes. A subclass does not inherit it. */
const BUILT_IN = Symbol.for("tardigrade.builtIn");

export function isBuiltIn(Class: FunctionClass): boolean {
  return Object.hasOwn(Class, BUILT_IN);
}

const STOP = Symbol.for("tardigrade.stop");

export type StopSignal = { [STOP]: true; answer: string | undefined };

/** Return this from `call` to end the waking, as `answered` with an answer and else as `stopped`. */
export function stop(answer?: string): StopSignal {
  return { [STOP]: true, answer: answer?.trim() ? answer : undefined };
}

export function isStop(value: unknown): value is StopSignal {
  return typeof value === "object" && value !== null && STOP in value;
}
