import type { Step } from "../../engine/events.js";
import { type FunctionRecord, updateRecord } from "../../engine/precision.js";
import { type Store, selectRows } from "../../store/store.js";

export async function updateFunctionRecord(store: Store, step: Step): Promise<void> {
  const name = step.function;
  const before = await selectRecords(store).where("name", "=", name).executeTakeFirst();
  const record = updateRecord(before, step);
  await store.db
    .insertInto("records")
    .values({ agent: store.agent, name, ...record })
    .onConflict((conflict) => conflict.columns(["agent", "name"]).doUpdateSet(record))
    .execute();
}

/** How each Function has fared over all wakings, by name. */
export async function getFunctionRecords(store: Store): Promise<Record<string, FunctionRecord>> {
  const rows = await selectRecords(store).orderBy("name").execute();
  return Object.fromEntries(rows.map(({ name, ...record }) => [name, record]));
}

function selectRecords(store: Store) {
  return selectRows(store, "records").select(["name", "calls", "successes", "ms", "precision"]);
}
