import { showXdai } from "../amounts.js";
import { llmJudge } from "../brains/llm/judge.js";
import { profitOf } from "../economy/books.js";
import type { Judge } from "../engine/verification.js";
import { describeError, RefusalError } from "../errors.js";
import { listFiles } from "../memory/files.js";
import { closeGoal, type Goal, getOpenGoal } from "../memory/goals.js";
import { DAY, isoTime } from "../time.js";
import { getTrackRecords } from "./forecasting.js";
import { describePayments } from "./ledgerFacts.js";
import type { Life } from "./life.js";
import type { Thinker } from "./meter.js";
import { hasModel, meteredModel } from "./models.js";
import type { Status } from "./status.js";

/** How long a goal that is due waits for a judge who is down or unaffordable. */
const PATIENCE = 3 * DAY;

/** A separate call to the model, which is shown what this waking really paid beside its trace. */
export function judgeTask(
  life: Life,
  { thinker, tier, task }: { thinker: Thinker; tier: Status["tier"]; task: string },
): Judge {
  if (tier === "hibernating") {
    return () => Promise.reject(new RefusalError("The agent is hibernating, and needs a top-up."));
  }
  return judge(life, {
    thinker,
    task,
    getFacts: () => describePayments(life.store, ({ waking }) => waking === thinker.waking),
  });
}

/** Judges the open goal if it is due. Returns the line that tells the agent, if it was closed. */
export async function judgeGoal(
  life: Life,
  { thinker, status, signal }: { thinker: Thinker; status: Status; signal: AbortSignal },
): Promise<string | undefined> {
  const { store, scrub } = life;
  const goal = await getOpenGoal(store);
  const now = status.time.getTime() / 1000;
  if (!goal || now < goal.dueAt || status.tier === "hibernating") return undefined;

  let closing: Parameters<typeof closeGoal>[1] = {
    status: "unjudged",
    verdict: "There is no model to judge it.",
  };
  if (hasModel(life.settings)) {
    const task = `Goal: ${goal.goal}\nIt is met if: ${goal.test}`;
    const getFacts = () => describeProgress(life, { goal, status, thinker });
    try {
      const { passed, critique } = await judge(life, { thinker, task, getFacts })({
        answer: undefined,
        steps: [],
        signal,
        addUsage() {},
      });
      closing = { status: passed ? "met" : "missed", verdict: scrub(critique) };
    } catch (error) {
      const verdict = scrub(describeError(error));
      life.emit({ type: "notice", text: `The goal could not be judged. ${verdict}` });
      if (now < goal.dueAt + PATIENCE) return undefined;
      closing = { status: "unjudged", verdict };
    }
  }
  await closeGoal(store, closing);
  return `Your goal ${JSON.stringify(goal.goal)} fell due, and is ${closing.status}: ${JSON.stringify(closing.verdict.slice(0, 300))}`;
}

function judge(
  life: Life,
  { thinker, ...options }: { thinker: Thinker; task: string; getFacts(): Promise<string> },
): Judge {
  return llmJudge({
    ...options,
    model: meteredModel(life, thinker),
    maxContextTokens: life.settings.MAX_CONTEXT_TOKENS,
  });
}

async function describeProgress(
  life: Life,
  { goal, status, thinker }: { goal: Goal; status: Status; thinker: Thinker },
): Promise<string> {
  const { db, agent } = life.store;
  const { netWorth, positions } = status;
  const then = await db
    .selectFrom("worth")
    .selectAll()
    .where("agent", "=", agent)
    .where("at", ">=", goal.setAt)
    .orderBy("id")
    .limit(1)
    .executeTakeFirst();
  const describeWorth = (worth: bigint, profit: bigint) =>
    `net worth ${showXdai(worth)} xDAI, profit after all costs ${showXdai(profit)}`;
  const files = (await listFiles(life.store))
    .slice(0, 20)
    .map(({ name, size }) => `${JSON.stringify(name)} (${size} bytes)`);
  return [
    then &&
      `When it was set, at ${isoTime(goal.setAt)}: ${describeWorth(BigInt(then.netWorth), BigInt(then.profit))}.`,
    `Now, at ${status.time.toISOString()}: ${describeWorth(netWorth, profitOf(status))}, ${showXdai(status.xdai)} native xDAI, ${positions.length} positions.`,
    ...(await getTrackRecords(life, thinker)).map(
      (record) => `Forecasts: ${JSON.stringify(record)}`,
    ),
    `Files: ${files.join(", ") || "none"}.`,
    await describePayments(life.store, ({ signedAt }) => signedAt >= goal.setAt),
  ]
    .filter(Boolean)
    .join("\n");
}
