import { TransientError } from "../errors.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { getNextSlot } from "../utils/cron.js";
import { nap } from "../utils/nap.js";

type ScheduleOptions = {
  store: Store;
  /** A cron expression, read in UTC. */
  expression: string;
  /** Ends the schedule, once a waking under way has been seen to. */
  signal: AbortSignal;
  /** Its signal aborts when the schedule is stopped, and at the deadline. */
  wake(signal: AbortSignal): Promise<unknown>;
  onError(error: unknown): unknown;
  /** Seconds after which a waking is told to stop. */
  deadline: number;
  /** A queue that a waking shares with other work on the wallet. Its deadline runs from its turn. */
  inTurn?(task: () => Promise<void>): Promise<void>;
};

/** Timers stand still while a machine sleeps, so the wall clock is read at least this often. */
const NAP_MS = 60_000;
/** For a waking that has been told to stop, and may have a payment in flight. */
const GRACE_MS = 120_000;

/** The first slot that has had no waking, in Unix milliseconds. */
const dueSlot = defineState<number>("dueSlot");

/**
 * Wakes at each slot until stopped. node-cron names the slots, but its own timer drops one that it
 * reaches late. Here a slot stays due until it is served, and one waking serves all that are due.
 */
export async function runSchedule(options: ScheduleOptions): Promise<void> {
  const { store, expression, signal, onError, inTurn = (task) => task() } = options;
  const report = async (error: unknown) => {
    try {
      await onError(error);
    } catch {
      // There is nobody left to tell, and the next waking matters more.
    }
  };
  async function plan(): Promise<number> {
    const slot = getNextSlot(expression);
    await dueSlot.set(store, slot).catch(report);
    return slot;
  }

  let due = (await dueSlot.get(store)) ?? 0;
  while (!signal.aborted) {
    const next = getNextSlot(expression);
    if (Date.now() >= due) {
      // Stored first, so that a process that dies in every waking does not wake at every restart.
      await plan();
      await inTurn(() => wakeWithDeadline(options)).catch(report);
      due = await plan();
    } else if (next !== due) {
      // SCHEDULE has changed, or the clock was put back.
      due = await plan();
    } else await nap(Math.min(due - Date.now(), NAP_MS), signal);
  }
}

export async function wakeWithDeadline({
  wake,
  signal,
  deadline,
}: Pick<ScheduleOptions, "wake" | "signal" | "deadline">): Promise<void> {
  const stop = new AbortController();
  const ended = new AbortController();
  async function watch(): Promise<void> {
    await nap(deadline * 1000, signal, ended.signal);
    if (ended.signal.aborted) return;
    stop.abort(signal.reason ?? new TransientError(`The waking ran for over ${deadline} s.`));
    await nap(GRACE_MS, ended.signal);
    throw new TransientError(
      "A waking did not stop when told to, and was left behind. If the next one finds the wallet busy, restart the schedule.",
    );
  }
  try {
    if (!signal.aborted) await Promise.race([wake(stop.signal), watch()]);
  } finally {
    ended.abort();
  }
}
