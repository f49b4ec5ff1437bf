import { describeError, RefusalError, TransientError, UsageError } from "../errors.js";
import { startDeadline, untilAborted } from "../utils/deadline.js";
import type { Tracer } from "./events.js";
import {
  type AgentFunction,
  type Effect,
  type FunctionClass,
  isBuiltIn,
  isStop,
} from "./function.js";
import { createIsolate, type Isolate, interruptAfter } from "./isolate.js";
import type { FunctionCall } from "./parseCall.js";
import { type Payments, trackPayments } from "./payments.js";
import { defaultError } from "./precision.js";
import { type Equip, type FunctionSpec, type Registered, register } from "./register.js";
import type { Result } from "./result.js";
import { validate } from "./schema.js";
import { clip, toJson } from "./values.js";

export type { FunctionSpec, Result };

export type Registry = {
  /** One array throughout, which `offerSaved` changes in place. */
  functions: FunctionSpec[];
  /** Offers those that the agent wrote, in the place of the last. One gives way to any other of its name. */
  offerSaved(classes: readonly FunctionClass[]): void;
  /** Of all the others, on offer or not. */
  reserved: ReadonlySet<string>;
  /** Why each Function that lacks a setting is not offered, by its name. */
  withheld: ReadonlyMap<string, string>;
  /** Validates and runs a call. Never throws: a failure is a result that says what to do. */
  call(call: FunctionCall, options?: CallOptions): Promise<Result>;
  /** Runs `work` on an offered Function outside its `call`, with a context that only reads. */
  consult<result>(
    name: string,
    work: (instance: AgentFunction, context: never) => result | Promise<result>,
    options?: CallOptions,
  ): Promise<result>;
  /** A call's arguments for the trace, a `key` shared by all that mean the same, and why it cannot run. */
  inspect(call: FunctionCall): { args: unknown; key: string; problem?: string };
  /** The prediction error of a result of the Function `name`, from 0 to 1. */
  measureError(name: string, result: Result): number;
  scrub(text: string): string;
};

/** Builds the second argument of a Function's `call`. */
export type ContextFactory = (options: {
  effect: Effect;
  signal: AbortSignal;
  maxCost?: bigint | undefined;
  /** Of the Function, where it is being called. */
  name?: string;
  args?: unknown;
  /** Each payment goes through it, where it is being called. */
  track?: Payments["track"];
  tracer?: Tracer | undefined;
}) => unknown;

/** `context` takes the place of the registry's own, for this call. */
type CallOptions = {
  signal?: AbortSignal | undefined;
  context?: ContextFactory;
  tracer?: Tracer | undefined;
};

type RegistryOptions = {
  context: ContextFactory;
  /** The context is only a sketch, so a Function whose `isAvailable` trips on it is offered. */
  isSketch?: boolean | undefined;
  /** Throws for a Function that this context cannot serve. */
  equip?: Equip;
  /** Removes secrets from a text. */
  scrub?: ((text: string) => string) | undefined;
  /** Hears of an error that a Function left unhandled. Default: `console.warn`. */
  notice?: ((text: string) => void) | undefined;
};

const CONSULT_SECONDS = 10;
const MAX_OUTPUT_CHARS = 6000;

type Isolated = Registered & { isolate: Isolate };

