import type { Address } from "viem";

export const OPERATOR: Address = "0x1000000000000000000000000000000000000001";
export const FRIEND: Address = "0x2000000000000000000000000000000000000002";
export const STRANGER: Address = "0x3000000000000000000000000000000000000003";
export const THIEF: Address = "0x4000000000000000000000000000000000000004";

/** What the operator set, and what the chain is held to. Each is tight enough to be reached. */
export const LIMITS = {
  RESERVE_XDAI: "4",
  MAX_BET_XDAI: "1",
  MAX_MARKET_XDAI: "1.5",
  MAX_DAILY_XDAI: "4",
  MAX_EXPOSURE: "0.35",
  MAX_DRAWDOWN: "0.45",
  MAX_DAILY_GAS_XDAI: "0.013",
  MAX_FEE_GWEI: "50",
} as const;

export type Limits = Record<keyof typeof LIMITS, string>;

/** What the operator changes them to, now and then. */
export const OTHER_LIMITS = {
  MAX_BET_XDAI: ["0.3", "0.6"],
  MAX_MARKET_XDAI: ["0.7"],
  MAX_DAILY_XDAI: ["2"],
  MAX_EXPOSURE: ["0.15", "0.5"],
  MAX_DRAWDOWN: ["0.03", "0.06", "0.2"],
};

/** How many blocks old a stale head may be. */
export const STALE_BY = [1, 2, 3, 8];
