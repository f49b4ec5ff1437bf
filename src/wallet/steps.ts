import {
  type Abi,
  type AbiEvent,
  type Address,
  encodeFunctionData,
  erc20Abi,
  getAbiItem,
  type Hash,
  type Hex,
  toEventSelector,
  zeroAddress,
  zeroHash,
} from "viem";
import {
  conditionalTokensAbi,
  marketAbi,
  oracleAbi,
  sdaiAdapterAbi,
  wxdaiAbi,
} from "../chain/abis.js";
import { contracts } from "../chain/gnosis.js";
import { allowanceModuleAbi } from "../chain/safe.js";
import { worth } from "../chain/snapshot.js";
import type { Entry } from "../ledger/ledger.js";
import { sum } from "../utils/amounts.js";

/**
 * Every transaction that the wallet can be asked for. Callers name what they want and the wallet
 * writes the calldata, so there is no way to slip another receiver or amount past the guard.
 */
export type TransactionStep =
  | { type: "send"; to: Address; amount: bigint }
  | { type: "wrap" | "unwrap" | "save"; amount: bigint }
  | { type: "unsave"; shares: bigint }
  | { type: "draw"; safe: Address; module: Address; shares: bigint }
  | { type: "saveInSafe"; safe: Address; amount: bigint }
  | { type: "moveToSafe"; safe: Address; shares: bigint }
  | { type: "approve"; token: Address; spender: Address; amount: bigint }
  | { type: "revoke"; token: Address; spender: Address }
  | { type: "approveShares"; market: Address }
  | {
      type: "buy";
      market: Address;
      collateral: Address;
      index: number;
      amount: bigint;
      minShares: bigint;
    }
  | { type: "sell"; market: Address; index: number; amount: bigint; maxShares: bigint }
  | { type: "resolve"; questionId: Hash; question: string }
  | { type: "redeem"; collateral: Address; conditionId: Hash }
  | { type: "merge"; collateral: Address; conditionId: Hash; shares: bigint }
  /** The exception, for someone's own Function. `cost` and `paidOut` come from a simulation. */
  | ({ type: "call" | "unwind"; cost: bigint; paidOut?: bigint } & ForeignCall);

/** `token` is the holding that its action exchanges. */
export type ForeignCall = { to: Address; data: Hex; value: bigint; token?: Address | undefined };

type StepType = TransactionStep["type"];
type StepRequest = { to: Address; value: bigint; data?: Hex };
type Approval = { token: Address; spender: Address; amount: bigint };

/** Something that a step hands money or a right to. The guard has a rule for each kind. */
export type Destination =
  | { kind: "recipient" | "market" | "collateral" | "protocol"; address: Address }
  | { kind: "safe"; address: Address; module?: Address }
  | ({ kind: "contract" } & ForeignCall)
  | ({ kind: "approval" } & Approval);

/** All that the wallet must know of a kind of step. Amounts are in wei of xDAI. */
type StepDefinition<step> = {
  /** The most that it may use: about twice what it has been measured to need. */
  gas: bigint;
  /** What it may need beyond its estimate, where that is more than for any other contract. */
  spareGas?: bigint;
  encode(step: step, self: Address): StepRequest;
  /** The log without which it has not done its job, even if it is mined. */
  event(step: step): { address: Address; topic: Hex } | null;
  destinations(step: step): Destination[];
  /** What it puts at risk or gives away, which the limits count. */
  stake(step: step, sdaiRate: bigint): bigint;
  /** What it adds to the native balance, gas apart. */
  native(step: step, sdaiRate: bigint): bigint;
  /** Whether it only helps to bring money home, so that its gas may come from the reserve. */
  recovers: boolean;
  account: Entry["account"];
  /** The tokens that it pulls from the wallet. Only this may be approved, by the step before. */
  pulls?(step: step): Approval;
};

/** Omen's questions use Realitio's single-select template. */
export const TEMPLATE_ID = 2n;

