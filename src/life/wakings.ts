import type { Selectable } from "kysely";
import type { Usage } from "../engine/brain.js";
import type { Step } from "../engine/events.js";
import type { LoopOutcome } from "../engine/loop.js";
import type { Tables } from "../store/schema.js";
import { nextId, type Store } from "../store/store.js";

export type WakingOutcome = LoopOutcome | "idle" | "paused";

/** A past waking. `outcome` is null if its process was killed, or is still at work. */
export type WakingRecord = Omit<Selectable<Tables["wakings"]>, "agent" | "briefing" | "cost"> & {
  cost: bigint;
};

export type Trace = Omit<WakingRecord, "steps"> & {
  briefing: string | null;
  steps: Omit<Step, "data" | "stop">[];
};

/** Writes a waking down as it happens, so that a crash loses no step. */
export type Recorder = {
  id: number;
  update(
    fields: Partial<Pick<Tables["wakings"], "brain" | "briefing" | "promptVersion">>,
  ): Promise<void>;
  step(step: Step): Promise<void>;
  usage(total: Usage): Promise<void>;
  end(ending: {
    outcome: WakingOutcome;
    answer: string | undefined;
    reason: string | undefined;
    brain: string;
  }): Promise<void>;
};

export async function beginWaking(
  store: Store,
  start: { brain: string; task: string | undefined; promptVersion: number },
): Promise<Recorder> {
  const { agent } = store;
  const id = await store.transaction(async (store) => {
    const id = await nextId(store, "wakings");
    const unused = {
      steps: 0,
      llmCalls: 0,
      inputTokens: 0,
      cachedTokens: 0,
      outputTokens: 0,
      cost: "0",
    };
    await store.db
      .insertInto("wakings")
      .values({ ...start, ...unused, agent, id, task: start.task ?? null, startedAt: Date.now() })
      .execute();
    return id;
  });
  async function update(fields: Partial<Tables["wakings"]>, { db } = store): Promise<void> {
    await db
      .updateTable("wakings")
      .set(fields)
      .where("agent", "=", agent)
      .where("id", "=", id)
      .execute();
  }

  let steps = 0;
  return {
    id,
    update,
    usage: (total) => update({ ...total, cost: `${total.cost}` }),
    end: ({ outcome, answer = null, reason = null, brain }) =>
      update({ outcome, answer, reason, brain, endedAt: Date.now() }),
    step: ({ args, text = null, ok, failure = null, output, ms, ...step }) =>
      store.transaction(async (store) => {
        const number = ++steps;
        await store.db
          .insertInto("steps")
          .values({
            agent,
            waking: id,
            number,
            function: step.function,
            args: JSON.stringify(args ?? null),
            text,
            ok: ok ? 1 : 0,
            failure,
            output,
            ms,
          })
          .execute();
        await update({ steps }, store);
      }),
  };
}

/** Newest first. */
export async function listWakings(
  store: Store,
  { limit = 20 }: { limit?: number | undefined } = {},
): Promise<WakingRecord[]> {
  const rows = await selectWakings(store).orderBy("id", "desc").limit(limit).execute();
  return rows.map(({ agent: _, briefing: __, ...row }) => ({ ...row, cost: BigInt(row.cost) }));
}

export async function getTrace(store: Store, id: number): Promise<Trace | undefined> {
  const found = await selectWakings(store).where("id", "=", id).executeTakeFirst();
  if (!found) return undefined;
  const { agent, ...waking } = found;
  const steps = await store.db
    .selectFrom("steps")
    .selectAll()
    .where("agent", "=", agent)
    .where("waking", "=", id)
    .orderBy("number")
    .execute();
  return {
    ...waking,
    cost: BigInt(waking.cost),
    steps: steps.map(({ agent: _, waking: __, number: ___, ...step }) => ({
      ...step,
      args: JSON.parse(step.args),
      ok: step.ok === 1,
      text: step.text ?? undefined,
      failure: (step.failure ?? undefined) as Step["failure"],
    })),
  };
}

function selectWakings({ db, agent }: Store) {
  return db.selectFrom("wakings").selectAll().where("agent", "=", agent);
}
