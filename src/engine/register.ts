import { describeError, UsageError } from "../errors.js";
import type { AgentFunction, Effect, FunctionClass } from "./function.js";
import { formatCall } from "./parseCall.js";
import { type Schema, toSchema, validate } from "./schema.js";
import { toJson } from "./values.js";

export type FunctionSpec = {
  name: string;
  description: string;
  effect: Effect;
  /** As call text: `Sum(a=2, b=3)`. */
  example: string;
  /** JSON Schema of the arguments. */
  schema: object;
  /** `false` where the model's code and timers may not call it. */
  scriptable?: false;
  /** Hours between its calls with no model. */
  every?: number;
  /** Set for one that the agent wrote. */
  isSaved?: true;
};

/** The `parts` of the context that are one Function's alone. With `problems` it is not offered. */
export type Equip = (
  name: string,
  instance: AgentFunction,
) => { parts: object; problems: readonly string[] };

export type Registered = ReturnType<Equip> & {
  Class: FunctionClass;
  instance: AgentFunction;
  spec: FunctionSpec;
};

/** Of the classes whose example has passed. Each waking registers them again. */
const schemas = new WeakMap<FunctionClass, Schema>();

/** Checks a class, and describes it. Throws `UsageError` if it is not usable. */
export function register(Class: FunctionClass, equip: Equip): Registered {
  const { name } = Class;
  try {
    if (!/^[A-Za-z]\w{0,63}$/.test(name)) throw new UsageError("Name it in letters and digits.");
    const instance = new Class();
    const { description, effect, every, scriptable } = instance;
    if (!description) throw new UsageError("Give it a description.");
    if (typeof instance.call !== "function") throw new UsageError("Give it a call method.");
    if (!["read", "write", "spend"].includes(effect))
      throw new UsageError('Its effect must be "read", "write" or "spend".');
    if (instance.maxCost !== undefined && typeof instance.maxCost !== "function")
      throw new UsageError("Its maxCost must be a method that returns wei.");
    if (instance.maxCost && effect !== "spend")
      throw new UsageError('It has a maxCost, so its effect must be "spend".');
    if (every !== undefined && !(Number.isFinite(every) && every > 0))
      throw new UsageError("Its every must be a number of hours above 0.");
    const equipment = equip(name, instance);
    const schema = schemas.get(Class) ?? checkedSchema(instance);
    schemas.set(Class, schema);
    const example = formatCall(name, toJson(instance.example) as Record<string, unknown>);
    const spec: FunctionSpec = { name, description, effect, example, schema };
    if (!(scriptable ?? !callsFetch(Class))) spec.scriptable = false;
    if (every) spec.every = every;
    return { Class, instance, spec, ...equipment };
  } catch (cause) {
    throw new UsageError(`Function ${name} is not usable. ${describeError(cause)}`, { cause });
  }
}

/** The context cannot refuse what a Function fetches by itself. */
function callsFetch(Class: unknown): boolean {
  if (typeof Class !== "function") return false;
  return /\bfetch\(/.test(String(Class)) || callsFetch(Object.getPrototypeOf(Class));
}

function checkedSchema({ parameters, example }: AgentFunction): Schema {
  const schema = toSchema(parameters);
  try {
    validate(example, { parameters, schema });
    return schema;
  } catch (error) {
    throw new UsageError(`Its example fails its own parameters. ${describeError(error)}`);
  }
}
