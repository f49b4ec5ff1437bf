import { loadOwn } from "../../authoring/loadFunctions.js";
import { type Functions, sketchRegistry } from "../../authoring/selectFunctions.js";
import { followsChain } from "../../chain/gnosis.js";
import { DamagedStoreError } from "../../errors.js";
import { getThinkingFunds } from "../../llm/meter.js";
import { hasModel } from "../../llm/models.js";
import {
  locateForLooking,
  locateStore,
  nameStore,
  openAgentStore,
} from "../../networks/agentStore.js";
import { chooseNetwork } from "../../networks/chooseNetwork.js";
import { REMEDIES } from "../../operator/alerts/deliveries.js";
import { describeSender } from "../../operator/alerts/notify.js";
import { findSearch } from "../../research/search.js";
import { createRuntime, type Runtime } from "../../runtime.js";
import { createScrubber } from "../../settings/scrub.js";
import { findDamage } from "../../store/backup.js";
import { describeLocation } from "../../store/location.js";
import { getNextSlot } from "../../utils/cron.js";
import { isoTime } from "../../utils/time.js";
import { checkChain, checkStops } from "./checkAgent.js";
import { checkAnvil, checkBackups, checkFile, checkProxy } from "./checkMachine.js";
import { checkModel } from "./checkModel.js";
import { checkFallback, checkRpcs } from "./checkRpcs.js";
import { checkSafe } from "./checkSafe.js";
import { checkChannels, checkHeartbeat, checkSearch, checkSubgraph } from "./checkServices.js";
import { type Check, type CheckOptions, check, type Finding, ok, warning } from "./checks.js";
import { checkBalance, checkKey, checkOperator, readWallet } from "./checkWallet.js";

type ExamineOptions = CheckOptions & {
  functions: Functions;
  /** The settings file's path. It need not exist. */
  envFile: string;
};

/** Checks every setting and service. It takes no lease, and signs nothing with the wallet's key. */
export async function examine(options: ExamineOptions): Promise<Check[]> {
  const { settings, functions, envFile, signal } = options;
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
  const { address: key } = describeSender(settings);
  const address = key ?? runtime?.store.address;
  const reading = isLive && address ? readWallet(options, address) : undefined;
  const [own, snapshot] = [loading.catch(() => functions), reading?.catch(() => undefined)];

  async function tryModel(_: CheckOptions, runtime: Runtime): Promise<Finding> {
    const offered = sketchRegistry({ settings, functions: await own }).functions;
    const wallet = await snapshot;
    // A wallet with nothing above its reserve is for the check of its balance to report.
    const isFunded = wallet && wallet.xdai > settings.RESERVE_XDAI;
    const spare = isFunded ? await getThinkingFunds(runtime, wallet) : undefined;
    return checkModel({ signal, functions: offered, spare }, runtime);
  }

  const checks = await Promise.all([
    check("Settings", () => checkFile(envFile, settings)),
    check("Key", () => checkKey(settings, sound?.store)),
    isLive && check("Operator", () => checkOperator(options)),
    store,
    settings.BACKUP_DIR && check("Backups", () => checkBackups(settings)),
    sound && check("Stops", () => checkStops(sound.store)),
    check("Proxy", () => checkProxy(envFile)),
    ...checkRpcs(options, sound?.store),
    followsChain(NETWORK) && RPC_URL.length > 1 && check("Fallback", () => checkFallback(RPC_URL)),
    isLive && check("Balance", async () => checkBalance(await reading, settings)),
    settings.SAFE_ADDRESS && check("Safe", () => checkSafe(options, key), "Check RPC_URL."),
    check("Subgraph", withStore(checkSubgraph), "Fix SUBGRAPH_URL, or unset it."),
    sound && network && checkChain(sound, { network, signal }),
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
