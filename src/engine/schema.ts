import { z } from "zod";
import { UsageError } from "../errors.js";
import { isRecord } from "./values.js";

/** The part of JSON Schema that binding and help text read. */
export type Schema = {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  const?: unknown;
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
};

const NUMBER = /^[+-]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** What a model must send, less the keywords that cost tokens and teach it nothing. */
export function toSchema(parameters: z.ZodObject): Schema {
  const { $schema: _, ...schema } = z.toJSONSchema(parameters, {
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema: node }) {
      if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
      if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
      if (node.minLength === 1) delete node.minLength;
      if (node.additionalProperties === false) delete node.additionalProperties;
      if (node.format) delete node.pattern;
    },
  });
  return schema as Schema;
}

/** The alternatives that a schema allows, each with a single type. */
export function listOptions(schema: Schema): Schema[] {
  if (schema.anyOf) return schema.anyOf.flatMap(listOptions);
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : [schema];
}

/** The arguments by name, and as `parameters` parse them. Throws `UsageError` with all that is wrong. */
export function validate(
  args: unknown,
  { parameters, schema }: { parameters: z.ZodObject; schema: Schema },
): { named: unknown; parsed: unknown } {
  const named = bindArguments(schema, args);
  const { data: parsed, error } = parameters.safeParse(named);
  if (!error) return { named, parsed };
  const problems = error.issues.map(({ path, message }) => {
    const isMissing = path.length === 1 && !(String(path[0]) in named);
    const text = isMissing ? "missing" : message.replace(/\.$/, "");
    return path.length > 0 ? `${path.join(".")}: ${text}.` : `${text}.`;
  });
  throw new UsageError(problems.join(" "));
}

/** Names positional arguments and fixes harmless slips of type. */
function bindArguments(schema: Schema, args: unknown): Record<string, unknown> {
  const properties = schema.properties ?? {};
  const names = Object.keys(properties);
  const given = unwrap(args ?? {}, Object.values(properties)[0]);
  if (typeof given !== "object" || given === null)
    throw new UsageError("The arguments must be named or in a list.");

  const bound = new Map<string, unknown>();
  for (const [key, value] of Object.entries(given)) {
    const name = /^\d+$/.test(key) ? names[Number(key)] : key;
    if (name === undefined)
      throw new UsageError(`Too many arguments: it takes ${names.join(", ") || "none"}.`);
    if (!names.includes(name))
      throw new UsageError(`Unknown argument "${name}": it takes ${names.join(", ") || "none"}.`);
    if (bound.has(name)) throw new UsageError(`"${name}" is given twice.`);
    bound.set(name, value);
  }
  return coerceFields(schema, Object.fromEntries(bound));
}

/** `Sum({"a": 2, "b": 3})` means `Sum(a=2, b=3)`, unless the first parameter takes an object. */
function unwrap(args: unknown, first: Schema = { type: "null" }): unknown {
  if (!Array.isArray(args) || args.length !== 1 || !isRecord(args[0])) return args;
  return listOptions(first).some(({ type = "object" }) => type === "object") ? args : args[0];
}

function coerceFields(schema: Schema, record: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(record)
      .filter(([key, value]) => value !== undefined && (value !== null || keepsNull(schema, key)))
      .map(([key, value]) => [key, coerce(schema.properties?.[key] ?? {}, value)]),
  );
}

function keepsNull({ required, properties }: Schema, key: string): boolean {
  return !properties?.[key] || required?.includes(key) === true;
}

function coerce(schema: Schema, value: unknown): unknown {
  const options = listOptions(schema);
  const find = (...types: string[]) => options.find(({ type }) => types.includes(String(type)));
  if (Array.isArray(value)) return value.map((item) => coerce(find("array")?.items ?? {}, item));
  if (isRecord(value)) return coerceFields(find("object") ?? {}, value);

  const takesText = options.some((o) => o.type === "string" && !o.enum && o.const === undefined);
  const takesNumber = find("number", "integer");
  if (typeof value === "string" && !takesText) {
    if (takesNumber && NUMBER.test(value.trim())) return Number(value);
    if (find("boolean") && /^(true|false)$/i.test(value)) return value.toLowerCase() === "true";
  }
  if (typeof value === "number" && takesText && !takesNumber) return String(value);
  return value;
}