/** Throws `UsageError` for a duplicate name, or an example that fails its own schema. */
export function createRegistry(
  classes: readonly FunctionClass[],
  {
    context,
    equip = () => ({ parts: {}, problems: [] }),
    isSketch = false,
    scrub = String,
    notice = console.warn,
  }: RegistryOptions,
): Registry {
  function load(Class: FunctionClass): Isolated {
    const isolate = createIsolate(`The Function ${Class.name}`, (text) => notice(scrub(text)));
    return { ...isolate(() => register(Class, equip)), isolate };
  }
  const all = classes.map(load);
  const reserved = new Set(all.map(({ spec }) => spec.name));
  const entries = byName(all.filter(isOffered));
  const withheld = new Map(
    all
      .filter(({ problems }) => problems.length > 0)
      .map(({ spec: { name }, problems }) => [
        name,
        scrub(`${name} is not offered until its settings are fixed in .env. ${problems.join(" ")}`),
      ]),
  );
  const functions = [...entries.values()].map(({ spec }) => spec);

  const word = (text: string) => clip(scrub(text), MAX_OUTPUT_CHARS);
  const fail = (failure: Result["failure"], text: string): Result => ({
    ok: false,
    output: word(text),
    data: null,
    failure,
  });

  const explainAbsence = (name: string) =>
    withheld.get(name) ?? `There is no ${name}. Use one of: ${[...entries.keys()].join(", ")}.`;

  function isOffered({ instance, isolate, spec, parts, problems }: Isolated): boolean {
    if (problems.length > 0) return false;
    try {
      const probe = () => context({ effect: "read", signal: new AbortController().signal });
      const answer: unknown = isolate(() => instance.isAvailable?.(withParts(probe(), parts)));
      if (!(answer instanceof Promise)) return Boolean(answer ?? true);
      answer.catch(() => {});
      throw new UsageError("It must not be async.");
    } catch (cause) {
      if (isSketch) return true;
      const problem = `Its isAvailable failed: ${describeError(cause)}`;
      throw new UsageError(`Function ${spec.name} is not usable. ${problem}`, { cause });
    }
  }

  function succeed(instance: AgentFunction, value: unknown): Result {
    if (!isStop(value)) {
      const data = toJson(value, scrub);
      return { ok: true, output: word(format(instance, value, data)), data };
    }
    const answer = value.answer && scrub(value.answer);
    return { ok: true, output: word(answer ?? "Stopped."), data: answer ?? null, stop: { answer } };
  }

  async function run({ instance, spec, parts }: Isolated, args: unknown, options: CallOptions) {
    const { signal: parent, context: createContext = context, tracer } = options;
    const { name, effect } = spec;
    const { signal, release } = startDeadline(instance.timeout, parent);
    try {
      if (signal.aborted) return fail("timeout", `${name} was not started: the time is up.`);
      const maxCost = declareCost(instance, args);
      const { track, outlast } = trackPayments();
      const call = { effect, signal, maxCost, name, args, track, tracer };
      const own = withParts(createContext(call), parts);
      const start = async () =>
        interruptAfter(instance.timeout, () => instance.call(args as never, own));
      const wait = effect === "spend" ? outlast : untilAborted;
      return succeed(instance, await wait(start(), signal));
    } catch (error) {
      if (error instanceof RefusalError) return fail("refused", error.message);
      if (!signal.aborted || (effect === "spend" && error !== signal.reason))
        return fail("error", describeError(error));
      const limit = parent?.aborted ? "before the waking ended" : `in ${instance.timeout} seconds`;
      const caution = effect === "spend" ? " It may have spent: look before you repeat it." : "";
      return fail("timeout", `${name} did not finish ${limit}.${caution}`);
    } finally {
      release();
    }
  }

  return {
    functions,
    reserved,
    withheld,
    scrub,
    offerSaved(classes) {
      for (const name of entries.keys()) if (!reserved.has(name)) entries.delete(name);
      for (const entry of classes.filter(({ name }) => !reserved.has(name)).map(load))
        entries.set(entry.spec.name, { ...entry, spec: { ...entry.spec, isSaved: true } });
      functions.splice(0, functions.length, ...[...entries.values()].map(({ spec }) => spec));
    },
    async call({ name, args }, options = {}) {
      const entry = entries.get(name);
      if (!entry) return fail("invalid", explainAbsence(name));
      try {
        return await entry.isolate(() => run(entry, readArgs(entry, args).parsed, options));
      } catch (error) {
        const problem = describeError(error);
        return fail("invalid", `${name} did not run. ${problem} Example: ${entry.spec.example}`);
      }
    },
    async consult(name, work, { signal: parent, context: createContext = context } = {}) {
      const entry = entries.get(name);
      if (!entry) throw new UsageError(withheld.get(name) ?? `No Function ${name} is offered.`);
      const seconds = Math.min(entry.instance.timeout, CONSULT_SECONDS);
      const { signal, release } = startDeadline(seconds, parent);
      try {
        const own = withParts(createContext({ effect: "read", signal }), entry.parts);
        const start = async () => interruptAfter(seconds, () => work(entry.instance, own));
        return await untilAborted(entry.isolate(start), signal);
      } catch (error) {
        if (!signal.aborted) throw error;
        throw new TransientError(`${name} gave no answer in ${seconds} seconds.`);
      } finally {
        release();
      }
    },
    measureError(name, result) {
      try {
        const entry = entries.get(name);
        const own = entry?.isolate(() => entry.instance.predictionError?.(structuredClone(result)));
        if (typeof own === "number" && !Number.isNaN(own)) return Math.min(1, Math.max(0, own));
      } catch {
        // The call has happened, and must reach the record whatever its Function makes of it.
      }
      return defaultError(result);
    },
    inspect({ name, args }) {
      const entry = entries.get(name);
      let reading = { named: args, parsed: args };
      let problem = entry ? undefined : explainAbsence(name);
      try {
        if (entry) reading = entry.isolate(() => readArgs(entry, args));
      } catch (error) {
        // An invalid call is traced as it was written.
        problem = `${describeError(error)} Example: ${entry?.spec.example}`;
      }
      const key = JSON.stringify([name, toJson(reading.parsed)]);
      return { args: toJson(reading.named, scrub), key, ...(problem && { problem }) };
    },
  };
}

/** A built-in gives way to any other Function of its name. */
function byName(offered: readonly Isolated[]): Map<string, Isolated> {
  const entries = new Map<string, Isolated>();
  for (const entry of offered) {
    const { name } = entry.spec;
    const twin = entries.get(name);
    if (!twin || isBuiltIn(twin.Class)) entries.set(name, entry);
    else if (!isBuiltIn(entry.Class))
      throw new UsageError(`Two Functions are named ${name}. Rename one of them.`);
  }
  return entries;
}

/** Not a spread, which would trip a context's getters. */
function withParts(context: unknown, parts: object): never {
  return Object.assign(context ?? {}, parts) as never;
}

/** A declaration that cannot be read must not pass for none, which would bind nothing. */
function declareCost(instance: AgentFunction, args: unknown): bigint | undefined {
  if (!instance.maxCost) return undefined;
  const cost: unknown = instance.maxCost(args as never);
  if (typeof cost === "bigint" && cost >= 0n) return cost;
  throw new UsageError("Its maxCost must return wei as a bigint, 0n or more. It did not run.");
}

function readArgs({ instance, spec }: Isolated, args: unknown) {
  return validate(args, { parameters: instance.parameters, schema: spec.schema });
}

function format(instance: AgentFunction, value: unknown, data: unknown): string {
  try {
    const text = instance.format?.(value as never);
    if (typeof text === "string") return text;
  } catch {
    // The call has happened. Reporting it as failed would invite the model to pay twice.
  }
  if (value === undefined) return "Done.";
  if (typeof value === "number") return String(value);
  return typeof data === "string" ? data : JSON.stringify(data);
}
