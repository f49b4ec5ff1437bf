import type { Address } from "viem";
import { contracts, followsChain } from "../../chain/gnosis.js";
import { connectRpc } from "../../chain/rpc.js";
import { readSnapshot, type WalletSnapshot } from "../../chain/snapshot.js";
import { createMeter } from "../../llm/meter.js";
import { hasModel, meteredSearch } from "../../llm/models.js";
import { askSubgraph } from "../../markets/venue.js";
import { createChainCheck } from "../../networks/chainIdentity.js";
import {
  type Channel,
  findChatUser,
  getChannels,
  request,
} from "../../operator/alerts/channels.js";
import {
  findUndelivered,
  noteDelivered,
  REMEDIES,
  type Receiver,
} from "../../operator/alerts/deliveries.js";
import { compose, describeSender } from "../../operator/alerts/notify.js";
import { findSearch } from "../../research/search.js";
import type { Runtime } from "../../runtime.js";
import type { Settings } from "../../settings/load.js";
import type { Store } from "../../store/store.js";
import { formatXdai, showXdai } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { OPERATOR } from "../../wallet/payment.js";
import { assertOperator } from "../../wallet/recipients.js";
import { checkBroadcast } from "./checkBroadcast.js";
import { type Check, check, type Finding, failed, ok, warning } from "./checks.js";

export type CheckOptions = {
  settings: Settings;
  /** Posts a test alert and a heartbeat. Default false. */
  sendTest?: boolean | undefined;
  signal: AbortSignal;
};

/** Gnosis's own RPC and Gateway's are reported to be served by the same nodes. */
const ONE_BACKEND = /(^|\.)(gnosischain\.com|gateway\.fm)$/;
const UNTRIED = "Set, but not tried: `tardigrade doctor --send-test` does that.";

/** Each RPC alone, so that a dead fallback shows before it is needed. */
export function checkRpcs(
  { settings, signal }: CheckOptions,
  store: Store | undefined,
): Promise<Check>[] {
  const { NETWORK, RPC_URL, MAX_HEAD_AGE_SECONDS } = settings;
  const maxHeadAge = followsChain(NETWORK) ? MAX_HEAD_AGE_SECONDS : undefined;

  async function look(url: string): Promise<Finding> {
    const vet =
      store && followsChain(NETWORK) ? await createChainCheck(store, { learns: false }) : undefined;
    const rpc = connectRpc({ urls: [url], maxHeadAge, signal, vet });
    const head = await rpc.getHead().catch((error) => {
      throw error.details?.[0] ?? error;
    });
    const missing = await Promise.all(
      Object.entries(contracts).map(async ([name, address]) =>
        (await rpc.client.getCode({ address })) ? [] : name,
      ),
    );
    const { host } = new URL(url);
    if (missing.flat().length > 0)
      throw new Error(`${host} has no contract for ${missing.flat().join(", ")}`);
    const age = Math.max(0, Math.round(Date.now() / 1000 - head.time));
    const text = `${host} is Gnosis Chain, with Omen's contracts. Block ${head.number} is ${age} s old.`;
    if (NETWORK !== "gnosis") return ok(text);
    const broadcast = await checkBroadcast(rpc, { head, settings });
    return { ...broadcast, text: `${text} ${broadcast.text}` };
  }
  return (NETWORK === "local" ? [] : RPC_URL).map((url, index) =>
    check(`RPC ${index + 1}`, () => look(url), "Fix or remove it in RPC_URL."),
  );
}

/** Whether the RPCs could fail apart, as far as their names tell. */
export function checkFallback(urls: readonly string[]): Finding {
  const hosts = urls.map((url) => new URL(url).host);
  return new Set(hosts).size === 1 || hosts.every((host) => ONE_BACKEND.test(host))
    ? warning(
        "The RPCs share a host or a backend, so they fail together. Add another provider's to RPC_URL.",
      )
    : ok("The RPCs are on different hosts.");
}

/** `undefined` where there is no live wallet to read. */
export async function readWallet(
  { settings, signal }: CheckOptions,
  runtime: Runtime | undefined,
): Promise<(WalletSnapshot & { address: Address }) | undefined> {
  const { NETWORK, RPC_URL: urls, MAX_HEAD_AGE_SECONDS: maxHeadAge, SAFE_ADDRESS: safe } = settings;
  const address = describeSender(settings).address ?? runtime?.store.address;
  if (NETWORK !== "gnosis" || !address) return undefined;
  const rpc = connectRpc({ urls, maxHeadAge, signal });
  return { ...(await readSnapshot(rpc, { address, head: await rpc.getHead(), safe })), address };
}

