import {
  type Address,
  erc20Abi,
  getAddress,
  type Hash,
  isHash,
  numberToHex,
  parseEventLogs,
} from "viem";
import { contracts } from "../../chain/gnosis.js";
import { type WalletSnapshot, worth } from "../../chain/snapshot.js";
import { RefusalError, TransientError } from "../../errors.js";
import { takeBackDeposit } from "../../ledger/drawdown.js";
import { getEntriesBetween, getIncomeIn, getTotals } from "../../ledger/ledger.js";
import { findHighestWorth } from "../../ledger/netWorth.js";
import { withCosts } from "../../ledger/trades.js";
import { formatXdai, max, min, sum } from "../../utils/amounts.js";
import type { WalletDeps } from "../deps.js";
import { blankEntry } from "./audit.js";
import { getReceipt, readOld } from "./findOutcome.js";
import { openGap } from "./gap.js";
import { bookFindings } from "./reconcile.js";

/** What the Function `source` has earned, or the end of its `claim`, or both. */
export type Income = {
  source: string;
  claim?: string | undefined;
  /** Someone else's transaction. Default `amount`: all that it paid the wallet. */
  paid?: { hash: Hash; amount?: bigint | undefined } | undefined;
};

/** Moves a payment from the deposits to income, once. Returns how much it moved. */
export async function bookIncome(
  deps: WalletDeps,
  { snapshot, ...income }: Income & { /** Fresh from `reconcile`. */ snapshot: WalletSnapshot },
): Promise<bigint> {
  const { store } = deps;
  const { source, claim = null, paid } = income;
  const gap = await openGap.get(store);
  // The claim may have been collected in the gap, and the deposits have no name yet.
  if (gap && !gap.failure)
    throw new TransientError("The books are still being recovered from the chain. Try later.");
  const payment = paid && (await checkPaid(deps, { snapshot, source, claim, ...paid }));
  if (!payment && !claim) return 0n;

  const { hash: paidIn = null, amount = 0n, at = snapshot.head.time } = payment ?? {};
  const entry = { ...blankEntry(snapshot, "income"), source, paidIn };
  const earned = await withCosts(store, { ...entry, claim, inKind: amount });
  const deposit = payment ? [{ ...entry, account: "deposit" as const, inKind: -amount }] : [];
  // Until now, a claim that was paid has counted twice.
  const highest = (await findHighestWorth(store, at)) + sum(earned.map((it) => it.claimCost));
  await bookFindings(deps, [...deposit, ...earned], (store) =>
    takeBackDeposit(store, { amount, highest }),
  );
  return amount;
}

/** `undefined` for a payment that has been counted. One transaction may pay several claims. */
async function checkPaid(
  deps: WalletDeps,
  options: NonNullable<Income["paid"]> & {
    snapshot: WalletSnapshot;
    source: string;
    claim: string | null;
  },
): Promise<{ hash: Hash; amount: bigint; at: number } | undefined> {
  const { source, claim, amount: stated } = options;
  if (!isHash(options.hash)) throw new RefusalError("Name the payment by its transaction's hash.");
  if (stated !== undefined && (typeof stated !== "bigint" || stated <= 0n))
    throw new RefusalError("An amount must be wei as a bigint, more than 0n.");
  const hash = options.hash.toLowerCase() as Hash;
  const counted = await getIncomeIn(deps.store, { hash });
  if (counted.some((it) => !claim || !it.claim || (it.claim === claim && it.source === source)))
    return undefined;

  const { shown, at } = await measurePayment(deps, { ...options, hash });
  const left = shown - sum(counted.map(({ inKind }) => inKind));
  const most = max(0n, min(left, (await getTotals(deps.store)).deposit));
  const amount = stated ?? most;
  if (amount > 0n && amount <= most) return { hash, amount, at };
  throw new RefusalError(
    `${hash} shows ${formatXdai(most)} xDAI paid to this wallet by others${stated ? `, not ${formatXdai(stated)}` : ""}. For xDAI that a contract paid, give the \`amount\`, which one of its logs must show with the wallet's address.`,
  );
}

/** The most that others can be shown to have paid the wallet in a transaction, and its time. */
async function measurePayment(
  { rpc, store, limits }: WalletDeps,
  { hash, amount, claim, snapshot }: Parameters<typeof checkPaid>[1],
): Promise<{ shown: bigint; at: number }> {
  const self = store.address;
  const receipt = await getReceipt(rpc, hash);
  const block =
    receipt && receipt.blockNumber <= snapshot.head.number
      ? await rpc.client.getBlock({ blockNumber: receipt.blockNumber, includeTransactions: true })
      : undefined;
  const sent = block?.transactions.find((it) => it.hash === hash);
  if (!receipt || !block || !sent || block.hash !== receipt.blockHash)
    throw new TransientError(`The RPC shows no mined transaction ${hash}. Check it, or try later.`);

  const { logs, status } = receipt;
  const at = Number(block.timestamp);
  const isOwn = (address: Address | null) =>
    address && [self, limits.OPERATOR_ADDRESS, limits.SAFE_ADDRESS].includes(getAddress(address));
  const isDirect = sent.to !== null && getAddress(sent.to) === self;
  // The operator may well be the one who has a contract pay a claim out.
  const isSentForUs = claim && !isDirect && getAddress(sent.from) !== self;
  const parties = [
    !isSentForUs && sent.from,
    !isDirect && sent.to,
    ...logs.map((it) => it.address),
  ];
  if (parties.some((it) => it && isOwn(it)))
    throw new RefusalError(`${hash} is the agent's or its operator's own, so it is not income.`);
  if (status !== "success") return { shown: 0n, at };

  const tokens = parseEventLogs({ abi: erc20Abi, eventName: "Transfer", logs })
    .filter(({ args }) => args.to === self && !isOwn(args.from))
    .map(({ address, args: { value } }) => {
      if (getAddress(address) === contracts.sdai) return worth(value, snapshot.sdaiRate);
      return getAddress(address) === contracts.wxdai ? value : 0n;
    });
  const shown = sum([isDirect ? sent.value : 0n, ...tokens]);
  if (shown > 0n || !amount) return { shown, at };

  // xDAI that a contract pays leaves only that contract's own log, so the balance must bear it out.
  const words = [BigInt(self), amount].map((it) => numberToHex(it, { size: 32 }).slice(2));
  const isLogged = logs.some(({ topics, data }) =>
    words.every((word) => [...topics, data].join().includes(word)),
  );
  if (!isLogged) return { shown: 0n, at };
  const since = await getEntriesBetween(store, { after: at - 1, until: snapshot.head.time });
  const came = since.filter(({ account }) => account === "deposit").map(({ xdai }) => xdai);
  // A log may only note a credit, and a later top-up must not pass for its payment.
  const readBalance = (blockNumber: bigint) =>
    readOld(() => rpc.client.getBalance({ address: self, blockNumber }));
  const [before, after] = await Promise.all([block.number - 1n, block.number].map(readBalance));
  const hasSpent = block.transactions.some(({ from }) => getAddress(from) === self);
  if (before === undefined || after === undefined || hasSpent) return { shown: sum(came), at };
  return { shown: min(sum(came), after - before), at };
}
