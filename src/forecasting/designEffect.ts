import { groupBy } from "../utils/groupBy.js";
import { DAY } from "../utils/time.js";

/** When a market was forecast, and when it closed. Both are the chain's time, in seconds. */
export type Dated = { at: number; closesAt: number };

/** `residual` is how far it fell from what luck alone would give on average. */
type Sample = Dated & { residual: number; weight: number };

export function toSample({ at, closesAt }: Dated, residual: number, weight: number): Sample {
  return { at, closesAt, residual, weight };
}

/**
 * How many of these observations it takes to say as much about their mean as one independent one:
 * Kish's design effect. It is 1 where each goes its own way, and 20 where a day's 20 are one event.
 * Questions on one event are asked together or close together, so the worse of the two counts.
 */
export function designEffect(observations: readonly Sample[]): number {
  const counted = observations.filter(({ weight }) => weight > 0);
  return Math.max(1, clusterBy("at", counted), clusterBy("closesAt", counted));
}

/** The variance of the sum when each day is a cluster, over what it would be if none were. */
function clusterBy(time: keyof Dated, observations: readonly Sample[]): number {
  const days = groupBy(observations, (it) => Math.floor(it[time] / DAY));
  const all = tally(observations);
  // A few days can agree by luck. So one more is imagined, of the usual size, with no effect at all.
  const imagined = (all.sum / all.weight) ** 2 / days.size;
  const errors = new Map<number, number>();
  let [together, apart, overnight] = [0, 0, 0];
  for (const [key, members] of days) {
    const day = tally(members);
    // Against the other days, as in a jackknife: a large day would drag the mean of all to itself.
    const expected = days.size > 1 ? (all.sum - day.sum) / (all.weight - day.weight) : 0;
    for (const { weight, residual } of members)
      apart += weight ** 2 * ((residual - expected) ** 2 + imagined);
    const error = day.sum - day.weight * expected;
    together += error ** 2 + imagined * day.weight ** 2;
    overnight += error * ((errors.get(key - 1) ?? 0) + (errors.get(key + 1) ?? 0));
    errors.set(key, error);
  }
  // An event does not end at midnight, so a day that goes with the next counts too, at Newey and West's weight.
  return apart > 0 ? (together + Math.max(0, overnight)) / apart : 1;
}

function tally(observations: readonly Sample[]): Record<"weight" | "sum", number> {
  return {
    weight: observations.reduce((total, it) => total + it.weight, 0),
    sum: observations.reduce((total, it) => total + it.weight * it.residual, 0),
  };
}
