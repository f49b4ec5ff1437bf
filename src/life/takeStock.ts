import { profitOf } from "../economy/books.js";
import { nextId } from "../store/store.js";
import { paused } from "../wallet/journal.js";
import { checkStanding } from "./alerts.js";
import type { Life } from "./life.js";
import { keepSighting } from "./reports/sighting.js";
import type { Session } from "./session.js";
import { readStanding, type Status, toStatus } from "./status.js";
import type { Standing } from "./vitals.js";

/**
 * The closing look of a session: finds what the operator should hear of, and notes how it stands.
 * Without a `reconciled` standing it reads one, which does not wait for a payment in flight.
 */
export async function takeStock(
  life: Life,
  session: Session,
  reconciled?: Standing,
): Promise<Status> {
  const { store } = life;
  const standing = reconciled
    ? { ...reconciled, isBooked: true }
    : await readStanding(session.omen);
  if (standing.isBooked && !(await paused.get(store))) await checkStanding(life, standing);

  const status = await toStatus(life, standing);
  await store.transaction(async (store) => {
    const point = {
      at: standing.account.head.time,
      waking: session.thinker.waking ?? null,
      netWorth: `${status.netWorth}`,
      profit: `${profitOf(status)}`,
    };
    await store.db
      .insertInto("worth")
      .values({ ...point, agent: store.agent, id: await nextId(store, "worth") })
      .execute();
    await keepSighting(store, status);
  });
  return status;
}
