import { describeError } from "../../../errors.js";
import { reviewProbation } from "../../../memory/history/probation.js";
import { watch } from "../../../operator/alerts/alerts.js";
import { checkHealth, wasTended } from "../../../operator/alerts/health.js";
import { sendHeartbeat } from "../../../operator/alerts/notify.js";
import type { Runtime } from "../../../runtime.js";
import { backUpDaily } from "../../../store/backUpDaily.js";
import { mentionSent, tidy } from "../../session/ending.js";
import { recordStatus } from "../../session/recordStatus.js";
import type { Session } from "../../session/session.js";
import { readPrompt, type Waking, type WakingEnding, type WakingState } from "../waking.js";

/** Stores how the waking ended, reviews the prompt and the agent's health, and makes the daily backup. */
export async function record(state: WakingState, ending: WakingEnding): Promise<Waking> {
  const { store, recorder } = state;
  const { notice, signal } = state.marketClient;
  const waking = toWaking(state, ending);
  await finish(state, async () => {
    await recorder.end(waking);
    const restored = await reviewProbation(store, { waking: recorder.id });
    if (restored) notice(`The prompt failed its probation (${restored.note}).`);
    await checkHealth(state);
    waking.status = await recordStatus(state, ending.portfolio).catch(() => undefined);
    if (await wasTended(store, { isOverrun: signal?.aborted ?? false })) await sendHeartbeat(state);
  });
  await tidy(state, "The store could not be backed up.", () => keepBackups(state));
  waking.prompt.after = await readPrompt(state).catch(() => state.prompt);
  return waking;
}

export function failWith({ scrub }: Runtime, error: unknown): WakingEnding {
  return { outcome: "failed", reason: scrub(describeError(error)) };
}

/** What the caller is told. A failure names what was broadcast before it. */
export function toWaking(state: WakingState, ending: WakingEnding): Waking {
  const { recorder, sent, steps, prompt } = state;
  const { outcome, answer, reason, verified, brain = state.brain } = ending;
  return {
    id: recorder.id,
    outcome,
    answer,
    reason: outcome === "failed" ? mentionSent(reason ?? "", sent) : reason,
    verified,
    brain,
    steps,
    usage: recorder.getUsage(),
    status: undefined,
    prompt: { before: prompt, after: prompt },
  };
}

/** A waking that has paid must not look failed, and so be run again, for want of its record. */
export function finish(session: Session, write: () => Promise<void>): Promise<void> {
  const { sent } = session;
  if (sent.length === 0) return write();
  return tidy(session, mentionSent("The waking could not be recorded in full.", sent), write);
}

async function keepBackups(runtime: Runtime): Promise<void> {
  let failure: string | false = false;
  await backUpDaily(runtime.store, runtime.settings).catch((error) => {
    failure = `The store could not be backed up (${describeError(error)}). Earlier backups are kept, and each waking tries again. Check BACKUP_DIR and the disk's free space, and run \`tardigrade doctor\`.`;
  });
  await watch(runtime, "backup", failure);
}