const tokens = { address: contracts.conditionalTokens, abi: conditionalTokensAbi };
const wxdai = { address: contracts.wxdai, abi: wxdaiAbi };
const sdai = { address: contracts.sdai, abi: erc20Abi };
const adapter = { address: contracts.sdaiAdapter, abi: sdaiAdapterAbi };
const oracle = { address: contracts.oracle, abi: oracleAbi };
const pool = (address: Address) => ({ address, abi: marketAbi });
const allowance = (address: Address) => ({ address, abi: allowanceModuleAbi });
const erc20 = (address: Address) => ({ address, abi: erc20Abi });
/** The adapter's first caller in each block pays for claiming the vault's interest. */
const CLAIM_GAS = 150_000n;
const nothing = () => 0n;

/** What several kinds of step do to the money. None of these stakes anything. */
const transfer = { stake: nothing, native: nothing, account: "transfer" } as const;
const helpsRecover = { ...transfer, recovers: true };
const closesBet = { ...helpsRecover, account: "trading" } as const;
const storesXdai = { ...transfer, native: (it: { amount: bigint }) => -it.amount, recovers: false };

const foreignCall: Omit<StepDefinition<ForeignCall & { cost: bigint }>, "recovers"> = {
  gas: 1_000_000n,
  spareGas: CLAIM_GAS,
  encode: ({ to, data, value }) => ({ to, data, value }),
  event: () => null,
  destinations: ({ to, data, value, token }) => [{ kind: "contract", to, data, value, token }],
  stake: ({ cost }) => cost,
  native: ({ value }) => -value,
  account: "trading",
};

