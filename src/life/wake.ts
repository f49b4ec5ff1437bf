import type { PromptVersion } from "../context.js";
import { scoreForecasts } from "../economy/forecasts.js";
import { getThinkingToday } from "../economy/thinking.js";
import type { Usage } from "../engine/brain.js";
import { startDeadline } from "../engine/deadline.js";
import type { Step } from "../engine/events.js";
import type { Judge } from "../engine/verification.js";
import { describeError, UsageError } from "../errors.js";
import { discoverMarkets } from "../markets/discover.js";
import { getPrompt } from "../memory/prompt.js";
import { paused } from "../wallet/journal.js";
import { checkFailures, watch } from "./alerts.js";
import { checkPrices, usualBrain } from "./chooseBrains.js";
import { createLifeRegistry } from "./createContext.js";
import type { Life } from "./life.js";
import { createThinker } from "./meter.js";
import { hasModel } from "./models.js";
import { sendHeartbeat } from "./notify.js";
import { isWorthThinking, markSeen } from "./novelty.js";
import { reviewProbation } from "./probation.js";
import { openSession, type Session, using } from "./session.js";
import type { Status } from "./status.js";
import { takeStock } from "./takeStock.js";
import { type Stage, think } from "./think.js";
import { catchUp, doUpkeep } from "./upkeep.js";
import { measureVitals, type Standing } from "./vitals.js";
import { beginWaking, type WakingOutcome } from "./wakings.js";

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

export type Waking = {
  id: number;
  outcome: WakingOutcome;
  answer: string | undefined;
  /** Why it ended, unless the brain chose to. */
  reason: string | undefined;
  /** Whether the judge passed the task. `undefined` without one. */
  verified: boolean | undefined;
  brain: string;
  steps: Step[];
  /** Of all its thinking, forecasts and searches included. */
  usage: Usage;
  /** `undefined` when the chain could not be read. */
  status: Status | undefined;
  prompt: { before: PromptVersion; after: PromptVersion };
};

type Ending = Pick<Waking, "outcome" | "answer" | "reason" | "verified" | "brain" | "steps"> & {
  /** The last look at the chain, if nothing has happened since. */
  standing?: Standing;
};

/** Lease, reconcile, upkeep, brief, think, record. It throws only if it could not begin. */
export async function wake(life: Life, options: WakeOptions): Promise<Waking> {
  const { settings, store } = life;
  const { signal, verify } = options;
  const task = options.task && life.scrub(options.task);
  const thinker = createThinker(usualBrain(life));
  let session: Session;
  const registry = createLifeRegistry(life, {
    payer: "brain",
    thinker,
    getOmen: async () => session.omen,
    getSession: async () => session,
  });
  await checkPrices(life);
  if (verify && !task) throw new UsageError("There is nothing to verify. Give a task with --task.");
  if (verify === true && !hasModel(settings)) {
    throw new UsageError(
      "A model has to judge the task. Set OPENAI_API_KEY or OPENAI_BASE_URL, or leave out --verify.",
    );
  }

  const overrun = new AbortController();
  return using(
    openSession(life, { purpose: "wake", thinker, signal: overrun.signal }),
    async (opened) => {
      session = opened;
      const before = await readPrompt(life);
      const recorder = await beginWaking(store, {
        brain: thinker.name,
        task,
        promptVersion: before.version,
        functions: registry.functions,
      });
      thinker.waking = recorder.id;
      thinker.onUsage = recorder.usage;

      // The clock starts once the chain is open: starting a local one is no part of the budget.
      const deadline = startDeadline(settings.MAX_SECONDS, signal);
      if (deadline.signal.aborted) overrun.abort();
      deadline.signal.addEventListener("abort", () => overrun.abort());
      const stage = {
        session,
        recorder,
        registry,
        task,
        verify,
        signal,
        endsAt: performance.now() + settings.MAX_SECONDS * 1000,
      };
      try {
        const { standing, ...ending } = await live(life, stage, options).catch((error) =>
          unthinking(life, "failed", life.scrub(describeError(error))),
        );
        await recorder.end(ending);
        const restored = await reviewProbation(life, { waking: recorder.id });
        if (restored)
          life.emit({
            type: "notice",
            text: `The prompt failed its probation (${restored.note}).`,
          });
        await checkFailures(life);
        if (ending.outcome !== "failed") await sendHeartbeat(life);
        const status = await takeStock(life, session, standing).catch(() => undefined);
        return {
          id: recorder.id,
          ...ending,
          usage: thinker.usage,
          status,
          prompt: { before, after: await readPrompt(life) },
        };
      } finally {
        deadline.release();
      }
    },
  );
}

async function live(life: Life, stage: Stage, { ifNeeded }: WakeOptions): Promise<Ending> {
  const { session, task } = stage;
  const { omen } = session;
  const found = await catchUp(session);
  if (await paused.get(life.store)) {
    return {
      ...unthinking(
        life,
        "paused",
        "The operator has paused this agent. `tardigrade resume` lifts the pause.",
      ),
      standing: found,
    };
  }

  await measureVitals(life, found, { keep: true });
  const standing = await doUpkeep(life, session, found);
  const { head } = standing.account;
  // Together they share a round trip. A search that fails here is tried again, and reported, by `think`.
  const [, discovery] = await Promise.all([
    scoreForecasts(omen, head),
    ifNeeded && discoverMarkets(omen, head).catch(() => "failed"),
  ]);
  if (discovery === "failed") omen.notice("New markets could not be looked for.");

  const { tier } = await measureVitals(life, standing);
  if (ifNeeded && !task && !(await isWorthThinking(omen, { standing, tier }))) {
    const reason =
      tier === "hibernating"
        ? "The agent is hibernating until a top-up or a win."
        : "Nothing has changed that is worth thinking about.";
    return { ...unthinking(life, "idle", reason), standing };
  }
  const { hasSeen, ...ending } = await think(life, stage, standing);
  const isStarved =
    !hasSeen &&
    ending.reason?.includes("MAX_DAILY_THINKING_XDAI") &&
    (await getThinkingToday(life.store)) === 0n;
  await watch(
    life,
    "cap-too-low",
    isStarved
      ? `The agent can never think: one request may cost more than the daily cap. ${ending.reason}`
      : false,
  );
  const until = await catchUp(session).catch(() => undefined);
  if (hasSeen && ending.outcome !== "failed" && tier !== "hibernating")
    await markSeen(omen, { since: standing, until: until ?? standing });
  return until ? { ...ending, standing: until } : ending;
}

function unthinking(life: Life, outcome: WakingOutcome, reason: string): Ending {
  return {
    outcome,
    reason,
    answer: undefined,
    verified: undefined,
    brain: usualBrain(life),
    steps: [],
  };
}

async function readPrompt({ store }: Life): Promise<PromptVersion> {
  const { version, text } = await getPrompt(store);
  return { version, text };
}
