import { offerSavedFunctions } from "../authoring/savedFunctions.js";
import type { FunctionCall } from "../engine/parseCall.js";
import { INITIAL_PRECISION, updatePrecision } from "../engine/precision.js";
import type { FunctionSpec, Result } from "../engine/registry.js";
import { describeError } from "../errors.js";
import { hasUnscoredForecasts, scoreForecasts } from "../forecasting/forecasts.js";
import { createMeter, type UsageMeter } from "../llm/meter.js";
import type { MarketClient } from "../markets/client.js";
import { beginWaking, type Recorder } from "../memory/history/recorder.js";
import { getProfile } from "../memory/profiles.js";
import { getPrompt } from "../memory/prompt.js";
import { composeSystemPrompt } from "../memory/systemPrompt.js";
import { createQueue } from "../utils/queue.js";
import type { Caller } from "../wallet/payment.js";
import { paused } from "../wallet/stops.js";
import { grant, registerFunctions } from "./context/createContext.js";
import { tidy } from "./session/ending.js";
import { openOnDemand } from "./session/openOnDemand.js";
import type { AgentRuntime } from "./session/session.js";
import { traceSteps } from "./waking/waking.js";

/** The agent, as a brain that runs elsewhere sees it. */
export type Connection = {
  /** The system prompt when the connection was made. */
  instructions: string;
  /** As of the last call, which may have saved or retired one. */
  readonly functions: FunctionSpec[];
  /** Calls run in turn. A busy wallet is a failed result, like any other. */
  call(call: FunctionCall, options?: { signal?: AbortSignal | undefined }): Promise<Result>;
  /** Waits for the calls that were made, and ends their waking. */
  close(): Promise<void>;
};

type OpenWaking = {
  recorder: Recorder;
  caller: Caller;
  meter: UsageMeter;
  precision: number;
  timer: NodeJS.Timeout;
};

const BRAIN = "mcp";
const UNSCORED = "Forecasts could not be scored.";
const UNENDED = "The end of a waking could not be recorded.";
const PAUSED = "The operator has paused this agent. Until it is resumed, you can only read.";

/**
 * Lets an MCP client think for the agent. Its calls are recorded as a waking, which begins with the
 * first and lasts until `Stop`, `MAX_SECONDS` or `close`. The lease is held only during a spend.
 */
export async function connectMcp(
  runtime: AgentRuntime,
  { allowSpend = false }: { allowSpend?: boolean | undefined } = {},
): Promise<Connection> {
  const { settings, store, extensions } = runtime;
  let waking: OpenWaking | undefined;
  const inTurn = createQueue();

  const registry = registerFunctions(runtime, await extensions.getFunctions());
  await offerSavedFunctions(runtime, registry);
  const prompt = await getPrompt(store);

  async function score(marketClient: MarketClient): Promise<void> {
    await tidy(runtime, UNSCORED, async () =>
      scoreForecasts(marketClient, await marketClient.rpc.getHead()),
    );
  }

  async function begin(): Promise<OpenWaking> {
    const recorder = await beginWaking(store, {
      brain: BRAIN,
      task: undefined,
      promptVersion: prompt.version,
      functions: registry.functions,
    });
    const caller = { role: "brain", name: BRAIN, waking: recorder.id } as const;
    const meter = createMeter(runtime, { caller, onUsage: recorder.usage });
    // A client may stay connected for days, and an open waking looks like one that was killed.
    const expire = async () => waking?.recorder === recorder && end();
    const timer = setTimeout(
      () => tidy(runtime, UNENDED, () => inTurn(expire)),
      settings.MAX_SECONDS * 1000,
    ).unref();
    return { recorder, caller, meter, timer, precision: INITIAL_PRECISION };
  }

  async function end(answer?: string): Promise<void> {
    if (!waking) return;
    const { recorder, timer } = waking;
    waking = undefined;
    clearTimeout(timer);
    const outcome = answer ? "answered" : "stopped";
    await recorder.end({ outcome, answer, reason: undefined, brain: BRAIN });
  }

  async function findRefusal(name: string): Promise<string | undefined> {
    const effect = registry.functions.find((it) => it.name === name)?.effect ?? "read";
    if (effect === "spend" && !allowSpend)
      return `${name} spends, and is offered only if the operator starts the server with --allow-spend.`;
    return effect !== "read" && (await paused.get(store)) ? PAUSED : undefined;
  }

  async function record(open: OpenWaking, call: FunctionCall, result: Result & { ms: number }) {
    const error = registry.measureError(call.name, result);
    open.precision = updatePrecision(open.precision, error);
    const named = { function: runtime.scrub(call.name), args: registry.inspect(call).args };
    const step = { ...result, ...named, error, precision: open.precision };
    await open.recorder.step(step);
    runtime.emit({ type: "call", ...named });
    runtime.emit({ type: "step", step });
    if (result.stop) await end(result.stop.answer);
  }

  async function run(call: FunctionCall, signal: AbortSignal | undefined): Promise<Result> {
    const isFirst = !waking;
    await offerSavedFunctions(runtime, registry);
    waking ??= await begin();
    const open = waking;
    const { caller, meter } = open;
    const { close, ...chain } = openOnDemand(runtime, { caller, signal, prepare: score });
    try {
      // A record can be read without the chain, and there may be no `run` to keep it up to date.
      if (isFirst && (await hasUnscoredForecasts(store)))
        await tidy(runtime, UNSCORED, () => chain.getMarketClient("read"));
      const startedAt = performance.now();
      const refusal = await findRefusal(call.name);
      const access = { ...chain, caller, meter, cannotSpend: !allowSpend };
      const tracer = traceSteps({ ...runtime, ...open });
      const result: Result = refusal
        ? { ok: false, output: refusal, data: null, failure: "refused" }
        : await grant(runtime, registry, access).call(call, { signal, tracer });
      // The call has happened. Reporting it as failed would invite the client to pay twice.
      await tidy(runtime, "A call could not be recorded.", () =>
        record(open, call, { ...result, ms: performance.now() - startedAt }),
      );
      return result;
    } finally {
      await tidy(runtime, "The chain was not available.", close);
    }
  }

  const paper = store.isPaper && "This wallet is on paper: all its money is play money.";
  const persona = [getProfile(settings.PROFILE).persona, paper].filter(Boolean).join("\n\n");
  return {
    instructions: await composeSystemPrompt(store, { persona, own: prompt.text }),
    get functions() {
      return registry.functions.filter(({ effect }) => allowSpend || effect !== "spend");
    },
    call: (call, { signal } = {}) =>
      inTurn(() => run(call, signal)).catch((error) => ({
        ok: false,
        output: runtime.scrub(describeError(error)),
        data: null,
        failure: "error",
      })),
    close: () => tidy(runtime, UNENDED, () => inTurn(() => end())),
  };
}
