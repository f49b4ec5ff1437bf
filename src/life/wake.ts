import type { PromptVersion } from "../context.js";
import { addUsage, type Brain, NO_USAGE, type Usage } from "../engine/brain.js";
import type { Step } from "../engine/events.js";
import { runLoop } from "../engine/loop.js";
import type { Registry } from "../engine/registry.js";
import { describeError } from "../errors.js";
import { getSettledBets } from "../markets/positions.js";
import { searchMarkets } from "../markets/search.js";
import { toView } from "../markets/vet.js";
import { getPrompt } from "../memory/prompt.js";
import { composeSystemPrompt } from "../memory/systemPrompt.js";
import { defineState } from "../store/state.js";
import { paused } from "../wallet/journal.js";
import { checkFailures } from "./alerts.js";
import { chooseBrains } from "./brains.js";
import { writeBriefing } from "./briefing.js";
import { createLifeRegistry } from "./createContext.js";
import type { Life } from "./life.js";
import { sendHeartbeat } from "./notify.js";
import { openSession, type Session, using } from "./session.js";
import { type Standing, type Status, toStatus } from "./status.js";
import { catchUp, doUpkeep, takeStock } from "./upkeep.js";
import { beginWaking, type Recorder, type WakingOutcome } from "./wakings.js";

export type WakeOptions = {
  /** Something to work on. It passes the same guard as anything else. */
  task?: string | undefined;
  /** Ends the waking early, once a payment in flight has been seen to. */
  signal?: AbortSignal | undefined;
};

export type Waking = {
  id: number;
  outcome: WakingOutcome;
  answer: string | undefined;
  /** Why it ended, unless the brain chose to. */
  reason: string | undefined;
  brain: string;
  steps: Step[];
  usage: Usage;
  /** `undefined` when the chain could not be read. */
  status: Status | undefined;
  prompt: { before: PromptVersion; after: PromptVersion };
};

type Ending = Pick<Waking, "outcome" | "answer" | "reason" | "brain" | "steps">;

/** What the parts of one waking share. */
type Stage = {
  session: Session;
  recorder: Recorder;
  registry: Registry;
  brains: { brain: Brain; fallback?: Brain };
  task: string | undefined;
  signal: AbortSignal | undefined;
  /** By `performance.now()`. */
  endsAt: number;
  usage: Usage;
};

/** The chain time up to which settled bets have been told of. */
const briefedUntil = defineState<number>("briefedUntil");

/** Lease, reconcile, upkeep, brief, think, record. It throws only if it could not begin. */
export async function wake(life: Life, options: WakeOptions): Promise<Waking> {
  const { settings, store } = life;
  const task = options.task && life.scrub(options.task);
  let session: Session;
  const getWaking = () => session.waking;
  const registry = createLifeRegistry(life, {
    payer: "brain",
    getWaking,
    getOmen: async () => session.omen,
    getSession: async () => session,
  });
  const brains = await chooseBrains(life, { task, getWaking });

  const deadline = new AbortController();
  const stop = () => deadline.abort();
  return using(openSession(life, { purpose: "wake", signal: deadline.signal }), async (opened) => {
    session = opened;
    const before = await readPrompt(life);
    const recorder = await beginWaking(store, {
      brain: brains.brain.name,
      task,
      promptVersion: before.version,
    });
    session.waking = recorder.id;

    const timer = setTimeout(stop, settings.MAX_SECONDS * 1000);
    options.signal?.addEventListener("abort", stop);
    if (options.signal?.aborted) stop();
    const endsAt = performance.now() + settings.MAX_SECONDS * 1000;
    const stage: Stage = {
      session,
      recorder,
      registry,
      brains,
      task,
      signal: options.signal,
      endsAt,
      usage: NO_USAGE,
    };

    const ending = await live(life, stage).catch((error) =>
      unthinking(stage, "failed", life.scrub(describeError(error))),
    );
    await recorder.end(ending);
    await checkFailures(life);
    if (ending.outcome !== "failed") await sendHeartbeat(life);
    const status = await takeStock(life, session).catch(() => undefined);
    clearTimeout(timer);
    options.signal?.removeEventListener("abort", stop);
    return {
      id: recorder.id,
      ...ending,
      usage: stage.usage,
      status,
      prompt: { before, after: await readPrompt(life) },
    };
  });
}

async function live(life: Life, stage: Stage): Promise<Ending> {
  const { session } = stage;
  const standing = await catchUp(session);
  if (await paused.get(life.store))
    return unthinking(
      stage,
      "paused",
      "The operator has paused this agent. `tardigrade resume` lifts the pause.",
    );
  return think(life, stage, await brief(life, stage, await doUpkeep(life, session, standing)));
}

async function brief(
  life: Life,
  { session, recorder, brains, task }: Stage,
  standing: Standing,
): Promise<string> {
  const { settings, store } = life;
  const { head } = standing.account;
  const markets = await searchMarkets(session.omen, { head }).catch((error) => {
    session.omen.notice(`Markets could not be read. ${describeError(error)}`);
    return undefined;
  });
  const settled = await getSettledBets(store, {
    since: ((await briefedUntil.get(store)) ?? 0) + 1,
  });
  const status = await toStatus(life, standing);
  const briefing = life.scrub(
    writeBriefing({
      status,
      settings,
      settled,
      task,
      news: session.news,
      markets: markets?.map((market) => toView(market, settings)),
    }),
  );

  await briefedUntil.set(store, head.time);
  await recorder.update({ briefing });
  life.emit({ type: "waking", id: recorder.id, brain: brains.brain.name, briefing });
  return briefing;
}

async function think(life: Life, stage: Stage, briefing: string): Promise<Ending> {
  const { settings, store } = life;
  const { recorder, registry, signal } = stage;
  const seconds = Math.max(0, Math.ceil((stage.endsAt - performance.now()) / 1000));
  const { usage: _, ...ending } = await runLoop({
    ...stage.brains,
    ...{ registry, briefing, signal },
    system: async () => composeSystemPrompt({ own: (await getPrompt(store)).text }),
    budget: { steps: settings.MAX_STEPS, tokens: settings.MAX_TOKENS, seconds },
    async onEvent(event) {
      if (event.type === "step") await recorder.step(event.step);
      if (event.type === "thought") {
        stage.usage = addUsage(stage.usage, event.usage);
        await recorder.usage(stage.usage);
      }
      life.emit(event);
    },
  });
  return ending;
}

function unthinking({ brains }: Stage, outcome: WakingOutcome, reason: string): Ending {
  return { outcome, reason, answer: undefined, brain: brains.brain.name, steps: [] };
}

async function readPrompt({ store }: Life): Promise<PromptVersion> {
  const { version, text } = await getPrompt(store);
  return { version, text };
}
