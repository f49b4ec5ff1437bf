import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { privateKeyToAddress } from "viem/accounts";
import { DamagedStoreError, describeError } from "../../errors.js";
import type { Runtime } from "../../runtime.js";
import { formatAdvice } from "../../settings/formatCommand.js";
import type { Settings } from "../../settings/load.js";
import { createScrubber } from "../../settings/scrub.js";
import type { Alert } from "../../store/alerts.js";
import { DIGEST_KEY, getActiveAlerts, listUndelivered, markDelivered } from "../../store/alerts.js";
import { defineState } from "../../store/state.js";
import type { Store } from "../../store/store.js";
import { count } from "../../utils/pluralise.js";
import { shorten } from "../../utils/shorten.js";
import { type AlertMessage, type Channel, getChannels, request, type Sender } from "./channels.js";
import { noteDelivered, noteUndelivered, unheardKey } from "./deliveries.js";

/** A damaged store may not have opened at all. */
type Reporter = { settings: Settings; store?: Pick<Store, "address"> };
type Pending = Alert & { id: number };

/** Characters of alerts in a message. With its heading, it fits Discord's 2,000 and Telegram's 4,096. */
export const MAX_LENGTH = 1_800;
/** To one channel at a time. The rest wait for the next delivery. */
const MAX_MESSAGES = 3;

/** The id of the last alert that a channel has accepted. */
const sentUpTo = ({ name }: Channel) => defineState<number>(`alertsSent.${name}`);

/** Sends each channel the alerts that it has not had. What fails is kept for next time. Never throws. */
export async function deliverAlerts(runtime: Runtime): Promise<void> {
  const { settings, store } = runtime;
  const channels = getChannels(settings);
  try {
    for (const name of ["webhook", "Telegram"] as const)
      if (!channels.some((it) => it.name === name)) await noteDelivered(store, name);
    const pending = (await listUndelivered(store)).map(({ active, ...alert }) => ({
      ...alert,
      hasPassed: !active && alert.key !== DIGEST_KEY,
    }));
    if (pending.length === 0) return;
    // A channel that is set up later hears of what still holds, and not of all that ever did.
    const passed = pending.filter(({ hasPassed }) => hasPassed).map(({ id }) => id);
    if (channels.length === 0) return await markDelivered(store, passed);
    const alerts = pending.map(({ hasPassed, text, ...alert }) => ({
      ...alert,
      text: runtime.scrub(formatAdvice(settings, hasPassed ? `(Since passed.) ${text}` : text)),
    }));
    const reached = await Promise.all(channels.map((it) => deliverTo(runtime, it, alerts)));
    const heardByAll = pending.map(({ id }) => id).filter((id) => id <= Math.min(...reached));
    await markDelivered(store, heardByAll);
  } catch (error) {
    notice(runtime, `Alerts could not be delivered: ${describeError(error)}`);
    await reportDamage(runtime, error);
  }
}

async function deliverTo(runtime: Runtime, channel: Channel, alerts: Pending[]): Promise<number> {
  const { settings, store } = runtime;
  const sender = describeSender(settings, store);
  let last = (await sentUpTo(channel).get(store)) ?? 0;
  try {
    for (const batch of pack(alerts.filter(({ id }) => id > last)).slice(0, MAX_MESSAGES)) {
      await channel.send(compose(sender, batch));
      last = Math.max(...batch.map(({ id }) => id));
      await sentUpTo(channel).set(store, last);
      await noteDelivered(store, channel.name);
    }
  } catch (error) {
    const waiting = alerts.filter(({ id, key }) => id > last && key !== unheardKey(channel.name));
    const what = `Delivery by ${channel.name} fails, with ${count(waiting.length, "message")} waiting`;
    await noteUndelivered(runtime, { to: channel.name, what, error });
  }
  return last;
}

/**
 * Sends one alert without the store. A file in `DATA_DIR` keeps each channel from getting the same
 * text again, until a waking has gone well. Never throws.
 */
