import {
  type Address,
  erc20Abi,
  erc4626Abi,
  getAddress,
  type Log,
  parseEventLogs,
  zeroAddress,
} from "viem";
import { conditionalTokensAbi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import { logsOf } from "../../chain/logsOf.js";
import { ALLOWANCE_MODULES, allowanceModuleAbi } from "../../chain/safe.js";

/** Who was given some of a token, or the right to take it. For a draw, `token` is the Allowance module. */
export type Payee = { token: Address; to: Address; isApproval?: boolean };

/**
 * Whom a transaction of `self` paid or approved, by the logs of the real contracts and of the one
 * that it `called`. Nothing that is for an amount of zero counts.
 */
export function readPayees(
  logs: readonly Log[],
  { self, called }: { self: Address; called: Address | null | undefined },
): Payee[] {
  const payees: Payee[] = [];
  const add = (log: Log, to: Address, isApproval = false) => {
    if (to !== zeroAddress && to !== self)
      payees.push({ token: getAddress(log.address), to, isApproval });
  };

  const tokens = logsOf(logs, contracts.wxdai, contracts.sdai, called);
  for (const log of parseEventLogs({ abi: erc20Abi, logs: tokens })) {
    if (log.args.value === 0n) continue;
    if (log.eventName === "Transfer" && log.args.from === self) add(log, log.args.to);
    if (log.eventName === "Approval" && log.args.owner === self) add(log, log.args.spender, true);
  }
  for (const log of parseEventLogs({ abi: erc4626Abi, logs: logsOf(logs, contracts.sdai) })) {
    const isOurs =
      log.eventName === "Deposit"
        ? log.args.sender === self || log.args.sender === contracts.sdaiAdapter
        : log.eventName === "Withdraw" && log.args.owner === self;
    if (isOurs && "receiver" in log.args && log.args.assets > 0n) add(log, log.args.receiver);
  }
  const shares = logsOf(logs, contracts.conditionalTokens);
  for (const log of parseEventLogs({ abi: conditionalTokensAbi, logs: shares })) {
    const { args } = log;
    if ("approved" in args && args.owner === self && args.approved) add(log, args.operator, true);
    if (!("from" in args) || args.from !== self) continue;
    if (("id" in args ? [args.value] : args.values).some(Boolean)) add(log, args.to);
  }
  for (const log of parseEventLogs({
    abi: allowanceModuleAbi,
    logs: logsOf(logs, ...ALLOWANCE_MODULES),
  }))
    if (log.args.delegate === self) add(log, log.args.to);
  return payees;
}
