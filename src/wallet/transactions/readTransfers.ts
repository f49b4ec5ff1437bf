import {
  type Address,
  erc20Abi,
  erc4626Abi,
  getAddress,
  type Log,
  parseEventLogs,
  zeroAddress,
} from "viem";
import { conditionalTokensAbi, wxdaiAbi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import { logsOf } from "../../chain/logsOf.js";
import { ALLOWANCE_MODULES, allowanceModuleAbi } from "../../chain/safe.js";
import { sum } from "../../utils/amounts.js";

/** What one transaction's logs say that it did to a wallet. Inflows are positive. */
export type Transfers = {
  /** The xDAI that went into wxDAI or savings, and that came out of them. */
  wrapped: bigint;
  unwrapped: bigint;
  wxdai: bigint;
  sdai: bigint;
  /** The other ERC-20 token that it moved, if there is just one. That token has only its own word for it. */
  other?: { token: Address; amount: bigint } | undefined;
  /** Outcome shares, by their token's id. */
  shares: Record<string, bigint>;
  /** Who gave or took those shares. Nobody does in a redemption. */
  counterparty?: Address | undefined;
  /** Savings that it drew from another address, or put there. Whether that is our Safe is for the reader to say. */
  elsewhere?: SavingsMove | undefined;
};

/** `sdai` is what `address` gained, in shares, and `xdai` what was paid for them. */
type SavingsMove = { address: Address; sdai: bigint; xdai: bigint; draws: bigint };

/** But for `other`, only the tokens' and the Allowance module's own logs are read. */
export function readTransfers(logs: readonly Log[], self: Address): Transfers {
  let [wrapped, unwrapped] = [0n, 0n];
  for (const log of parseEventLogs({ abi: wxdaiAbi, logs: logsOf(logs, contracts.wxdai) })) {
    if (log.args.owner !== self) continue;
    if (log.eventName === "Deposit") wrapped += log.args.amount;
    else unwrapped += log.args.amount;
  }
  const wxdai = netTransfer(logs, { token: contracts.wxdai, self }) + wrapped - unwrapped;

  // The adapter passes xDAI on by transfers that leave no log, so the vault's logs stand for them.
  const vault = { abi: erc4626Abi, logs: logsOf(logs, contracts.sdai) };
  for (const { args } of parseEventLogs({ ...vault, eventName: "Deposit" }))
    if (args.receiver === self && args.sender === contracts.sdaiAdapter) wrapped += args.assets;
  for (const { args } of parseEventLogs({ ...vault, eventName: "Withdraw" }))
    if (args.owner === self && args.receiver === contracts.sdaiAdapter) unwrapped += args.assets;

  const shares: Transfers["shares"] = {};
  let counterparty: Address | undefined;
  for (const { args } of parseEventLogs({
    abi: conditionalTokensAbi,
    eventName: ["TransferSingle", "TransferBatch"],
    logs: logsOf(logs, contracts.conditionalTokens),
  })) {
    const sign = signFor(self, args);
    if (sign === 0n) continue;
    const party = args.to === self ? args.from : args.to;
    if (party !== zeroAddress) counterparty = party;
    const [ids, values] = "id" in args ? [[args.id], [args.value]] : [args.ids, args.values];
    for (const [index, id] of ids.entries())
      shares[`${id}`] = (shares[`${id}`] ?? 0n) + sign * (values[index] ?? 0n);
  }
  const sdai = netTransfer(logs, { token: contracts.sdai, self });
  const [elsewhere, other] = [readSavingsMove(logs, self), readOther(logs, self)];
  return { wrapped, unwrapped, wxdai, sdai, shares, counterparty, elsewhere, other };
}

function readOther(logs: readonly Log[], self: Address): Transfers["other"] {
  const moved = [...new Set(logs.map(({ address }) => getAddress(address)))]
    .filter((token) => token !== contracts.wxdai && token !== contracts.sdai)
    .map((token) => ({ token, amount: netTransfer(logs, { token, self }) }))
    .filter(({ amount }) => amount !== 0n);
  return moved.length === 1 ? moved[0] : undefined;
}

/** What `self` gained of an ERC-20 token. */
export function netTransfer(
  logs: readonly Log[],
  { token, self }: { token: Address; self: Address },
): bigint {
  const own = logsOf(logs, getAddress(token));
  const transfers = parseEventLogs({ abi: erc20Abi, eventName: "Transfer", logs: own });
  return sum(transfers.map(({ args }) => signFor(self, args) * args.value));
}

/** 1 for a transfer to `self`, -1 for one from it, and otherwise 0. */
function signFor(self: Address, { from, to }: { from: Address; to: Address }): bigint {
  return BigInt(Number(to === self) - Number(from === self));
}

function readSavingsMove(logs: readonly Log[], self: Address): SavingsMove | undefined {
  const draws = logsOf(logs, ...ALLOWANCE_MODULES);
  for (const { args } of parseEventLogs({ abi: allowanceModuleAbi, logs: draws })) {
    if (args.delegate === self && args.token === contracts.sdai)
      return { address: args.safe, sdai: -args.value, xdai: 0n, draws: 1n };
  }
  const vault = logsOf(logs, contracts.sdai);
  for (const { eventName, args } of parseEventLogs({ abi: erc4626Abi, logs: vault })) {
    if (eventName === "Transfer" && args.from === self)
      return { address: args.to, sdai: args.value, xdai: 0n, draws: 0n };
    if (eventName === "Deposit" && args.sender === contracts.sdaiAdapter)
      return { address: args.receiver, sdai: args.shares, xdai: args.assets, draws: 0n };
  }
  return undefined;
}
