import type { Llm } from "./brains/llm/createLlm.js";
import type { Agent } from "./life/agent.js";
import type { Settings } from "./settings.js";
import type { AgentOptions } from "./world/createAgent.js";
import type { Environment, EnvironmentOptions } from "./world/simulation/environment.js";

export { z } from "zod";
export { formatXdai, parseXdai, showXdai } from "./amounts.js";
export { ruleBrain } from "./brains/rules.js";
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
export type { Brain } from "./engine/brain.js";
export { AgentFunction, type Args, type FunctionClass, stop } from "./engine/function.js";
export type { LoopResult as TaskResult } from "./engine/loop.js";
export type { Result } from "./engine/result.js";
export { runTask, type TaskOptions } from "./engine/runTask.js";
export type { Judge } from "./engine/verification.js";
export { BusyError, RefusalError } from "./errors.js";
export type { AgentEvent } from "./life/events.js";
export { type AbiOptions, functionsFromAbi } from "./life/functionsFromAbi.js";
export type { Status } from "./life/status.js";
export type { Waking } from "./life/wake.js";
export { evmAddress, shareAmount, xdaiAmount } from "./schemas.js";
export { loadSettings, parseSettings, type Settings } from "./settings.js";
export { readText } from "./texts.js";
export type { Agent, AgentOptions, Environment, EnvironmentOptions };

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

/**
 * A brain and a judge for `runTask`, on the model that the settings name. `undefined` if they
 * have neither `OPENAI_API_KEY` nor `OPENAI_BASE_URL`.
 *
 * @example
 * const llm = await createLlm(loadSettings());
 * if (llm) await runTask({ brain: llm.brain, judge: llm.judge(task), functions, task });
 */
export async function createLlm(settings: Settings): Promise<Llm | undefined> {
  return (await import("./brains/llm/createLlm.js")).createLlm(settings);
}

/**
 * A simulated world that your own code plays, one call at a time. Close it when you are done.
 *
 * @example
 * const world = await createEnvironment({ functions: FAMILIES });
 * await world.reset({ seed: 1 });
 * const { reward, done } = await world.step("Stop()");
 * await world.close();
 */
export async function createEnvironment(options: EnvironmentOptions): Promise<Environment> {
  return (await import("./world/simulation/environment.js")).createEnvironment(options);
}
