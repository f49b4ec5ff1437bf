import type { Tables } from "../store/schema.js";
import { nextId, type Store, selectRows } from "../store/store.js";

/** The part of one waking that ran on one version of the prompt. */
export type PromptUsage = Omit<Tables["promptUsage"], "agent">;

/** The reflex reads no prompt, so nothing that it does tells of one. */
export const UNPROMPTED = "reflex";

/** Until it is given a `brain`, it counts against no version. */
export async function beginPromptUsage(
  store: Store,
  key: Pick<PromptUsage, "waking" | "version">,
): Promise<PromptUsage> {
  const unused = { brain: null, steps: 0, errors: 0, refusals: 0, stuck: 0, cost: "0" } as const;
  const firstForecast = await nextId(store, "forecasts");
  const firstTransaction = await nextId(store, "transactions");
  const usage = { ...key, ...unused, firstForecast, firstTransaction };
  await store.db
    .insertInto("promptUsage")
    .values({ agent: store.agent, ...usage })
    .execute();
  return usage;
}

export async function savePromptUsage(
  { db, agent }: Store,
  { waking, version, ...usage }: PromptUsage,
): Promise<void> {
  const update = db.updateTable("promptUsage").set(usage);
  await update.where((row) => row.and({ agent, waking, version })).execute();
}

/** By version. Without `waking`, of the whole history. */
export function listPromptUsage(
  store: Store,
  { waking }: { waking?: number } = {},
): Promise<PromptUsage[]> {
  const all = selectRows(store, "promptUsage").selectAll().orderBy("version");
  return (waking === undefined ? all : all.where("waking", "=", waking)).execute();
}

/** What one model did from version `from` on, newest first. With `upTo`, only on good versions. */
export function listUsageBy(
  store: Store,
  { brain, from, upTo, limit }: { brain: string; from: number; upTo?: number; limit: number },
): Promise<PromptUsage[]> {
  const query = selectRows(store, "promptUsage")
    .selectAll("promptUsage")
    .where("brain", "=", brain)
    .where("promptUsage.version", ">=", from)
    .orderBy("promptUsage.version", "desc")
    .orderBy("promptUsage.waking", "desc")
    .limit(limit);
  if (upTo === undefined) return query.execute();
  // A cross join keeps this order of tables, so that the search ends at the limit.
  return query
    .crossJoin("prompts")
    .whereRef("prompts.agent", "=", "promptUsage.agent")
    .whereRef("prompts.version", "=", "promptUsage.version")
    .where("name", "=", "prompt")
    .where("standing", "=", "good")
    .where("promptUsage.version", "<=", upTo)
    .execute();
}
