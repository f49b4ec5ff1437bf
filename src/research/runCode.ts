import { TardigradeError } from "../errors.js";
import { parseJson } from "../utils/parseJson.js";
import { quickjsJob } from "./quickjsJob.js";
import { stripTypes, unfence } from "./readCode.js";
import { runInWorker } from "./runInWorker.js";
import { toLine } from "./searchService.js";

/** All that code can reach. What one of these throws ends the code, which cannot catch it. */
export type CodeHost = {
  /** Each becomes a global. */
  names: readonly string[];
  call(name: string, args: unknown[]): Promise<{ data: unknown } | { error: string }>;
  past(words: unknown, limit: unknown): Promise<unknown>;
};

type RunCodeOptions = {
  /** Default: the code reaches nothing. */
  host?: CodeHost | undefined;
  /** In seconds, without the time that its calls take. Default: 3. */
  timeout?: number | undefined;
  signal?: AbortSignal | undefined;
};

const MAX_CODE_CHARS = 100_000;
const MAX_OUTPUT_CHARS = 2500;

/** As JSON: the arguments of one call, and what a saved Function returns. */
const MAX_DATA_CHARS = 100_000;

const PRELUDE = `(names) => (log, ask) => {
  const { parse, stringify } = JSON;
  const request = (name, args) => {
    const reply = parse(ask(stringify([name, args], plain)));
    if ("error" in reply) throw new Error(reply.error);
    return reply.data;
  };
  for (const name of names) globalThis[name] ??= async (...args) => request(name, args);
  globalThis.past = (...args) => request(null, args);
  const plain = (_, value) => {
    if (value instanceof Map || value instanceof Set) return [...value];
    const isLost = typeof value === "bigint" || (typeof value === "number" && !isFinite(value));
    return isLost || value instanceof Error || value instanceof RegExp ? String(value) : value;
  };
  const show = (value) => {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    try {
      return JSON.stringify(value, plain) ?? "undefined";
    } catch (error) {
      return "[not printable: " + error.message + "]";
    }
  };
  const print = (...values) => log(values.map(show).join(" "));
  globalThis.console = { log: print, info: print, warn: print, error: print, debug: print };
  return show;
}`;

/** Runs JavaScript. `value` is its last value as text, with a promise settled first. */
export async function runCode(
  text: string,
  options: RunCodeOptions = {},
): Promise<{ logs: string[]; value: string | undefined }> {
  if (text.length > MAX_CODE_CHARS)
    throw new TardigradeError(`The code is over ${MAX_CODE_CHARS} characters. Shorten it.`);
  const code = unfence(text);
  const run = (code: string) => evaluate(code, { ...options, maxChars: MAX_OUTPUT_CHARS });
  const first = await run(code);
  const untyped = first.error?.startsWith("SyntaxError") && (await stripTypes(code));
  return unwrap(untyped ? await run(untyped) : first);
}

/** Calls a function expression with one argument, and gives what it returns, as JSON holds it. */
export async function runFunction(
  code: string,
  { args, ...options }: RunCodeOptions & { args: unknown },
): Promise<unknown> {
  const call = `[await (${code}\n)(${JSON.stringify(args)})]`;
  const { value = "" } = unwrap(await evaluate(call, { ...options, maxChars: MAX_DATA_CHARS }));
  const returned = parseJson(value);
  if (Array.isArray(returned)) return returned[0] ?? undefined;
  throw new TardigradeError(`It must return JSON of at most ${MAX_DATA_CHARS} characters.`);
}

async function evaluate(
  code: string,
  { host, maxChars, timeout = 3, signal }: RunCodeOptions & { maxChars: number },
) {
  async function answer(question: string): Promise<string> {
    if (question.length > MAX_DATA_CHARS)
      throw new TardigradeError(`A call's arguments are over ${MAX_DATA_CHARS} characters.`);
    const [name, args] = JSON.parse(question);
    return JSON.stringify(
      name === null
        ? { data: (await host?.past(args[0], args[1])) ?? [] }
        : await host?.call(String(name), Array.from(args)),
    );
  }
  const prelude = `(${PRELUDE})(${JSON.stringify(host?.names ?? [])})`;
  const input = { code, prelude, maxChars };
  const ending = await runInWorker(quickjsJob, { input, timeout, signal, answer });
  if ("exceeded" in ending && ending.exceeded === "time")
    throw new TardigradeError(`The code ran over its limit of ${timeout} s. Make it do less.`);
  if ("exceeded" in ending || ending.output.isFull)
    throw new TardigradeError("The code ran out of memory (64 MB). Make it keep less.");
  return ending.output;
}

function unwrap({ logs, value, error }: Awaited<ReturnType<typeof evaluate>>) {
  if (error === undefined) return { logs, value };
  // Code may throw or log a stranger's text.
  const quote = (text: string, limit: number) => JSON.stringify(toLine(text, limit));
  const details = logs.slice(-5).map((line) => `logged: ${quote(line, 200)}`);
  throw new TardigradeError(`The code failed: ${quote(error, 500)}`, { details });
}
