import { RefusalError } from "../errors.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { HOUR, MINUTE } from "../utils/time.js";
import { leaveNews } from "./news.js";
import { type Authorship, assertNotFrozen } from "./texts.js";

/** A `call`, as text, that runs with no model. `name` is its Function's. */
export type Timer = { name: string; call: string; hours: number };

/** What a timer's calls have come to since the model last thought. */
type TimerReport = {
  runs: number;
  failures: number;
  /** How often its code has called each Function that changes something. */
  did: Record<string, number>;
  last: string;
};

/** The model's own, with its failures in a row. */
export type Repeat = Timer & { faults: number; untold?: TimerReport | undefined };

/** The name of the brain that a timer's calls are made as. */
export const TIMER = "timer";

const MAX_TIMERS = 10;
const MAX_CALL_CHARS = 1000;
const MAX_FAULTS = 5;
const HOURS = { least: 1, most: 720 };

const repeats = defineState<Repeat[]>("timers", []);
/** When each timer is next due, by its call, in the chain's time. */
const dueAt = defineState<Record<string, number>>("timersDue", {});
/** When the model has asked to be woken, in the chain's time. */
export const alarm = defineState<{ at: number; reason: string }>("alarm");

export const listRepeats: (store: Store) => Promise<Repeat[]> = repeats.get;

/** The same call again only changes its hours. It is first due at once. */
export async function addRepeat(
  store: Store,
  { author, ...timer }: Timer & Pick<Authorship, "author">,
): Promise<void> {
  assertHours(timer.hours);
  if (timer.call.length > MAX_CALL_CHARS)
    throw new RefusalError(`The call is over ${MAX_CALL_CHARS} characters. Save it as a Function.`);
  await repeats.update(store, async (all, store) => {
    if (author === "agent") await assertNotFrozen(store, "timers");
    const others = all.filter(({ call }) => call !== timer.call);
    if (others.length >= MAX_TIMERS)
      throw new RefusalError(
        `Only ${MAX_TIMERS} calls can repeat. Use StopRepeating on one first.`,
      );
    await dueAt.update(store, ({ [timer.call]: _, ...due }) => due);
    return [...others, { ...timer, faults: 0 }];
  });
}

/** Gives those that it removed. */
export async function removeRepeats(
  store: Store,
  matches: (timer: Timer) => boolean,
): Promise<Timer[]> {
  const removed = (await listRepeats(store)).filter(matches);
  await repeats.update(store, (all) => all.filter((it) => !matches(it)));
  return removed;
}

/** Those that are due, the longest overdue first. */
export async function listDue<timer extends Timer>(
  store: Store,
  { timers, now }: { timers: readonly timer[]; now: number },
): Promise<timer[]> {
  const due = timers.length > 0 ? await dueAt.get(store) : {};
  const at = ({ call }: Timer) => due[call] ?? 0;
  return timers.filter((it) => at(it) <= now).sort((a, b) => at(a) - at(b));
}

/** Call it before the run, so that a crash does not repeat a payment. */
export async function putOff(store: Store, { call, hours }: Timer, now: number): Promise<void> {
  const others = Object.entries(await dueAt.get(store)).filter(([, at]) => at > now);
  await dueAt.set(store, { ...Object.fromEntries(others), [call]: after(hours, now) });
}

/** Counts a run of one of the model's timers, and stops one that keeps failing. */
export function noteRun(
  store: Store,
  { call }: Timer,
  { ok, summary, did: names }: { ok: boolean; summary: string; did: readonly string[] },
): Promise<void> {
  return repeats.update(store, async (all, store) => {
    const timer = all.find((it) => it.call === call);
    if (!timer) return all;
    const { runs = 0, failures = 0, did = {} } = timer.untold ?? {};
    for (const name of names) did[name] = (did[name] ?? 0) + 1;
    timer.untold = { runs: runs + 1, failures: failures + Number(!ok), did, last: summary };
    timer.faults = ok ? 0 : timer.faults + 1;
    if (timer.faults < MAX_FAULTS) return all;
    const text = `Your timer ${JSON.stringify(call)} was stopped after ${MAX_FAULTS} failures in a row. The last: ${JSON.stringify(summary)}`;
    await leaveNews(store, { text });
    return all.filter((it) => it !== timer);
  });
}

/** The model has been told what its timers did, and has had the waking that it asked for. */
export async function markTold(store: Store, { now }: { now: number }): Promise<void> {
  await repeats.update(store, (all) => all.map(({ untold: _, ...timer }) => timer));
  if (((await alarm.get(store))?.at ?? Infinity) <= now) await alarm.set(store, undefined);
}

export async function setAlarm(
  store: Store,
  { hours, reason, now }: { hours: number; reason: string; now: number },
): Promise<void> {
  assertHours(hours);
  await alarm.set(store, { at: after(hours, now), reason: reason.slice(0, 300) });
}

/** The next chain time at which a timer or the alarm wants a waking. */
export async function getNextDue(store: Store, { now }: { now: number }): Promise<number> {
  const due = await dueAt.get(store);
  const unrun = (await listRepeats(store)).some(({ call }) => !(call in due));
  const times = [...Object.values(due), (await alarm.get(store))?.at ?? 0];
  return unrun ? now : Math.min(...times.filter((at) => at > now));
}

/** Wakings reach this point a little sooner or later, and six hours must not slip to twelve for that. */
function after(hours: number, now: number): number {
  return Math.floor(now + hours * HOUR - Math.min(5 * MINUTE, (hours * HOUR) / 20));
}

function assertHours(hours: number): void {
  if (!(hours >= HOURS.least && hours <= HOURS.most))
    throw new RefusalError(`Give hours from ${HOURS.least} to ${HOURS.most}.`);
}
