import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { createContext, Script } from "node:vm";
import type {
  QuickJSContext,
  QuickJSSyncVariant,
  QuickJSWASMModule,
} from "quickjs-emscripten-core";
import { toLine } from "../../research/searchService.js";
import { toSeconds } from "../../utils/time.js";
import type { Question, ResolvedMarket } from "../forecaster.js";
import { searchPast } from "../searchPast.js";

/** `fault` completes "it …", and quotes whatever the rule itself wrote. */
type RuleAnswer = { probability: number | undefined } | { fault: string };

/** `ms` is the time that the rule's own code took. */
type RuleRun = RuleAnswer & { ms: number };

/** `market` is JSON, or empty. */
type RuleInput = { code: string; market: string; past: ReturnType<typeof searchPast> };

type Sandbox = { quickjs: QuickJSWASMModule; isFull: boolean };

// Node has it, but its types come only with those of the DOM.
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number };
};

/** 16 MB, the least that QuickJS starts in. */
const PAGES = 256;
/** QuickJS reports every 10,000 jumps and calls, so this limit is the same on any machine. */
const MAX_REPORTS = 10;
/** For what QuickJS does not count, such as a regular expression. */
const MAX_MS = 80;
/** What `past` gives by default, and at most. A rule pays for each row out of its time. */
const PAST = { usual: 100, most: 1000 };
const TOO_SLOW = "ran too long";

/** Takes away the clock and randomness. Gives a probability, nothing, or the words of a fault. */
const HARNESS = `(source, market, search) => {
  const past = (words, limit) => JSON.parse(search(String(words ?? ""), Number(limit ?? ${PAST.usual})));
  const refuse = (what) => function () { throw new Error("a rule has no " + what); };
  const [RealDate, now] = [Date, refuse("clock: use market.now")];
  Date = function (...args) { return new.target && args.length ? new RealDate(...args) : now(); };
  Object.assign(Date, { now, UTC: RealDate.UTC, parse: RealDate.parse, prototype: RealDate.prototype });
  RealDate.prototype.constructor = Date;
  Math.random = refuse("randomness");
  try {
    const rule = (0, eval)("(" + source + "\\n)");
    if (typeof rule !== "function") throw new TypeError("the code is not a function");
    const given = market ? rule(JSON.parse(market), past) ?? undefined : undefined;
    if (given === undefined || (typeof given === "number" && given >= 0 && given <= 1)) return given;
    return "R" + (typeof given === "number" ? given : typeof given);
  } catch (error) {
    return "T" + String(error).slice(0, 400);
  }
}`;

let compiling: Promise<object> | undefined;
let loading: Promise<Sandbox> | undefined;
/** Only a script's timeout can stop WebAssembly on this thread. No rule's code runs in `node:vm`. */
const watchdog = { script: new Script("work()"), context: createContext({}) };

/**
 * Runs a rule in a QuickJS runtime of its own, so that nothing is left of it for the next market.
 * Without a `question`, it only checks that the code is a function. `history` is what was known then.
 */
export async function runRule(
  code: string,
  question?: Question,
  history: readonly ResolvedMarket[] = [],
): Promise<RuleRun> {
  const market = question ? JSON.stringify(toRuleMarket(question)) : "";
  const input = { code, market, past: searchPast(history) };
  for (let timeout = MAX_MS; ; timeout *= 1.5) {
    const run = await attempt(input, { timeout });
    // A busy machine is no fault of the rule's. It shows as less work than time, or as a late stop.
    const isOnTime = run.ms >= timeout * 0.75 && run.ms <= timeout * 1.15;
    const wasStarved = "fault" in run && run.fault === TOO_SLOW && !isOnTime;
    if (!wasStarved || timeout > 2 * MAX_MS) return run;
  }
}

/** Gives the milliseconds that this process has since been at work, without those that it waited. */
function startStopwatch(): () => number {
  const [startedAt, usage] = [performance.now(), process.cpuUsage()];
  return () => {
    const { user, system } = process.cpuUsage(usage);
    return Math.min(performance.now() - startedAt, (user + system) / 1000);
  };
}

