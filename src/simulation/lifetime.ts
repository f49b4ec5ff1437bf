import { keccak256, stringToHex } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { type Agent, assembleAgent } from "../agent/agent.js";
import { fixedNetwork, type Network } from "../agent/network.js";
import type { Waking } from "../agent/waking/waking.js";
import { type Functions, selectFunctions } from "../authoring/selectFunctions.js";
import type { FunctionClass } from "../engine/function.js";
import type { Forecaster } from "../forecasting/forecaster.js";
import { roundUpToSlot } from "../forecasting/replay.js";
import { isDrawnDown } from "../ledger/drawdown.js";
import { hasModel } from "../llm/models.js";
import { getNextDue } from "../memory/timers.js";
import { openAgentStore } from "../networks/agentStore.js";
import { fund } from "../networks/devchain/chainClient.js";
import { travelTo } from "../networks/devchain/clock.js";
import { createTimeline } from "../networks/timeline.js";
import { withoutChannels } from "../operator/alerts/channels.js";
import type { Status } from "../operator/status.js";
import { createRuntime, type Runtime } from "../runtime.js";
import type { Settings } from "../settings/load.js";
import { FILE } from "../settings/reload.js";
import { getPlayGroups, MODEL_GROUP } from "../trading/panel.js";
import { ONE } from "../utils/amounts.js";
import { closeOnError } from "../utils/closeOnError.js";
import { getNextSlot } from "../utils/cron.js";
import { DAY } from "../utils/time.js";
import { baselineBrain, replayForecaster, type Strategy } from "./baselines.js";
import { type Budget, paceThinking } from "./budget.js";
import { translateFilters } from "./scenarios/fromDataset.js";
import { measureSpan, planScenario, type Scenario } from "./scenarios/scenario.js";
import { type SimulatedChain, startSimulatedChain } from "./simulatedChain.js";

export type LifetimeOptions = {
  settings: Settings;
  functions: Functions;
  /** The operator's own. */
  forecasters?: readonly Forecaster[] | undefined;
  scenario: Scenario;
  /** A `guest` is played from outside, so its wakings only do the upkeep. */
  strategy: Strategy | "guest";
  /** Whether a `guest` has only the `EXPLORE_SHARE` of the settings. Default false. */
  earnsStakes?: boolean | undefined;
  seed: number;
  budget: Budget;
  /** In wei. Default 10 xDAI. */
  balance?: bigint | undefined;
  /** What a row's forecast costs, in wei. Default 0.002 xDAI. */
  forecastCost?: bigint | undefined;
};

/** One agent, alone with one scenario on a chain of its own. */
export type Lifetime = {
  agent: Agent;
  runtime: Runtime;
  network: Network;
  chain: SimulatedChain;
  /** Jumps to the next waking at which anything can happen, and lives it. */
  next(): Promise<Waking & { status: Status }>;
  /** Whether every answer is final, and the agent has woken since. */
  isOver(): boolean;
  close(): Promise<void>;
};

// The same in every run, because an address in calldata changes the gas. It holds only play money.
const signer = privateKeyToAccount(keccak256(stringToHex("tardigrade simulation")));

