import { setTimeout as sleep } from "node:timers/promises";
import { findRpcReply, type Head } from "../../chain/rpc.js";
import { isRefusal } from "../../chain/rpcFault.js";
import { BusyError, describeError, UnknownOutcomeError } from "../../errors.js";
import type { Entry } from "../../ledger/ledger.js";
import { clearAlert } from "../../store/alerts.js";
import { getMarket } from "../../store/catalogue.js";
import { max, min } from "../../utils/amounts.js";
import { HOUR } from "../../utils/time.js";
import { noteApprovals } from "../approvals.js";
import type { WalletDeps } from "../deps.js";
import { doubleFees, MAX_BUMPS, outbiddable } from "../fees.js";
import { findStop } from "../stops.js";
import { findMined, findNonceUser, type Mined } from "./findOutcome.js";
import {
  type Attempt,
  closeNonce,
  getInFlight,
  signAndJournal,
  signCancellation,
  transactionOf,
} from "./journal.js";
import { bookReceipt, didItsJob, readReceipt } from "./readReceipt.js";

/** How a nonce ended. */
export type Settlement = { attempt: Attempt } & (
  | { status: "confirmed" | "reverted" | "cancelled"; entry: Entry }
  | { status: "replaced" }
);

/** What is found out after the wait. A send may have left no trace of how it ended. */
export type LateSettlement = Settlement | { attempt: Attempt; status: "unknown" };

const STUCK = "stuck-transaction";
/** An older payment is cancelled and never sent again: nobody is still waiting for it. */
const MAX_AGE = HOUR;
/** How long a process that is ending waits to see a cancellation mined. Its RPC is cut off soon after. */
const LAST_WAIT_MS = 6_000;
/** The next bet waits for this one's receipt, so that is asked for this often. All else is, once a second. */
const POLL_MS = 250;
export const NOT_MINED = "it has not been mined";

/**
 * Sees one nonce through to its end: finds the receipt, resends the same bytes, raises the fee, or
 * cancels. Every attempt has that one nonce, so at most one of them is ever mined. It never stops
 * waiting for a payment without cancelling it, since one that is left in a pool may be mined any day.
 */
