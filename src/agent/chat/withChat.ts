import { BusyError, describeError, RefusalError } from "../../errors.js";
import { watch } from "../../operator/alerts/alerts.js";
import { getParameters } from "../../operator/alerts/channels.js";
import { nap } from "../../utils/nap.js";
import { HOUR } from "../../utils/time.js";
import { tidy } from "../session/ending.js";
import type { ChatRuntime } from "./commands.js";
import { openInbox } from "./inbox.js";
import { openTelegram } from "./telegram.js";

/** All that a waking waits for Telegram, so that a `/pause` which is already there comes first. */
const HEAD_START_MS = 2_000;
const POLL_SECONDS = 25;
/** Between polls that bring nothing. It doubles with each that fails. */
const REST_MS = 250;
const MAX_REST_MS = 30_000;
/** While another process of this agent reads the chat. */
const BUSY_MS = 5_000;
const REMEDY =
  "A /pause or /panic may have missed this agent. Check TELEGRAM_BOT_TOKEN. The bot must serve this agent alone, and have no webhook.";

/** Runs `work`, and meanwhile takes the operator's commands. No trouble with the chat reaches it. */
export async function withChat<result>(
  runtime: ChatRuntime,
  work: () => Promise<result>,
): Promise<result> {
  const telegram = openTelegram(runtime);
  if (!telegram) return work();
  const inbox = openInbox(runtime, telegram);
  const [caughtUp, ended] = [new AbortController(), new AbortController()];
  const interrupted = runtime.signal ?? new AbortController().signal;
  const over = AbortSignal.any([interrupted, ended.signal]);
  let [failures, refusedAt] = [0, 0];

  async function report(error: unknown): Promise<void> {
    if (error instanceof BusyError) return;
    const text = runtime.scrub(`Commands from Telegram cannot be read (${describeError(error)}).`);
    if (failures++ === 0) runtime.emit({ type: "notice", text });
    if (!(error instanceof RefusalError)) return;
    refusedAt = Date.now();
    await tidy(runtime, text, () => watch(runtime, "chat", `${text} ${REMEDY}`));
  }

  async function listen(): Promise<void> {
    for (let seconds = 0; !over.aborted; ) {
      // A slow Telegram would never be heard if each short waking cut off the look at what waits.
      const signal = seconds > 0 ? over : interrupted;
      let retryMs = 0;
      try {
        const { taken, hasGap } = await inbox.poll({ seconds, signal });
        if (hasGap) await report(new RefusalError("another program has taken some"));
        failures = 0;
        // Two programs on one bot get through by turns, which must not raise the alert each time.
        if (Date.now() - refusedAt > HOUR * 1000) await watch(runtime, "chat", false);
        if (taken > 0) continue;
        seconds = POLL_SECONDS;
      } catch (error) {
        if (signal.aborted) return;
        await report(error);
        retryMs =
          error instanceof BusyError
            ? BUSY_MS
            : Number(getParameters(error).retry_after) * 1000 || 0;
      }
      caughtUp.abort();
      await nap(Math.max(retryMs, Math.min(REST_MS * 2 ** failures, MAX_REST_MS)), over);
    }
  }

  const listening = tidy(runtime, "The chat has stopped.", listen);
  try {
    await nap(HEAD_START_MS, caughtUp.signal, over);
    await inbox.whenActed();
    return await work();
  } finally {
    ended.abort();
    await listening;
    await inbox.close();
  }
}