export async function checkOperator({ settings, signal }: CheckOptions): Promise<Finding> {
  const { OPERATOR_ADDRESS: to, RPC_URL: urls } = settings;
  if (!to) return warning("withdraw has nowhere to send. Set OPERATOR_ADDRESS to your own wallet.");
  const rpc = connectRpc({ urls, signal });
  await assertOperator(rpc, { from: describeSender(settings).address, to });
  return ok(`withdraw sends to ${to}.`);
}

export function checkBalance(
  wallet: Awaited<ReturnType<typeof readWallet>>,
  { RESERVE_XDAI }: Settings,
): Finding {
  if (!wallet) return warning("Not read, since there is no key.");
  const { xdai, address } = wallet;
  const reserve = `the reserve of ${formatXdai(RESERVE_XDAI)}`;
  return xdai > RESERVE_XDAI
    ? ok(`${showXdai(xdai)} xDAI, above ${reserve}.`)
    : failed(`${showXdai(xdai)} xDAI is not above ${reserve}. Send xDAI to ${address}.`);
}

export async function checkSubgraph(
  { settings, signal }: CheckOptions,
  { store }: Runtime,
): Promise<Finding> {
  const { SUBGRAPH_URL: url, RPC_URL: urls } = settings;
  if (!url) return ok("None: markets are found from chain logs.");
  const marketClient = { rpc: connectRpc({ urls }), store, rules: settings, signal, notice() {} };
  const { length } = await askSubgraph(marketClient, { url, now: Math.floor(Date.now() / 1000) });
  return length > 0
    ? ok(`Up to date. Open markets: ${length}.`)
    : warning("It lists no open market. Check MARKET_CREATORS.");
}

export async function checkSearch({ signal }: CheckOptions, runtime: Runtime): Promise<Finding> {
  const { settings, scrub } = runtime;
  const search = findSearch(settings);
  if (!search) {
    return hasModel(settings) && settings.NETWORK !== "local"
      ? warning("None, so forecasts have no news to go by. Set TAVILY_API_KEY or SEARXNG_URL.")
      : ok("None is set up.");
  }
  const meter = createMeter(runtime, { caller: OPERATOR });
  const { results, cost } = await meteredSearch(search, { meter, scrub }).search("world news", {
    signal,
    news: true,
  });
  return results.length > 0
    ? ok(`${search.name} gave ${count(results.length, "result")} for ${showXdai(cost)} xDAI.`)
    : warning(`${search.name} answers, but found nothing for "world news".`);
}

export function checkChannels(
  { settings, sendTest }: CheckOptions,
  store: Store | undefined,
): Promise<Check>[] {
  async function look(channel: Channel): Promise<Finding> {
    if (sendTest) {
      const alert = { key: "test", text: "This is a test from tardigrade doctor, not an alarm." };
      await channel.send(compose(describeSender(settings), [alert]));
      if (store) await noteDelivered(store, channel.name);
      return ok("A test alert was accepted.");
    }
    await channel.check?.();
    const deaf = findChatUser(settings) ? "" : " To give it commands there, set TELEGRAM_USER_ID.";
    const fine = channel.check ? `The bot can write to the chat.${deaf}` : UNTRIED;
    return (await checkLastDelivery(store, channel.name)) ?? ok(fine);
  }
  const checks = getChannels(settings).map((it) =>
    check(it.name === "webhook" ? "Webhook" : it.name, () => look(it), REMEDIES[it.name]),
  );
  const none = "Nobody is told of trouble. Set ALERT_WEBHOOK_URL or TELEGRAM_BOT_TOKEN.";
  return checks.length > 0 ? checks : [check("Alerts", () => warning(none))];
}

export async function checkHeartbeat(
  { settings, sendTest }: CheckOptions,
  store: Store | undefined,
): Promise<Finding> {
  if (!settings.HEARTBEAT_URL) return warning("Nobody would notice a stop. Set HEARTBEAT_URL.");
  if (!sendTest) return (await checkLastDelivery(store, "heartbeat")) ?? ok(UNTRIED);
  await request(settings.HEARTBEAT_URL);
  if (store) await noteDelivered(store, "heartbeat");
  return ok("A heartbeat was accepted.");
}

async function checkLastDelivery(
  store: Store | undefined,
  to: Receiver,
): Promise<Finding | undefined> {
  const failure = store && (await findUndelivered(store, to));
  return failure ? failed(`${failure} Then run \`tardigrade doctor --send-test\`.`) : undefined;
}
