import { BusyError, UsageError } from "../../errors.js";
import type { Runtime } from "../../runtime.js";
import { DIGEST_KEY, listUndelivered, postDigest } from "../../store/alerts.js";
import { takeLease, walletName } from "../../store/lease.js";
import { defineState } from "../../store/state.js";
import { DAY } from "../../utils/time.js";
import { getChannels } from "../alerts/channels.js";
import { deliverAlerts } from "../alerts/notify.js";
import { describeDigest } from "./describeDigest.js";
import { bookmark, type Digest, findStart, readDigest } from "./digest.js";

type DigestRuntime = Pick<Runtime, "settings" | "store" | "scrub">;

/** The chain time when a digest was last due, whether or not there was anything to say. */
const lastDue = defineState<number>("digestDue");

/** Numbers the days, and the weeks from Monday, in UTC. Time began on a Thursday. */
const PERIODS = {
  daily: (time: number) => Math.floor(time / DAY),
  weekly: (time: number) => Math.floor((time + 3 * DAY) / (7 * DAY)),
};

/** At the first waking of a day or a week, leaves a digest to go out with the alerts. */
export async function queueDigestIfDue(
  runtime: DigestRuntime,
  { now }: { now: number },
): Promise<void> {
  const { settings } = runtime;
  if (settings.DIGEST === "off" || getChannels(settings).length === 0) return;
  const periodOf = PERIODS[settings.DIGEST];
  await runtime.store.transaction(async (store) => {
    const last = (await lastDue.get(store)) ?? (await findStart(store)).at;
    if (periodOf(now) <= periodOf(last)) return;
    await queueDigest({ ...runtime, store });
    await lastDue.set(store, now);
  });
}

/** `waiting` means that some channel has yet to accept it. Every later delivery tries again. */
export type DigestDelivery = "sent" | "waiting" | "busy" | "nothing to send";

/** Sends the digest now, with any that are still waiting. If `busy`, the wallet's holder will. */
export async function sendDigest(
  runtime: Runtime,
): Promise<{ digest: Digest | undefined; delivery: DigestDelivery }> {
  const { settings, store } = runtime;
  if (getChannels(settings).length === 0)
    throw new UsageError(
      "There is nowhere to send it. Set ALERT_WEBHOOK_URL, or TELEGRAM_BOT_TOKEN and TELEGRAM_CHAT_ID.",
    );
  const digest = await queueDigest(runtime);
  const isWaiting = async () =>
    (await listUndelivered(store)).some(({ key }) => key === DIGEST_KEY);
  if (!(await isWaiting()))
    return { digest, delivery: digest?.isQuiet === false ? "sent" : "nothing to send" };
  try {
    // Whoever delivers holds the lease, so that two processes cannot both send one message.
    const lease = await takeLease(store, { wallet: walletName(settings.NETWORK, store) });
    await deliverAlerts(runtime).finally(lease.release);
  } catch (error) {
    if (error instanceof BusyError) return { digest, delivery: "busy" };
    throw error;
  }
  return { digest, delivery: (await isWaiting()) ? "waiting" : "sent" };
}

/** The message and the bookmark are stored together, so nothing is told twice or left out. */
function queueDigest({ settings, store, scrub }: DigestRuntime): Promise<Digest | undefined> {
  return store.transaction(async (store) => {
    const { AGENT_NAME: name, NETWORK: network } = settings;
    const read = await readDigest({ ...store, name, network });
    if (read && !read.digest.isQuiet) {
      await postDigest(store, scrub(describeDigest(read.digest)));
      await bookmark.set(store, read.end);
    }
    return read?.digest;
  });
}
