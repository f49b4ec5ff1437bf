import { RefusalError } from "../errors.js";
import { appendRow, type Store, selectRows } from "../store/store.js";
import { DAY, MINUTE } from "../utils/time.js";

/** `test` says how to tell that it is met. Times are the chain's, in seconds. */
export type Goal = { id: number; goal: string; test: string; setAt: number; dueAt: number };

type Closing = { status: "met" | "missed" | "unjudged" | "replaced"; verdict: string };

/** In characters. Every briefing carries the goal. */
const MAX_LENGTH = 300;
const MAX_DAYS = 365;
/** A goal is set some minutes into a waking, and so falls due as far into a later one. */
const WAKING_LENGTH = 15 * MINUTE;

/** Opens a goal, due `days` (default 7) from `now`, in the place of the one that is open. */
export async function setGoal(
  store: Store,
  options: { goal: string; test: string; days?: number | undefined; now: number },
): Promise<Goal & { replaced: Goal | undefined }> {
  const { days = 7, now } = options;
  const texts = { goal: options.goal.trim(), test: options.test.trim() };
  for (const [name, text] of Object.entries(texts)) {
    if (text && text.length <= MAX_LENGTH) continue;
    throw new RefusalError(
      `Give the ${name} in 1 to ${MAX_LENGTH} characters, not ${text.length}.`,
    );
  }
  // A goal that falls due wakes the model, so a shorter one could keep it awake.
  if (!(days >= 1 && days <= MAX_DAYS))
    throw new RefusalError(`Give days from 1 to ${MAX_DAYS}, or leave it out for 7.`);

  return store.transaction(async (store) => {
    const replaced = await closeGoal(store, { status: "replaced", verdict: "" });
    const goal = { ...texts, setAt: now, dueAt: now + Math.ceil(days * DAY) };
    const id = await appendRow(store, "goals", { ...goal, status: "open", verdict: null });
    return { id, ...goal, replaced };
  });
}

export async function getOpenGoal(store: Store): Promise<Goal | undefined> {
  // Only the latest can be open.
  const latest = await selectRows(store, "goals")
    .select(["id", "goal", "test", "setAt", "dueAt", "status"])
    .orderBy("id", "desc")
    .limit(1)
    .executeTakeFirst();
  if (latest?.status !== "open") return undefined;
  const { status: _, ...goal } = latest;
  return goal;
}

/** Whether a waking that begins at `now` is the one at which the goal falls due, or a later one. */
export function isGoalDue({ dueAt }: Goal, now: number): boolean {
  return now + WAKING_LENGTH >= dueAt;
}

/** Returns the goal that it closed, if one was open. */
export function closeGoal(store: Store, { status, verdict }: Closing): Promise<Goal | undefined> {
  return store.transaction(async (store) => {
    const goal = await getOpenGoal(store);
    if (!goal) return undefined;
    const update = store.db.updateTable("goals").set({ status, verdict: verdict || null });
    await update.where((row) => row.and({ agent: store.agent, id: goal.id })).execute();
    return goal;
  });
}
