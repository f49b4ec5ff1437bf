export { z } from "zod";
export { formatXdai, parseXdai, showXdai } from "./amounts.js";
export type {
  Balances,
  Context,
  MarketView,
  Outcome,
  Position,
  PromptVersion,
  SettledBet,
  Trade,
} from "./context.js";
export { AgentFunction, type Args, type FunctionClass, stop } from "./engine/function.js";
export { RefusalError } from "./errors.js";
export { evmAddress, shareAmount, xdaiAmount } from "./schemas.js";
export { readText } from "./texts.js";