export async function settle(
  deps: WalletDeps,
  options: {
    attempts: readonly Attempt[];
    /** Signed a moment ago. `trouble` is why it may not have been sent. */
    fresh?: { trouble: unknown };
  },
): Promise<Settlement> {
  const { rpc, store, limits, signal } = deps;
  const attempts = [...options.attempts];
  const first = attempts[0] as Attempt;
  const newest = () => attempts.at(-1) as Attempt;
  const patience = () => Date.now() + limits.RECEIPT_SECONDS * 1000;
  const isCancelled = () => newest().step === "cancel";
  const { fresh } = options;

  let trouble: unknown = fresh ? fresh.trouble : NOT_MINED;
  let isSent = !trouble;
  let until = patience();
  /** Why the RPC last gave no receipt. */
  let refusal: unknown;
  /** What the chain last showed. */
  let seen = { baseFee: 0n, isUsed: false };
  let endsAt: number | undefined;
  /** The buy behind an approval, once it has been cancelled. It is what the caller cares about. */
  let buy: { attempts: Attempt[]; isSent: boolean } | undefined;

  for (let round = 0; ; round++) {
    const isOverdue = Date.now() > until;
    let outcome: Mined | "other" | undefined;
    try {
      refusal = undefined;
      outcome = await findMined(rpc, attempts).catch((error): undefined => {
        if (!isRefusal(error)) throw error;
        refusal = error;
      });
      // An instant chain answers within a few looks. Only then is it worth asking for more.
      const isDue = round > 0 && round % (1_000 / POLL_MS) === 0;
      if (!outcome && (!isSent || isOverdue || isDue)) outcome = await nudge(isOverdue);
    } catch (error) {
      if (error instanceof BusyError) throw unknown(error);
      trouble = error;
    }
    if (outcome) {
      if (outcome === "other") await cancelBuy();
      return record(deps, { first, outcome }).catch(async (error) => {
        // The row stays in flight, so the next reconcile books it before anything is signed.
        if (outcome !== "other" && fresh && isPaid(outcome)) {
          const entry = (await readReceipt(store, outcome)).at(-1) as Entry;
          return { attempt: outcome.attempt, status: "confirmed", entry };
        }
        // It may well be mined, and a caller who hears only of a failed write would pay again.
        throw unknown(error, outcome === "other" ? undefined : outcome.attempt);
      });
    }
    const isOver = () => isOverdue && Date.now() > until;
    if ((signal?.aborted || isOver()) && !isCancelled() && !seen.isUsed) await giveUp();
    const hasCancelled = isCancelled() && attempts.length > options.attempts.length;
    if (signal?.aborted) endsAt ??= Date.now() + (hasCancelled ? LAST_WAIT_MS : 0);
    if (isOver() || Date.now() >= (endsAt ?? Number.POSITIVE_INFINITY)) break;
    await sleep(Math.min(2 * 3 ** round, isSent ? POLL_MS : 1_000));
  }

  await cancelBuy();
  const error = unknown(refusal ?? trouble ?? NOT_MINED);
  // A wait that was cut short says nothing about the transaction.
  if (signal?.aborted) throw error;
  const text = `A transaction of ${store.address} is stuck at nonce ${first.nonce}. ${error.message} Each waking tries again. \`tardigrade doctor\` checks that the RPC takes broadcasts, and that gas is under MAX_FEE_GWEI.`;
  // An alert that cannot be stored must not take the place of the hash.
  await deps.alert({ key: STUCK, text }).catch(() => undefined);
  throw error;

  /** Whatever ends the wait, the caller hears that the bytes are out, and their hash. */
  function unknown(cause: unknown, mined?: Attempt): Error {
    const told = buy ?? { attempts, isSent };
    const last = told.attempts.at(-1) as Attempt;
    const payment = told.attempts.findLast(({ step }) => step !== "cancel") ?? last;
    const cancellation = `; its cancellation ${last.hash} has ${told.isSent ? "been sent" : "not been accepted"}`;
    const reason = mined
      ? `it is mined, but could not be booked: ${describeError(cause)}`
      : `${describeError(cause)}${payment === last ? "" : cancellation}`;
    const error = new UnknownOutcomeError((mined ?? payment).hash, reason);
    return cause instanceof BusyError ? new BusyError(error.message) : error;
  }

  async function nudge(isOverdue: boolean): Promise<"other" | undefined> {
    const head = await rpc.getHead();
    const user = await findNonceUser(deps, { attempts, head: head.number });
    seen = { baseFee: head.baseFee, isUsed: user !== "nobody" };
    if (seen.isUsed) return user === "other" ? user : undefined;

    const isUnderpriced = /\bfee|underpriced|\btip\b/i.test(findRpcReply(trouble)?.message ?? "");
    const isSlow = isUnderpriced || (isSent && isOverdue);
    const replacement = await replace(deps, { attempts, head, isSlow });
    if (replacement || !isSent) await send(replacement);
    return undefined;
  }

  /** It reads nothing first: there may be no time, and an RPC that fails reads may still broadcast. */
  async function giveUp(): Promise<void> {
    const signing = cancel(deps, newest(), seen);
    await send(await signing.catch((error) => Promise.reject(unknown(error))));
  }

  async function send(replacement: Attempt | undefined): Promise<void> {
    if (replacement) attempts.push(replacement);
    if (isCancelled()) await cancelBuy();
    trouble = await broadcast(deps, newest());
    isSent = !trouble;
    if (replacement || isSent) until = patience();
  }

  /**
   * The buy that was sent with an approval must not outlast it in a pool. If this fails, the buy
   * stays in the journal, and `reconcile` comes to it next.
   */
  async function cancelBuy(): Promise<void> {
    if (first.step !== "approve" || buy?.isSent) return;
    try {
      const behind = await getInFlight(store, { nonce: first.nonce + 1 });
      const attempt = behind.at(-1);
      if (!attempt || behind[0]?.step !== "buy") return;
      if (attempt.step === "buy") behind.push(await cancel(deps, attempt, seen));
      buy = { attempts: behind, isSent: !(await broadcast(deps, behind.at(-1) as Attempt)) };
    } catch {
      // The caller must still hear of the approval's own outcome.
    }
  }
}

