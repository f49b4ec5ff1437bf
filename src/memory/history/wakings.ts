import type { LoopEvent, Step } from "../../engine/events.js";
import type { LoopOutcome } from "../../engine/loop.js";
import { type Page, type Paging, readPage } from "../../store/page.js";
import type { Tables } from "../../store/schema.js";
import { appendRow, nextId, type Store, selectRows } from "../../store/store.js";

/** The `brain` of a waking in which `--watch` placed bets and did nothing else. */
export const WATCHER = "reflex (watch)";

export type WakingOutcome = LoopOutcome | "idle" | "paused";

/** A past waking. `outcome` is null if its process was killed, or is still at work. */
export type WakingRecord = Omit<StoredWaking, "agent" | "briefing" | "cost"> & {
  cost: bigint;
};

export type TraceEvent = Extract<LoopEvent, { type: "adaptation" | "verdict" }>;

export type Trace = Omit<WakingRecord, "steps"> & {
  briefing: string | null;
  steps: Omit<Step, "data" | "stop">[];
  /** `step` is the number, from 1, of the step that the event came before. */
  events: (TraceEvent & { step: number })[];
};

export type StoredWaking = Tables["wakings"];
export type StepRow = Tables["steps"];

/** Returns its id. */
export function insertWaking(
  store: Store,
  start: Pick<StoredWaking, "brain" | "task" | "promptVersion" | "startedAt">,
): Promise<number> {
  const unused = { steps: 0, llmCalls: 0, inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  return appendRow(store, "wakings", { ...start, ...unused, cost: "0" });
}

export async function updateWaking(
  { db, agent }: Store,
  { id, ...fields }: Partial<StoredWaking> & { id: number },
): Promise<void> {
  const update = db.updateTable("wakings").set(fields);
  await update.where((row) => row.and({ agent, id })).execute();
}

export async function insertStep(
  store: Store,
  { waking, number, step }: { waking: number; number: number; step: Step },
): Promise<void> {
  const { text = null, failure = null, output, ms, error, precision } = step;
  const call = { function: step.function, args: JSON.stringify(step.args ?? null), text };
  const result = { ok: step.ok ? 1 : 0, failure, output, ms, error, precision } as const;
  const place = { waking, number, nextTransaction: await nextId(store, "transactions") };
  const row = { agent: store.agent, ...place, ...call, ...result };
  await store.db.insertInto("steps").values(row).execute();
}

export async function insertEvent(
  { db, agent }: Store,
  place: { waking: number; number: number; step: number },
  event: TraceEvent,
): Promise<void> {
  const row = { agent, ...place, event: JSON.stringify(event) };
  await db.insertInto("events").values(row).execute();
}

export function findWaking(store: Store, id: number): Promise<StoredWaking | undefined> {
  return selectWakings(store).where("id", "=", id).executeTakeFirst();
}

/** Newest first. */
export function pageStoredWakings(store: Store, paging: Paging): Promise<Page<StoredWaking>> {
  return readPage(selectWakings(store), paging);
}

/** Newest first. */
export async function listWakings(
  store: Store,
  { limit = 20 }: { limit?: number | undefined } = {},
): Promise<WakingRecord[]> {
  const { rows } = await pageStoredWakings(store, { page: 1, size: limit });
  return rows.map(toRecord);
}

/** Newest first, without the watcher's, which do no upkeep. */
export async function listFullWakings(
  store: Store,
  { limit }: { limit: number },
): Promise<WakingRecord[]> {
  const query = selectWakings(store).where("brain", "!=", WATCHER);
  return (await query.limit(limit).execute()).map(toRecord);
}

function toRecord({ agent: _, briefing: __, ...row }: StoredWaking): WakingRecord {
  return { ...row, cost: BigInt(row.cost) };
}

export function pageSteps(
  store: Store,
  { waking, ...paging }: Paging & { waking: number },
): Promise<Page<StepRow>> {
  return readPage(selectSteps(store, waking), paging);
}

export async function listEvents(store: Store, waking: number): Promise<Trace["events"]> {
  const query = selectRows(store, "events").selectAll().where("waking", "=", waking);
  const rows = await query.orderBy("number").execute();
  return rows.map(({ step, event }) => ({ ...JSON.parse(event), step }));
}

export async function getTrace(store: Store, id: number): Promise<Trace | undefined> {
  const found = await findWaking(store, id);
  if (!found) return undefined;
  const steps = await selectSteps(store, id).execute();
  return {
    ...toRecord(found),
    briefing: found.briefing,
    events: await listEvents(store, id),
    steps: steps.map(({ agent: _, waking: _w, number: _n, nextTransaction: _t, ...step }) => ({
      ...step,
      args: JSON.parse(step.args),
      ok: step.ok === 1,
      text: step.text ?? undefined,
      failure: (step.failure ?? undefined) as Step["failure"],
    })),
  };
}

function selectWakings(store: Store) {
  return selectRows(store, "wakings").selectAll().orderBy("id", "desc");
}

function selectSteps(store: Store, waking: number) {
  return selectRows(store, "steps").selectAll().where("waking", "=", waking).orderBy("number");
}