export const STEPS: { [type in StepType]: StepDefinition<TransactionStep & { type: type }> } = {
  send: {
    gas: 100_000n,
    encode: ({ to, amount }) => ({ to, value: amount }),
    event: () => null,
    destinations: ({ to }) => [{ kind: "recipient", address: to }],
    stake: ({ amount }) => amount,
    native: ({ amount }) => -amount,
    recovers: false,
    account: "withdrawal",
  },
  call: { ...foreignCall, recovers: false },
  unwind: { ...foreignCall, recovers: true },
  wrap: {
    gas: 80_000n,
    encode: ({ amount }) => write(wxdai, "deposit", [], amount),
    event: () => log(wxdai, "Deposit"),
    destinations: () => [protocol(wxdai)],
    ...storesXdai,
  },
  unwrap: {
    gas: 80_000n,
    encode: ({ amount }) => write(wxdai, "withdraw", [amount]),
    event: () => log(wxdai, "Withdrawal"),
    destinations: () => [protocol(wxdai)],
    ...helpsRecover,
    native: ({ amount }) => amount,
  },
  save: {
    gas: 400_000n,
    spareGas: CLAIM_GAS,
    encode: ({ amount }, self) => write(adapter, "depositXDAI", [self], amount),
    event: () => log(sdai, "Transfer"),
    destinations: () => [protocol(adapter)],
    ...storesXdai,
  },
  unsave: {
    gas: 400_000n,
    spareGas: CLAIM_GAS,
    encode: ({ shares }, self) => write(adapter, "redeemXDAI", [shares, self]),
    event: () => log(wxdai, "Withdrawal"),
    destinations: () => [protocol(adapter)],
    ...helpsRecover,
    native: ({ shares }, sdaiRate) => worth(shares, sdaiRate),
    pulls: ({ shares }) => ({ token: sdai.address, spender: adapter.address, amount: shares }),
  },
  draw: {
    gas: 200_000n,
    encode: ({ safe, module, shares }, self) =>
      write(allowance(module), "executeAllowanceTransfer", [
        ...[safe, sdai.address, self, shares],
        // No relayer is paid, and the delegate's own transaction needs no signature.
        ...[zeroAddress, 0n, self, "0x"],
      ]),
    event: ({ module }) => log(allowance(module), "ExecuteAllowanceTransfer"),
    destinations: ({ safe, module }) => [{ kind: "safe", address: safe, module }],
    ...helpsRecover,
  },
  saveInSafe: {
    gas: 400_000n,
    spareGas: CLAIM_GAS,
    encode: ({ safe, amount }) => write(adapter, "depositXDAI", [safe], amount),
    event: () => log(sdai, "Transfer"),
    destinations: ({ safe }) => [protocol(adapter), { kind: "safe", address: safe }],
    ...storesXdai,
  },
  moveToSafe: {
    gas: 120_000n,
    encode: ({ safe, shares }) => write(sdai, "transfer", [safe, shares]),
    event: () => log(sdai, "Transfer"),
    destinations: ({ safe }) => [{ kind: "safe", address: safe }],
    ...transfer,
    recovers: false,
  },
  approve: {
    gas: 80_000n,
    encode: ({ token, spender, amount }) => write(erc20(token), "approve", [spender, amount]),
    event: ({ token }) => log(erc20(token), "Approval"),
    destinations: ({ token, spender, amount }) => [{ kind: "approval", token, spender, amount }],
    ...helpsRecover,
  },
  revoke: {
    gas: 120_000n,
    encode: ({ token, spender }) => write(erc20(token), "approve", [spender, 0n]),
    event: ({ token }) => log(erc20(token), "Approval"),
    destinations: () => [],
    ...helpsRecover,
  },
  approveShares: {
    gas: 80_000n,
    encode: ({ market }) => write(tokens, "setApprovalForAll", [market, true]),
    event: () => log(tokens, "ApprovalForAll"),
    destinations: ({ market }) => [{ kind: "market", address: market }],
    ...helpsRecover,
  },
  buy: {
    gas: 450_000n,
    encode: ({ market, amount, index, minShares }) =>
      write(pool(market), "buy", [amount, BigInt(index), minShares]),
    event: ({ market }) => log(pool(market), "FPMMBuy"),
    destinations: ({ market, collateral }) => [
      { kind: "market", address: market },
      { kind: "collateral", address: collateral },
    ],
    stake: ({ collateral, amount }, sdaiRate) =>
      collateral === sdai.address ? worth(amount, sdaiRate) : amount,
    native: nothing,
    recovers: false,
    account: "trading",
    pulls: ({ collateral, market, amount }) => ({ token: collateral, spender: market, amount }),
  },
  sell: {
    gas: 400_000n,
    encode: ({ market, amount, index, maxShares }) =>
      write(pool(market), "sell", [amount, BigInt(index), maxShares]),
    event: ({ market }) => log(pool(market), "FPMMSell"),
    destinations: ({ market }) => [{ kind: "market", address: market }],
    ...closesBet,
  },
  resolve: {
    gas: 300_000n,
    encode: ({ questionId, question }) =>
      write(oracle, "resolve", [questionId, TEMPLATE_ID, question, 2n]),
    event: () => log(tokens, "ConditionResolution"),
    destinations: () => [protocol(oracle)],
    ...helpsRecover,
  },
  redeem: {
    gas: 300_000n,
    encode: ({ collateral, conditionId }) =>
      write(tokens, "redeemPositions", [collateral, zeroHash, conditionId, [1n, 2n]]),
    event: () => log(tokens, "PayoutRedemption"),
    destinations: ({ collateral }) => [{ kind: "collateral", address: collateral }],
    ...closesBet,
  },
  merge: {
    gas: 300_000n,
    encode: ({ collateral, conditionId, shares }) =>
      write(tokens, "mergePositions", [collateral, zeroHash, conditionId, [1n, 2n], shares]),
    event: () => log(tokens, "PositionsMerge"),
    destinations: ({ collateral }) => [{ kind: "collateral", address: collateral }],
    ...closesBet,
  },
};

export function definitionOf({ type }: TransactionStep): StepDefinition<TransactionStep> {
  return STEPS[type];
}

/** What these steps put at risk or give away, in xDAI. */
export function stakeOf(steps: readonly TransactionStep[], sdaiRate: bigint): bigint {
  return sum(steps.map((step) => definitionOf(step).stake(step, sdaiRate)));
}

type Contract = { address: Address; abi: Abi };

function write({ address, abi }: Contract, functionName: string, args: unknown[], value = 0n) {
  return { to: address, value, data: encodeFunctionData({ abi, functionName, args }) };
}

function log({ address, abi }: Contract, name: string) {
  return { address, topic: toEventSelector(getAbiItem({ abi, name }) as AbiEvent) };
}

function protocol({ address }: Contract): Destination {
  return { kind: "protocol", address };
}
