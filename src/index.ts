import type { Agent } from "./life/agent.js";
import type { AgentOptions } from "./world/createAgent.js";

export { z } from "zod";
export { formatXdai, parseXdai, showXdai } from "./amounts.js";
export type {
  Balances,
  Context,
  Excerpt,
  Forecast,
  MarketView,
  Outcome,
  Position,
  PromptVersion,
  SettledBet,
  Sizing,
  TrackRecord,
  Trade,
} from "./context.js";
export { AgentFunction, type Args, type FunctionClass, stop } from "./engine/function.js";
export { BusyError, RefusalError } from "./errors.js";
export type { AgentEvent } from "./life/events.js";
export type { Status } from "./life/status.js";
export type { Waking } from "./life/wake.js";
export { evmAddress, shareAmount, xdaiAmount } from "./schemas.js";
export { loadSettings, parseSettings, type Settings } from "./settings.js";
export { readText } from "./texts.js";
export type { Agent, AgentOptions };

/**
 * Opens an agent. Close it when you are done.
 *
 * @example
 * const agent = await createAgent({ settings: loadSettings(), functions: FAMILIES });
 * const { outcome, status } = await agent.wake();
 * await agent.close();
 */
export async function createAgent(options: AgentOptions): Promise<Agent> {
  // A file of Functions imports this entry, and should not pay for loading the chain and the store.
  return (await import("./world/createAgent.js")).createAgent(options);
}
