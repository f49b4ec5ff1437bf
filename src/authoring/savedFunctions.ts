import { z } from "zod";
import { AgentFunction, type Effect, type FunctionClass, strongest } from "../engine/function.js";
import { formatCall, parseCall } from "../engine/parseCall.js";
import type { FunctionSpec, Registry } from "../engine/registry.js";
import { isRecord } from "../engine/values.js";
import { describeError, RefusalError, TardigradeError } from "../errors.js";
import { checkCode } from "../forecasting/rules/rules.js";
import { readChainClock } from "../memory/clock.js";
import { isLesson } from "../memory/lessons.js";
import { type CodeOrigin, defineSavedCode } from "../memory/savedCode.js";
import { removeRepeats } from "../memory/timers.js";
import { toLine } from "../research/searchService.js";
import type { Runtime } from "../runtime.js";
import type { Tables } from "../store/schema.js";
import type { Store } from "../store/store.js";

/** One version of a Function that the agent wrote. */
export type SavedFunction = Tables["functions"];

type FunctionTexts = Pick<SavedFunction, "name" | "description" | "code" | "example">;

/** The part of the context that runs a saved Function's code. It is no part of the public one. */
export type SavedFunctionContext = { runSaved(code: string, args: unknown): Promise<unknown> };

/** In characters. The description and the example are a line each, which every request carries. */
const MAX_LENGTH = { line: 200, code: 4000 };
/** Failures in a row. */
const MAX_FAULTS = 3;
const SAMPLE = "async ({ n }) => await Sum({ a: n, b: n })";

const saved = defineSavedCode<SavedFunction>({
  table: "functions",
  noun: "Function",
  maxActive: 10,
  fresh: { calls: 0, failures: 0, failure: null },
});

export const { list: listSavedFunctions, listActive: listActiveFunctions } = saved;

/** Brings the registry up to date with the store. An operator who has switched `SaveFunction` off gets none. */
export async function offerSavedFunctions(
  runtime: Pick<Runtime, "store" | "scrub">,
  registry: Registry,
): Promise<void> {
  if (!registry.reserved.has("SaveFunction")) return;
  const active = await listActiveFunctions(runtime.store);
  registry.offerSaved(
    active.map((it) => toClass(runtime, it, getEffect(it, { active, registry }))),
  );
}

/** The strongest effect among the Functions that its code names, and those that theirs names in turn. */
export function getEffect(
  own: Pick<SavedFunction, "code">,
  { active, registry }: { active: readonly FunctionTexts[]; registry: Registry },
): Effect {
  const names = namesIn(own);
  // A set is also walked through what is added to it on the way.
  for (const name of names)
    for (const it of active) if (it.name === name) for (const more of namesIn(it)) names.add(more);
  const called = registry.functions.filter((it) => !it.isSaved && names.has(it.name));
  return strongest(called.filter(isScriptable).map(({ effect }) => effect));
}

export function isScriptable({ scriptable }: FunctionSpec): boolean {
  return scriptable !== false;
}

export function namesIn({ code }: Pick<SavedFunction, "code">): Set<string> {
  return new Set(code.match(/\w+/g));
}

/** The texts as they are stored. Throws `RefusalError` for what cannot be saved. */
export async function checkFunction(
  { name, ...given }: FunctionTexts,
  { reserved }: Pick<Registry, "reserved">,
): Promise<FunctionTexts> {
  if (!/^[A-Z]\w{1,39}$/.test(name))
    throw new RefusalError("A Function's name is 2 to 40 letters and digits, a capital first.");
  // A model's call is matched whatever its case.
  const isTaken = [...reserved].some((it) => it.toLowerCase() === name.toLowerCase());
  if (isTaken || isLesson(name) || name in globalThis)
    throw new RefusalError(`The name ${name} is taken. Choose another.`);

  const description = given.description.replace(/[\s\p{Cc}\p{Cf}]+/gu, " ").trim();
  const example = formatCall(name, readExample({ name, ...given }));
  for (const [part, { length }] of Object.entries({ description, example }))
    if (length === 0 || length > MAX_LENGTH.line)
      throw new RefusalError(`Give the ${part} in 1 to ${MAX_LENGTH.line} characters.`);
  const code = await checkCode(given.code, { maxChars: MAX_LENGTH.code, sample: SAMPLE });
  return { name, description, example, code };
}

