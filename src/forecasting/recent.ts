import { groupBy } from "../utils/groupBy.js";
import { DAY } from "../utils/time.js";
import type { Dated } from "./designEffect.js";

/** Trust has long forgotten what is older than this many forecasts. */
export const RECORD_LENGTH = 500;
/** A day's outcomes may all be one event, so a record of fewer days could earn little trust. */
export const RECORD_DAYS = 12;
const MOST_A_DAY = Math.ceil(RECORD_LENGTH / RECORD_DAYS);

/**
 * The forecasts that count, of a `record` in the order of the answers: the last `RECORD_LENGTH`.
 * Where more than that closed in `RECORD_DAYS`, each of those days gives an equal part, picked by
 * place alone. To count them all would give luck more chances than it has in a quiet world.
 */
export function pickRecent<forecast extends Pick<Dated, "closesAt">>(
  record: readonly forecast[],
): forecast[] {
  const since = startOfLastDays(record);
  const lately = record.filter(({ closesAt }) => closesAt >= since);
  if (lately.length <= RECORD_LENGTH) return record.slice(-RECORD_LENGTH);
  const days = groupBy(lately, ({ closesAt }) => Math.floor(closesAt / DAY));
  const picked = new Set([...days.values()].flatMap(pickEvenly));
  return lately.filter((it) => picked.has(it)).slice(-RECORD_LENGTH);
}

/** The chain time at which the last `RECORD_DAYS` of a record's closes begin. */
export function startOfLastDays(record: readonly Pick<Dated, "closesAt">[]): number {
  const last = record.reduce((latest, { closesAt }) => Math.max(latest, closesAt), 0);
  return (Math.floor(last / DAY) + 1 - RECORD_DAYS) * DAY;
}

function pickEvenly<item>(day: readonly item[]): item[] {
  const partOf = (place: number) => Math.floor((place * MOST_A_DAY) / day.length);
  return day.filter((_, place) => partOf(place) > partOf(place - 1));
}
