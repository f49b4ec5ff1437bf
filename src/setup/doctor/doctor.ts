import { statSync } from "node:fs";
import type { Network } from "../../agent/network.js";
import { withReading } from "../../agent/session/session.js";
import { loadOwn } from "../../authoring/loadFunctions.js";
import { type Functions, sketchRegistry } from "../../authoring/selectFunctions.js";
import { followsChain } from "../../chain/gnosis.js";
import { DamagedStoreError } from "../../errors.js";
import { describeWorstCase } from "../../ledger/worstCase.js";
import { getThinkingFunds } from "../../llm/meter.js";
import { hasModel } from "../../llm/models.js";
import {
  locateForLooking,
  locateStore,
  nameStore,
  openAgentStore,
} from "../../networks/agentStore.js";
import { chooseNetwork } from "../../networks/chooseNetwork.js";
import { warnOfPlayMoney } from "../../networks/playMoney.js";
import { REMEDIES } from "../../operator/alerts/deliveries.js";
import { describeSender } from "../../operator/alerts/notify.js";
import { readPortfolio, toStatus } from "../../operator/status.js";
import { findSearch } from "../../research/search.js";
import { createRuntime, type Runtime } from "../../runtime.js";
import type { Settings } from "../../settings/load.js";
import { createScrubber } from "../../settings/scrub.js";
import { findDamage } from "../../store/backup.js";
import { describeLocation } from "../../store/location.js";
import type { Store } from "../../store/store.js";
import { getNextSlot } from "../../utils/cron.js";
import { isoTime } from "../../utils/time.js";
import { checkAlerts, checkStops } from "./checkAgent.js";
import { checkAnvil, checkProxy } from "./checkMachine.js";
import { checkModel } from "./checkModel.js";
import { checkSafe } from "./checkSafe.js";
import {
  type CheckOptions,
  checkBalance,
  checkChannels,
  checkFallback,
  checkHeartbeat,
  checkOperator,
  checkRpcs,
  checkSearch,
  checkSubgraph,
  readWallet,
} from "./checkServices.js";
import { type Check, check, type Finding, failed, ok, warning } from "./checks.js";
import { checkTrading } from "./checkTrading.js";

type ExamineOptions = CheckOptions & {
  functions: Functions;
  /** The settings file's path. It need not exist. */
  envFile: string;
};

/** For finding markets, measuring logs and trying a bet. */
const CHAIN_SECONDS = 180;