async function attempt(input: RuleInput, { timeout }: { timeout: number }): Promise<RuleRun> {
  loading ??= loadSandbox();
  const mine = loading;
  const sandbox = await mine;
  if (loading !== mine) return attempt(input, { timeout });

  watchdog.context.work = prepare(sandbox, input);
  const elapsed = startStopwatch();
  let result: RuleRun;
  try {
    result = watchdog.script.runInContext(watchdog.context, { timeout });
  } catch (error) {
    // Stopped half way, its memory can no longer be trusted.
    loading = undefined;
    const isTimeout = (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    result = { fault: isTimeout ? TOO_SLOW : "crashed its sandbox", ms: elapsed() };
  }
  if (!sandbox.isFull) return result;
  loading = undefined;
  // It has cost a new sandbox too.
  return { fault: "ran out of memory", ms: MAX_MS + elapsed() };
}

/** Making the runtime is our work, so only what this returns runs on the rule's time. */
function prepare(sandbox: Sandbox, { code, market, past }: RuleInput): () => RuleRun {
  const vm = sandbox.quickjs.newContext();
  let reports = 0;
  vm.runtime.setMaxStackSize(64 * 1024);
  vm.runtime.setInterruptHandler(() => sandbox.isFull || ++reports > MAX_REPORTS);
  const harness = vm.evalCode(HARNESS).unwrap();
  const search = vm.newFunction("search", (words, limit) => {
    const found = past(vm.getString(words), Math.min(vm.getNumber(limit), PAST.most));
    return vm.newString(JSON.stringify(found));
  });
  const args = [vm.newString(code), vm.newString(market), search];
  return () => {
    const elapsed = startStopwatch();
    const ending = vm.callFunction(harness, vm.undefined, args);
    const answer =
      reports > MAX_REPORTS
        ? { fault: "looped too long" }
        : ending.error
          ? { fault: "threw" }
          : readResult(vm, ending.value);
    const ms = elapsed();
    // A sandbox that is full is thrown away whole.
    if (!sandbox.isFull) for (const it of [ending, harness, ...args, vm]) it.dispose();
    return { ...answer, ms };
  };
}

function readResult(
  vm: QuickJSContext,
  value: Parameters<QuickJSContext["typeof"]>[0],
): RuleAnswer {
  const type = vm.typeof(value);
  if (type !== "string")
    return { probability: type === "number" ? vm.getNumber(value) : undefined };
  const text = vm.getString(value);
  const words = toLine(text.slice(1), 160);
  return text.startsWith("R")
    ? { fault: `returned ${words}, and not a number from 0 to 1 or undefined` }
    : { fault: `threw ${JSON.stringify(words)}` };
}

async function loadSandbox(): Promise<Sandbox> {
  const { resolve } = createRequire(import.meta.url);
  compiling ??= readFile(resolve("@jitl/quickjs-wasmfile-release-sync/wasm")).then(
    WebAssembly.compile,
  );
  const [wasmModule, { newQuickJSWASMModuleFromVariant, newVariant }, build] = await Promise.all([
    compiling,
    import("quickjs-emscripten-core"),
    import("@jitl/quickjs-wasmfile-release-sync"),
  ]);
  // QuickJS's own limit miscounts under WASM, so the memory itself is fixed.
  const wasmMemory = new WebAssembly.Memory({ initial: PAGES, maximum: PAGES });
  const variant = newVariant(build.default as unknown as QuickJSSyncVariant, {
    wasmMemory,
    wasmModule,
  });
  const sandbox = { quickjs: await newQuickJSWASMModuleFromVariant(variant), isFull: false };
  wasmMemory.grow = () => {
    sandbox.isFull = true;
    throw new RangeError("out of memory");
  };
  // WebAssembly is compiled at first use, which must not be on a rule's time.
  const code = "(it, past) => +/(\\d)/.exec(it)[1] + past().length";
  prepare(sandbox, { code, market: '"a 1"', past: () => [] })();
  return sandbox;
}

function toRuleMarket({ question, category, creator, price, ...dates }: Question) {
  const [createdAt, closesAt, now] = [dates.createdAt, dates.closesAt, dates.now].map(toSeconds);
  return { question, category, creator, price, createdAt, closesAt, now };
}