/** A send, or a call that ends its payment and so has the fingerprint, is reported from its receipt alone. */
function isPaid(mined: Mined): boolean {
  const { step, fingerprint } = mined.attempt;
  return (step === "send" || (step === "call" && fingerprint !== null)) && didItsJob(mined);
}

/** Returns what went wrong, if anything did. A failure here does not mean that it was not sent. */
export async function broadcast({ rpc }: WalletDeps, { raw }: Attempt): Promise<unknown> {
  try {
    await rpc.client.sendRawTransaction({ serializedTransaction: raw });
    return undefined;
  } catch (error) {
    const reply = findRpcReply(error);
    return /already|(?<!un)known/i.test(reply?.message ?? "") ? undefined : (reply ?? error);
  }
}

/** Signs a cancellation of what may no longer be paid, or a higher fee for what is slow. */
async function replace(
  deps: WalletDeps,
  { attempts, head, isSlow }: { attempts: readonly Attempt[]; head: Head; isSlow: boolean },
): Promise<Attempt | undefined> {
  const { store, limits, signal } = deps;
  const attempt = attempts.at(-1) as Attempt;
  const previous = transactionOf(attempt);

  if (attempt.step === "cancel") {
    const canRaise = previous.maxPriorityFeePerGas < limits.MAX_FEE_GWEI;
    return isSlow && canRaise ? cancel(deps, attempt, head) : undefined;
  }
  const expiresAt = Math.min(attempt.expiresAt ?? Infinity, attempt.signedAt + MAX_AGE);
  if (head.time >= expiresAt || signal?.aborted || (await findStop(store, attempt)))
    return cancel(deps, attempt, head);

  // The top of the range is kept for the cancellation.
  const ceiling = max(outbiddable(limits.MAX_FEE_GWEI), previous.maxFeePerGas);
  const fees = doubleFees(previous, { ...limits, MAX_FEE_GWEI: ceiling });
  const isRaised =
    fees.maxFeePerGas > previous.maxFeePerGas ||
    fees.maxPriorityFeePerGas > previous.maxPriorityFeePerGas;
  if (!isSlow || !isRaised || attempts.length > MAX_BUMPS) return undefined;
  const balance = await deps.rpc.client.getBalance({ address: store.address });
  if (balance <= previous.value + previous.gas * fees.maxFeePerGas) return undefined;
  return signAndJournal(deps, { transaction: { ...previous, ...fees }, notes: attempt });
}

/**
 * A cancellation is cheap, so it may follow the base fee all the way to the ceiling. It passes the
 * ceiling only as far as it must to replace a payment that was signed just under it.
 */
function cancel(
  deps: WalletDeps,
  attempt: Attempt,
  { baseFee }: Pick<Head, "baseFee">,
): Promise<Attempt> {
  const previous = transactionOf(attempt);
  const raise = attempt.step === "cancel" ? 0n : (previous.maxFeePerGas + 7n) / 8n;
  const ceiling = max(deps.limits.MAX_FEE_GWEI, previous.maxFeePerGas + raise);
  const limits = { ...deps.limits, MAX_FEE_GWEI: ceiling };
  const fees = doubleFees(previous, limits);
  const maxFeePerGas = max(fees.maxFeePerGas, min(2n * baseFee + limits.MIN_TIP_GWEI, ceiling));
  return signCancellation(deps, attempt, { ...fees, maxFeePerGas });
}

async function record(
  { store, lease }: WalletDeps,
  { first, outcome }: { first: Attempt; outcome: Mined | "other" },
): Promise<Settlement> {
  return store.transaction(async (store) => {
    await lease.assertHeld(store);
    await clearAlert(store, STUCK);
    const isDone = outcome !== "other" && didItsJob(outcome);
    if (first.step === "buy" && first.market && !(isDone && outcome.attempt.step === "buy")) {
      const { collateral: token, address: spender } = await getMarket(store, first.market);
      await noteApprovals(store, [{ token, spender }]);
    }
    if (outcome === "other") {
      await closeNonce(store, { nonce: first.nonce });
      return { attempt: first, status: "replaced" };
    }
    const { attempt } = outcome;
    const status = isDone ? "confirmed" : "reverted";
    const entry = await bookReceipt(store, { ...outcome, status });
    return attempt.step === "cancel"
      ? { attempt: first, status: "cancelled", entry }
      : { attempt, status, entry };
  });
}