/** Checks every setting and service. It takes no lease, and signs nothing with the wallet's key. */
export async function examine({
  functions,
  envFile,
  ...options
}: ExamineOptions): Promise<Check[]> {
  const { settings } = options;
  const { NETWORK, RPC_URL, SCHEDULE } = settings;
  const isLive = NETWORK === "gnosis";
  const scrub = createScrubber(settings);
  let runtime: Runtime | undefined;
  let network: ReturnType<typeof chooseNetwork> | undefined;

  const store = await check("Store", async () => {
    // The check of a model or a search is paid for, and so has to be booked.
    const mustBeReal = hasModel(settings) || findSearch(settings) || settings.DATABASE_URL;
    const location = mustBeReal ? locateStore(settings) : await locateForLooking(settings);
    const isReal = location !== ":memory:";
    network = chooseNetwork(settings, { savesKey: isReal });
    const store = await openAgentStore(settings, { location, address: network.address });
    runtime = createRuntime(settings, { store });
    const damage = await findDamage(store.db);
    if (damage) throw new DamagedStoreError(location, damage);
    await network.assertOwnsWallet?.(store);
    const place = describeLocation(nameStore(settings));
    return ok(
      isReal
        ? `${place} is whole, and belongs to ${store.address}.`
        : `There is no agent "${settings.AGENT_NAME}" in ${place} yet. \`tardigrade run\` starts one.`,
    );
  });
  const sound = store.state === "failed" ? undefined : runtime;
  const withStore = (look: (options: CheckOptions, runtime: Runtime) => Promise<Finding>) => () =>
    sound ? look(options, sound) : warning("Not tried: fix the store first.");
  const reflex =
    "None, so the reflex brain runs. Set OPENAI_API_KEY, or OPENAI_BASE_URL and MODEL.";

  // Both fail in the checks that are about them, and are then left out of the model's.
  const notices: string[] = [];
  const loading = loadOwn({ settings, functions, notice: (text) => notices.push(text) }).then(
    (own) => own.functions,
  );
  const reading = readWallet(options, runtime);
  const [own, snapshot] = [loading.catch(() => functions), reading.catch(() => undefined)];

  async function tryModel(_: CheckOptions, runtime: Runtime): Promise<Finding> {
    const offered = sketchRegistry({ settings, functions: await own }).functions;
    const wallet = await snapshot;
    // A wallet with nothing above its reserve is for the check of its balance to report.
    const isFunded = wallet && wallet.xdai > settings.RESERVE_XDAI;
    const spare = isFunded ? await getThinkingFunds(runtime, wallet) : undefined;
    return checkModel({ signal: options.signal, functions: offered, spare }, runtime);
  }

  const checks = await Promise.all([
    check("Settings", () => checkFile(envFile, settings)),
    check("Key", () => checkKey(settings, sound?.store)),
    isLive && check("Operator", () => checkOperator(options)),
    store,
    sound && check("Stops", () => checkStops(sound.store)),
    check("Proxy", () => checkProxy(envFile)),
    ...checkRpcs(options, sound?.store),
    followsChain(NETWORK) && RPC_URL.length > 1 && check("Fallback", () => checkFallback(RPC_URL)),
    isLive && check("Balance", async () => checkBalance(await reading, settings)),
    settings.SAFE_ADDRESS &&
      check("Safe", () => checkSafe(options, describeSender(settings).address), "Check RPC_URL."),
    check("Subgraph", withStore(checkSubgraph), "Fix SUBGRAPH_URL, or unset it."),
    sound && network && checkChain(sound, { ...options, network }),
    check("Model", hasModel(settings) ? withStore(tryModel) : () => warning(reflex)),
    check("Search", withStore(checkSearch)),
    check("Functions", async () => {
      const registry = sketchRegistry({ settings, functions: await loading });
      const count = `${registry.functions.length} are switched on.`;
      const withheld = [...registry.withheld.values(), ...notices];
      return withheld.length > 0 ? warning([count, ...withheld].join(" ")) : ok(count);
    }),
    ...checkChannels(options, sound?.store),
    check("Heartbeat", () => checkHeartbeat(options, sound?.store), REMEDIES.heartbeat),
    check("Schedule", () => ok(`${SCHEDULE}, next at ${isoTime(getNextSlot(SCHEDULE) / 1000)}.`)),
    check("Anvil", () => checkAnvil(settings)),
  ]);
  await runtime?.store.close();
  return checks.flatMap((it) => it || []).map((it) => ({ ...it, text: scrub(it.text) }));
}

function checkFile(path: string, { PRIVATE_KEY }: Settings): Finding {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file)
    return ok(`Valid. There is no ${path}, so they are the environment's and the defaults.`);
  if (process.platform === "win32" || (file.mode & 0o077) === 0) return ok(`${path} is valid.`);
  return (PRIVATE_KEY ? failed : warning)(`Other users can open ${path}. Run chmod 600 on it.`);
}

async function checkKey(settings: Settings, store: Store | undefined): Promise<Finding> {
  const playMoney = store && (await warnOfPlayMoney(settings, store));
  if (playMoney) return warning(playMoney);
  if (settings.NETWORK === "paper") return ok("NETWORK=paper needs none, and bets play money.");
  if (settings.NETWORK !== "gnosis")
    return ok(`NETWORK=${settings.NETWORK} plays with a throwaway key, and no real money.`);
  const { address } = describeSender(settings);
  return address
    ? ok(`${address} spends real money on gnosis.`)
    : failed("NETWORK=gnosis needs PRIVATE_KEY. `tardigrade init` makes one.");
}

/** The local world makes its own markets as it wakes, so it has none to look for. */
async function checkChain(
  runtime: Runtime,
  { settings, signal, network }: CheckOptions & { network: Network },
): Promise<Check[]> {
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(CHAIN_SECONDS * 1000)]);
  return withReading({ ...runtime, network, signal: deadline }, async (marketClient) => {
    const trading = settings.NETWORK === "local" ? [] : await checkTrading(marketClient, settings);
    const reading = readPortfolio(marketClient);
    const limits = await check("Limits", async () => {
      const { worstCase } = await toStatus(runtime, await reading);
      return ok(`At worst, ${describeWorstCase(worstCase)}`);
    });
    if (limits.state === "failed") return [...trading, limits];
    return [
      ...trading,
      limits,
      await check("Health", async () => checkAlerts(runtime, await reading)),
    ];
  }).catch(async (error) => [await check("Markets", () => Promise.reject(error))]);
}