export const saveFunction: typeof saved.save = saved.save;

/** Its timers end with it, or they would pass to whatever has its name next. */
export function retireFunction(
  store: Store,
  options: CodeOrigin & { name: string },
): Promise<void> {
  return store.transaction(async (store) => {
    await saved.retireByName(store, options);
    await removeRepeats(store, ({ name }) => name === options.name);
  });
}

function readExample({ name, example }: FunctionTexts): Record<string, unknown> {
  const problem = `The example must be a call that names each argument, such as ${name}(n=2).`;
  try {
    const call = parseCall(example);
    // As its code would call it, the arguments are one object.
    const [args] = Array.isArray(call.args) && call.args.length === 1 ? call.args : [call.args];
    const named = z.record(z.string().regex(/^[A-Za-z]\w*$/), z.unknown()).safeParse(args).data;
    if (named && call.name === name) return named;
  } catch (cause) {
    throw new RefusalError(`${problem} ${describeError(cause)}`, { cause });
  }
  throw new RefusalError(problem);
}

function toClass(
  runtime: Pick<Runtime, "store" | "scrub">,
  version: SavedFunction,
  effect: Effect,
): FunctionClass {
  const example = readExample(version);
  const shape = Object.entries(example).map(([key, value]) => [key, schemaOf(value)]);
  class Saved extends AgentFunction {
    description = version.description;
    override parameters = z.object(Object.fromEntries(shape));
    override example = example;
    override readonly effect = effect;

    call(args: unknown, { runSaved }: SavedFunctionContext) {
      return runOnRecord(runtime, version, () => runSaved(version.code, args));
    }

    /** As JSON, since it may hand on a stranger's text. */
    override format(data: unknown) {
      return JSON.stringify(data) ?? "Done.";
    }
  }
  return Object.defineProperty(Saved, "name", { value: version.name });
}

/** It must accept `value`: a saved Function that fails its own example would fail every waking. */
function schemaOf(value: unknown): z.ZodType {
  if (typeof value === "number") return z.number();
  if (typeof value === "string") return z.string();
  if (typeof value === "boolean") return z.boolean();
  if (!Array.isArray(value)) return isRecord(value) ? z.looseObject({}) : z.unknown();
  const alike = z.array(schemaOf(value[0]));
  return alike.safeParse(value).success ? alike : z.array(z.unknown());
}

/** Counts the call, and retires a version that keeps failing. */
async function runOnRecord(
  { store, scrub }: Pick<Runtime, "store" | "scrub">,
  { name, version }: SavedFunction,
  run: () => Promise<unknown>,
): Promise<unknown> {
  const find = async () =>
    (await listActiveFunctions(store)).find((it) => it.name === name && it.version === version);
  // The operator may have retired it from another process.
  if (!(await find())) throw new RefusalError(`${name} has been retired or replaced.`);
  const [ending] = await Promise.allSettled([run()]);

  const row = await find();
  if (ending.status === "fulfilled") {
    if (row) await saved.update(store, row, { calls: row.calls + 1, faults: 0 });
    return ending.value;
  }
  if (!row) throw ending.reason;
  const failure = toLine(scrub(describeError(ending.reason)), 200);
  const counts = { calls: row.calls + 1, failures: row.failures + 1, faults: row.faults + 1 };
  await saved.update(store, row, { ...counts, failure });
  if (counts.faults < MAX_FAULTS) throw ending.reason;

  const reason = `it failed ${MAX_FAULTS} times in a row, last with ${JSON.stringify(failure)}`;
  const now = Math.floor((await readChainClock(store)) / 1000);
  await removeRepeats(store, (it) => it.name === name);
  throw new TardigradeError(await saved.retire(store, row, { by: "record", reason, now }));
}
