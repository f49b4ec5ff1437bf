import type { Head } from "../../chain/rpc.js";
import type { PromptVersion } from "../../context.js";
import { addUsage, type Usage } from "../../engine/brain.js";
import type { Step, Tracer } from "../../engine/events.js";
import type { LoopResult } from "../../engine/loop.js";
import type { Registry } from "../../engine/registry.js";
import type { Judge } from "../../engine/verification.js";
import { describeError } from "../../errors.js";
import { createMeter, type UsageMeter } from "../../llm/meter.js";
import type { Portfolio } from "../../markets/finances.js";
import { searchMarkets } from "../../markets/search.js";
import type { LiveMarket } from "../../markets/venue.js";
import { beginWaking, type Recorder } from "../../memory/history/recorder.js";
import type { WakingOutcome } from "../../memory/history/wakings.js";
import { getPrompt } from "../../memory/prompt.js";
import type { Status } from "../../operator/status.js";
import type { Runtime } from "../../runtime.js";
import type { Caller } from "../../wallet/payment.js";
import { duringWaking, type Session } from "../session/session.js";
import type { Turns } from "../session/turns.js";

export type WakeOptions = {
  /** Something to work on. It passes the same guard as anything else. */
  task?: string | undefined;
  /** Has the model, or this judge, hold the answer to the trace and the ledger. Needs a `task`. */
  verify?: boolean | Judge | undefined;
  /** Do only the upkeep, unless something has changed that is worth a model call. Default false. */
  ifNeeded?: boolean | undefined;
  /** Ends the waking early. A payment that is then in flight is followed up by the next. */
  signal?: AbortSignal | undefined;
};

export type Waking = Omit<LoopResult, "outcome" | "usage"> & {
  id: number;
  outcome: WakingOutcome;
  /** Of all its thinking, forecasts and searches included. */
  usage: Usage;
  /** `undefined` when the chain could not be read. */
  status: Status | undefined;
  prompt: { before: PromptVersion; after: PromptVersion };
};

/** What the stages of one waking share. */
export type WakingState = Session &
  WakeOptions & {
    registry: Registry;
    /** Set where a watcher wants the wallet too. */
    turns?: Turns | undefined;
    recorder: Recorder;
    /** The name of the brain that thinks when the agent can afford to. */
    brain: string;
    /** Those so far, which each stage adds to. */
    steps: Step[];
    /** The prompt that it woke with. */
    prompt: PromptVersion;
    /** By `performance.now()`. */
    endsAt: number;
  };

/** How the stages ended. `portfolio` is the last look at the chain, if nothing has happened since. */
export type WakingEnding = Pick<Waking, "outcome"> &
  Partial<Pick<Waking, "answer" | "reason" | "verified" | "brain">> & {
    portfolio?: Portfolio | undefined;
  };

/** Stores the start of a waking, and puts the session's chores down to it. */
export async function begin(
  session: Session,
  start: WakeOptions & Pick<WakingState, "registry" | "brain" | "turns">,
): Promise<WakingState> {
  const { brain, task, registry } = start;
  const prompt = await readPrompt(session);
  const begun = { brain, task, promptVersion: prompt.version, functions: registry.functions };
  const recorder = await beginWaking(session.store, begun);
  const endsAt = performance.now() + session.settings.MAX_SECONDS * 1000;
  return { ...start, ...duringWaking(session, recorder.id), recorder, prompt, endsAt, steps: [] };
}

export async function readPrompt({ store }: Runtime): Promise<PromptVersion> {
  const { version, text } = await getPrompt(store);
  return { version, text };
}

/** A meter whose charges add to those that the waking has had so far. */
export function openMeter(waking: WakingState, caller: Caller, sdaiRate?: bigint): UsageMeter {
  const { recorder } = waking;
  const before = recorder.getUsage();
  const onUsage = (usage: Usage) => recorder.usage(addUsage(before, usage));
  return createMeter(waking, { caller, sdaiRate, onUsage });
}

/** The open markets with their prices, unless they cannot be read. */
export function readOpenMarkets(
  { marketClient }: Session,
  head: Head,
): Promise<LiveMarket[] | undefined> {
  return searchMarkets(marketClient, { head }).catch((error): undefined => {
    marketClient.notice(`Markets could not be read. ${describeError(error)}`);
  });
}

/** Lets the watcher bet while `work` waits for a model or for code. A portfolio from before it is then out of date. */
export function whileThinking<result>(
  { turns, custody }: WakingState,
  work: () => Promise<result>,
): Promise<result> {
  return turns ? turns.lend(custody, work) : work();
}

/** Stores and shows the steps that no brain picked. */
export function traceSteps({
  emit,
  recorder,
  steps,
}: Pick<WakingState, "emit" | "recorder"> & { steps?: Step[] }): Tracer {
  return {
    async onEvent(event) {
      if (event.type === "step") {
        steps?.push(event.step);
        await recorder.step(event.step);
      }
      emit(event);
    },
  };
}

export function secondsLeft({ endsAt }: Pick<WakingState, "endsAt">): number {
  return Math.max(0, Math.ceil((endsAt - performance.now()) / 1000));
}