export async function beginLifetime(options: LifetimeOptions): Promise<Lifetime> {
  const { scenario, strategy, seed, budget, forecasters = [] } = options;
  const { balance = 10n * ONE, forecastCost = ONE / 500n } = options;
  const settings = isolate(options);
  // The web knows how a past question ended.
  const { research = [] } = options.functions as Record<string, FunctionClass[]>;
  const offered = Array.isArray(options.functions)
    ? options.functions
    : { ...options.functions, research: research.filter(({ name }) => name === "RunCode") };
  const functions = selectFunctions({ settings, functions: offered });
  const { start, halfway, end } = measureSpan(scenario);
  const store = await openAgentStore(settings, { location: ":memory:", address: signer.address });
  const chain = await closeOnError(store.close, () =>
    startSimulatedChain(scenario, { time: start }),
  );
  const close = async () => void (await Promise.all([chain.stop(), store.close()]));

  const timeline = createTimeline(chain, planScenario(scenario, seed));
  const hasForecasts = scenario.rows.some(({ forecast }) => forecast !== undefined);
  let dailyCap = settings.MAX_DAILY_THINKING_XDAI;
  const billing = { store: budget.billing, getDailyCap: () => dailyCap };
  const runtime = { ...createRuntime(options.settings, { store, billing }), settings };
  const network = fixedNetwork({
    url: chain.url,
    signer,
    travelTo: (to) => travelTo(chain.client, to),
  });
  network.sendsApart = true;
  const recorded = hasForecasts
    ? replayForecaster(store, { rows: timeline.opened, cost: forecastCost })
    : undefined;
  let time: number | undefined;
  const getTime = () => time ?? start;
  const brain = baselineBrain(runtime, { strategy, recorded, balance, getTime });
  const extensions = {
    getFunctions: async () => functions,
    brain,
    recorded,
    getForecasters: async () => (strategy === "agent" || strategy === "guest" ? forecasters : []),
  };
  const usesModel = strategy === "agent" && hasModel(settings);
  const pace = paceThinking(budget, { daily: settings.MAX_DAILY_THINKING_XDAI });
  let busy = { at: start, burnt: 0n };

  async function chooseTime(): Promise<number> {
    if (time === undefined) return start;
    // A day after its last deed, its daily limits are free again and only news can move it.
    const isQuiet = time > busy.at + DAY;
    const landmark = [halfway, end].find((at) => at > (time as number)) ?? Infinity;
    const news = Math.min(timeline.nextEvent(), landmark, await getNextDue(store, { now: time }));
    const from = isQuiet && news < Infinity ? Math.max(news, time + 1) : time + 1;
    return getNextSlot(settings.SCHEDULE, from * 1000 - 1, { oncePerMinute: true }) / 1000;
  }

  /** An answer that waited for the agent's next waking would be final up to a day late. */
  async function answerBetween(from: number, to: number): Promise<void> {
    const toSlot = roundUpToSlot(settings.SCHEDULE);
    const slots = new Set(timeline.listUnanswered().map(({ answerAt }) => toSlot(answerAt)));
    for (const slot of [...slots].sort((a, b) => a - b))
      if (slot > from && slot < to) await timeline.advanceTo(slot);
  }

  return closeOnError(close, async () => {
    await fund(chain.client, signer.address, balance);
    const agent = await assembleAgent(runtime, { network, extensions, location: ":memory:" });
    return {
      agent,
      runtime,
      network,
      chain,
      close,
      isOver: () => time !== undefined && time >= end && timeline.nextEvent() === Infinity,
      async next() {
        // Rules that a drawdown has stopped neither forecast nor buy again.
        const isBlind =
          strategy === "hold" || (strategy !== "guest" && !usesModel && (await isDrawnDown(store)));
        if (isBlind) timeline.stopCreating();
        const last = getTime();
        time = await chooseTime();
        await answerBetween(last, time);
        await timeline.advanceTo(time);
        dailyCap = await pace(time);
        const waking = await agent.wake({ ifNeeded: usesModel });
        const status = waking.status ?? (await agent.status());
        const burnt = status.books.gas + status.books.thinking;
        if (burnt !== busy.burnt) busy = { at: time, burnt };
        return { ...waking, status };
      },
    };
  });
}

/** The operator's limits and model, with no way to their key, chain, channels or the web. */
function isolate(options: LifetimeOptions): Settings {
  const { settings, scenario, strategy, earnsStakes, forecasters = [] } = options;
  return {
    ...withoutChannels(settings),
    NETWORK: scenario.fork ? "fork" : "local",
    ...(!scenario.fork && translateFilters(settings, scenario.rows)),
    FORECASTERS: strategy === "agent" ? getPlayGroups(settings, forecasters) : [MODEL_GROUP],
    RPC_URL: [],
    PRIVATE_KEY: undefined,
    SUBGRAPH_URL: undefined,
    TAVILY_API_KEY: undefined,
    SEARXNG_URL: undefined,
    ...(strategy !== "agent" && { FUNCTIONS: undefined }),
    ...(strategy !== "agent" && !earnsStakes && { EXPLORE_SHARE: 1 }),
    // A result is for one set of limits, whatever happens to their file meanwhile.
    ...{ [FILE]: undefined },
  };
}
