import { leaveNews } from "../memory/news.js";
import { isFrozen, listVersions, restoreVersion, UNWRITTEN } from "../memory/texts.js";
import type { Store } from "../store/store.js";
import { readText } from "../utils/readPrompt.js";
import { listLatestForecasts, measureExcess, toScored } from "./forecasts.js";
import { RECORD_LENGTH } from "./recent.js";
import type { Scored } from "./trust.js";

/** The fewest resolved forecasts that are set against others. */
const MIN_SAMPLE = 20;
/** Fewer independent outcomes than this have no standard error to speak of. */
const MIN_EVIDENCE = 3;
/** In standard errors. It is high because the test is made again with every day's outcomes. */
const CLEAR = 3;
/** In Brier score. A smaller gap is not worth a rollback, however sure it is. */
const MIN_GAP = 0.01;

/**
 * Rolls back the agent's notes if `forecaster` has done clearly worse against the price with them
 * than before them. The agent is told why, which is also returned.
 */
export function reviewNotes(
  store: Store,
  { forecaster }: { forecaster: string },
): Promise<string | undefined> {
  return store.transaction(async (store) => {
    const versions = await listVersions(store, { name: "notes" });
    const standing = [UNWRITTEN, ...versions.filter((it) => !it.failure)];
    if (standing.at(-1) === UNWRITTEN || (await isFrozen(store))) return undefined;

    const latest = await listLatestForecasts(store, { forecaster, isResolved: true });
    const record = toScored(latest)
      .sort((a, b) => a.id - b.id)
      .map((it) => ({ ...it, version: it.notesVersion ?? 0 }))
      .filter(({ version }) => standing.some((it) => it.version === version));
    // What the operator set is never undone.
    const floor = standing.findLast(({ author }) => author === "operator")?.version ?? 0;
    const cases = standing.flatMap((good, index) => {
      const isUndone = good.text === standing.at(-1)?.text;
      if (good.version < floor || standing[index + 1]?.author !== "agent" || isUndone) return [];
      const before = record.filter(({ version }) => version <= good.version);
      // Notes that are older than the whole record have outlived their trial.
      if (before.length < MIN_SAMPLE && latest.length === RECORD_LENGTH) return [];
      // A version answers for all that came after it, so rewriting does not start the count afresh.
      const after = record.filter(({ version }) => version > good.version);
      const worse = findDecline({ before, after });
      return worse ? { good, ...worse } : [];
    });
    // Of equal cases, the one that undoes least.
    const [clearest] = cases.reverse().sort((a, b) => b.score - a.score);
    if (!clearest) return undefined;

    const { good, failure } = clearest;
    await restoreVersion(store, { name: "notes", good, failure });
    const state = good.text ? `back to the text of version ${good.version}` : "empty again";
    const text = readText("forecast-rollback", { state, failure });
    await leaveNews(store, { topic: "notes", text, wakes: true });
    return failure;
  });
}

/** Whether `after` is clearly worse against the price than `before`, both oldest first. */
export function findDecline({
  before,
  after,
}: Record<"before" | "after", readonly Scored[]>): { score: number; failure: string } | undefined {
  if (after.length < MIN_SAMPLE) return undefined;
  const hasBaseline = before.length >= MIN_SAMPLE;
  const baseline = hasBaseline ? measureExcess(before) : { mean: 0, variance: 0 };
  const trial = measureExcess(after);
  const gap = trial.mean - baseline.mean;
  const score = gap / Math.sqrt(trial.variance + baseline.variance + Number.EPSILON);
  const isRecovered = measureExcess(after.slice(-MIN_SAMPLE)).mean <= baseline.mean;
  if (trial.evidence < MIN_EVIDENCE || gap < MIN_GAP || score < CLEAR || isRecovered)
    return undefined;
  const earlier = hasBaseline ? `, and ${before.length} earlier ones ${describe(baseline)}` : "";
  return {
    score,
    failure: `${after.length} forecasts had a Brier score ${describe(trial)}${earlier}`,
  };
}

function describe({ mean }: { mean: number }): string {
  return `${Math.abs(mean).toFixed(3)} ${mean > 0 ? "worse" : "better"} than the price's`;
}
