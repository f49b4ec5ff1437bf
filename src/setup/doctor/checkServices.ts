import { connectRpc } from "../../chain/rpc.js";
import { createMeter } from "../../llm/meter.js";
import { hasModel, meteredSearch } from "../../llm/models.js";
import { askSubgraph } from "../../markets/venue.js";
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
import type { Store } from "../../store/store.js";
import { showXdai } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { OPERATOR } from "../../wallet/payment.js";
import {
  type Check,
  type CheckOptions,
  check,
  type Finding,
  failed,
  ok,
  warning,
} from "./checks.js";

const UNTRIED = "Set, but not tried: `tardigrade doctor --send-test` does that.";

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