export async function sendAlert({ settings, store }: Reporter, text: string): Promise<void> {
  const alert = { key: "store", text: createScrubber(settings)(formatAdvice(settings, text)) };
  await Promise.allSettled(
    getChannels(settings).map(async (channel) => {
      const mark = locateMark(settings, channel);
      if ((await readFile(mark, "utf8").catch(() => undefined)) === alert.text) return;
      await channel.send(compose(describeSender(settings, store), [alert]));
      await writeFile(mark, alert.text, { mode: 0o600 });
    }),
  );
}

/** Alerts the operator if `error` says that the store is damaged. */
export async function reportDamage(runtime: Reporter, error: unknown): Promise<void> {
  if (error instanceof DamagedStoreError) await sendAlert(runtime, error.message);
}

/** Says that the wallet was tended, to the outside monitor if there is one. Never throws. */
export async function sendHeartbeat(runtime: Runtime): Promise<void> {
  const { settings } = runtime;
  await Promise.allSettled(getChannels(settings).map((it) => rm(locateMark(settings, it))));
  await beat(runtime).catch((error) =>
    notice(runtime, `The heartbeat failed: ${describeError(error)}`),
  );
}

async function beat(runtime: Runtime): Promise<void> {
  const { settings, store } = runtime;
  if (!settings.HEARTBEAT_URL) return noteDelivered(store, "heartbeat");
  const keys = getChannels(settings).map(({ name }) => unheardKey(name));
  const active = (await getActiveAlerts(store)).map(({ key }) => key);
  // When no channel works, the monitor's warning is the only one that can reach the operator.
  if (keys.length > 0 && keys.every((key) => active.includes(key))) return;
  const what = "The monitor did not take the heartbeat, and may not notice a stop";
  await request(settings.HEARTBEAT_URL).then(
    () => noteDelivered(store, "heartbeat"),
    (error) => noteUndelivered(runtime, { to: "heartbeat", what, error }),
  );
}

export function compose(sender: Sender, alerts: Alert[]): AlertMessage {
  const { agent, network, address } = sender;
  const wallet = network !== "gnosis" ? ", with play money" : address ? `, wallet ${address}` : "";
  const heading = `Tardigrade "${agent}" on ${network}${wallet}`;
  return {
    ...sender,
    text: [heading, ...alerts.map(({ text }) => shorten(text, MAX_LENGTH))].join("\n\n"),
    // A program that pages someone for each of these must not do so for a digest.
    alerts: alerts.flatMap(({ key, text }) => (key === DIGEST_KEY ? [] : { key, text })),
  };
}

/** Who is speaking: the store's wallet, or else as far as the settings alone can say. */
export function describeSender(
  { AGENT_NAME, NETWORK, PRIVATE_KEY }: Settings,
  store?: Reporter["store"],
): Sender {
  const live = NETWORK === "gnosis" && PRIVATE_KEY ? privateKeyToAddress(PRIVATE_KEY) : undefined;
  return { agent: AGENT_NAME, network: NETWORK, address: store?.address ?? live };
}

/** Alerts in order, as many to a message as fit. */
function pack(alerts: Pending[]): Pending[][] {
  const batches: Pending[][] = [];
  let room = 0;
  for (const alert of alerts) {
    const size = shorten(alert.text, MAX_LENGTH).length + 2;
    if (size > room) {
      batches.push([]);
      room = MAX_LENGTH;
    }
    batches.at(-1)?.push(alert);
    room -= size;
  }
  return batches;
}

function locateMark({ DATA_DIR }: Settings, { name }: Channel): string {
  return join(DATA_DIR, `alerted-${name.toLowerCase()}.txt`);
}

function notice({ emit, scrub }: Pick<Runtime, "emit" | "scrub">, text: string): void {
  emit({ type: "notice", text: scrub(text) });
}
