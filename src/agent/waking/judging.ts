import type { Judge } from "../../engine/verification.js";
import { describeError, RefusalError } from "../../errors.js";
import { profitOf } from "../../ledger/books.js";
import { findWorth } from "../../ledger/netWorth.js";
import type { Tier } from "../../ledger/runway.js";
import { llmJudge } from "../../llm/brain/judge.js";
import { metered, type UsageMeter } from "../../llm/meter.js";
import { hasModel, meteredModel } from "../../llm/models.js";
import { listFiles } from "../../memory/files.js";
import { closeGoal, type Goal, getOpenGoal, isGoalDue } from "../../memory/goals.js";
import { describePayments } from "../../operator/ledgerFacts.js";
import type { Status } from "../../operator/status.js";
import type { Settings } from "../../settings/load.js";
import type { Store } from "../../store/store.js";
import type { Asker } from "../../trading/opinions.js";
import { getTrackRecords } from "../../trading/predictAndSize.js";
import { showXdai } from "../../utils/amounts.js";
import { DAY, isoTime } from "../../utils/time.js";
import { secondsLeft, type WakingState } from "./waking.js";

/** How long a goal that is due waits for a judge who is down or unaffordable. */
const PATIENCE = 3 * DAY;

/** By default a separate call to the model, which is shown what this waking really paid beside its trace. */
export function chooseJudge(
  { settings, store, recorder, verify, task = "" }: WakingState,
  { meter, tier }: { meter: UsageMeter; tier: Tier },
): Judge | undefined {
  if (!verify) return undefined;
  if (verify !== true) return metered(verify, { meter, store, source: "judge" });
  if (tier === "hibernating")
    return () => Promise.reject(new RefusalError("The agent is hibernating, and needs a top-up."));
  const getFacts = () => describePayments(store, ({ waking }) => waking === recorder.id);
  return judge(settings, { meter, task, getFacts });
}

/** Judges the open goal if it is due. Returns the line that tells the agent, if it was closed. */
export async function judgeGoal(
  waking: WakingState,
  { meter, status, ...asker }: Asker & { status: Status },
): Promise<string | undefined> {
  const { settings, store, scrub, emit } = waking;
  const goal = await getOpenGoal(store);
  const now = status.time.getTime() / 1000;
  if (!goal || !isGoalDue(goal, now) || status.tier === "hibernating") return undefined;

  let closing: Parameters<typeof closeGoal>[1] = {
    status: "unjudged",
    verdict: "There is no model to judge it.",
  };
  if (hasModel(settings)) {
    const task = `Goal: ${goal.goal}\nIt is met if: ${goal.test}`;
    const getFacts = () => describeProgress(store, { ...asker, goal, status });
    const signal = waking.marketClient.signal ?? AbortSignal.timeout(secondsLeft(waking) * 1000);
    const attempt = { answer: undefined, steps: [], signal, addUsage() {} };
    try {
      const { passed, critique } = await judge(settings, { meter, task, getFacts })(attempt);
      closing = { status: passed ? "met" : "missed", verdict: scrub(critique) };
    } catch (error) {
      const verdict = scrub(describeError(error));
      emit({ type: "notice", text: `The goal could not be judged. ${verdict}` });
      if (now < goal.dueAt + PATIENCE) return undefined;
      closing = { status: "unjudged", verdict };
    }
  }
  await closeGoal(store, closing);
  return `Your goal ${JSON.stringify(goal.goal)} fell due, and is ${closing.status}: ${JSON.stringify(closing.verdict.slice(0, 300))}`;
}

function judge(
  settings: Settings,
  { meter, ...options }: { meter: UsageMeter; task: string; getFacts(): Promise<string> },
): Judge {
  return llmJudge({
    ...options,
    model: meteredModel(settings, meter),
    maxContextTokens: settings.MAX_CONTEXT_TOKENS,
  });
}

async function describeProgress(
  store: Store,
  { goal, status, ...asker }: Omit<Asker, "meter"> & { goal: Goal; status: Status },
): Promise<string> {
  const { netWorth, positions } = status;
  const then = await findWorth(store, goal.setAt);
  const describeWorth = (worth: bigint, profit: bigint) =>
    `net worth ${showXdai(worth)} xDAI, profit after all costs ${showXdai(profit)}`;
  const files = (await listFiles(store))
    .slice(0, 20)
    .map(({ name, size }) => `${JSON.stringify(name)} (${size} bytes)`);
  return [
    then &&
      `When it was set, at ${isoTime(goal.setAt)}: ${describeWorth(then.netWorth, then.profit)}.`,
    `Now, at ${status.time.toISOString()}: ${describeWorth(netWorth, profitOf(status))}, ${showXdai(status.xdai)} native xDAI, ${positions.length} positions.`,
    ...(await getTrackRecords(store, asker)).map(
      (record) => `Forecasts: ${JSON.stringify(record)}`,
    ),
    `Files: ${files.join(", ") || "none"}.`,
    await describePayments(store, ({ signedAt }) => signedAt >= goal.setAt),
  ]
    .filter(Boolean)
    .join("\n");
}
