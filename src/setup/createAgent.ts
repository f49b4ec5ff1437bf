import { type Agent, assembleAgent } from "../agent/agent.js";
import { type Functions, selectFunctions } from "../authoring/selectFunctions.js";
import type { Brain } from "../engine/brain.js";
import type { AgentEvent } from "../events.js";
import type { Forecaster } from "../forecasting/forecaster.js";
import { locateStore, openAgentStore } from "../networks/agentStore.js";
import { chooseNetwork } from "../networks/chooseNetwork.js";
import { warnOfPlayMoney } from "../networks/playMoney.js";
import { createRuntime } from "../runtime.js";
import type { Settings } from "../settings/load.js";
import { closeOnError } from "../utils/closeOnError.js";
import { loadOnUse } from "./loadOnUse.js";

export type AgentOptions = {
  settings: Settings;
  /** Those in `FUNCTIONS_DIR` are added at the first `wake`, `call`, `schedule` or `connect`. */
  functions: Functions;
  /** Your own, beside those in `FUNCTIONS_DIR`. One earns stakes only if `FORECASTERS` names it. */
  forecasters?: readonly Forecaster[] | undefined;
  /** Default: the model in the settings, or the reflex brain when they have none. One that is handed in is metered too. */
  brain?: Brain | undefined;
  onEvent?: ((event: AgentEvent) => void) | undefined;
  /**
   * Works on a copy of the store and a throwaway fork, both gone at `close`. Nothing is signed with
   * the wallet's key, and only the cost of thinking is stored. Default false.
   */
  dryRun?: boolean | undefined;
};

export async function createAgent(options: AgentOptions): Promise<Agent> {
  const { settings, functions, forecasters, brain, onEvent, dryRun } = options;
  // A wrong `FUNCTIONS` is said at once.
  selectFunctions({ settings, functions });
  const location = locateStore(settings);
  const notice = (text: string) => onEvent?.({ type: "notice", text });
  const { address, news, demonstrates, ...network } = chooseNetwork(settings, { notice });
  const store = await openAgentStore(settings, { location, address });

  let parts = { runtime: createRuntime(settings, { store, emit: onEvent }), network };
  const close = () => parts.runtime.store.close();
  return closeOnError(close, async () => {
    const playMoneyWarning = await warnOfPlayMoney(settings, store);
    if (playMoneyWarning) notice(playMoneyWarning);
    parts.runtime = { ...parts.runtime, playMoneyWarning };
    if (dryRun) parts = await (await import("../networks/fork/dryRun.js")).toDryRun(parts);
    const own = loadOnUse({ settings, functions, forecasters, notice });
    const extensions = { ...own, brain, news, demonstrates };
    return assembleAgent(parts.runtime, { network: parts.network, extensions, location });
  });
}
