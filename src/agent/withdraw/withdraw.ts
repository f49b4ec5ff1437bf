import { type Address, formatGwei, type Hash } from "viem";
import { BusyError, RefusalError, UsageError } from "../../errors.js";
import type { MarketClient } from "../../markets/client.js";
import { noteChores } from "../../operator/alerts/chores.js";
import { readPortfolio, type Status, toStatus } from "../../operator/status.js";
import { nap } from "../../utils/nap.js";
import { ceilingFor, findDearGas } from "../../wallet/fees.js";
import { assertOperator } from "../../wallet/recipients.js";
import { windingDown } from "../../wallet/stops.js";
import { pause } from "../pause.js";
import { tidy } from "../session/ending.js";
import { recordStatus } from "../session/recordStatus.js";
import {
  type AgentRuntime,
  openSession,
  type Session,
  using,
  withReading,
} from "../session/session.js";
import { reconcileAll } from "../session/upkeep.js";
import { type EmptyWalletOptions, emptyWallet } from "./emptyWallet.js";
import { previewWithdrawal } from "./preview.js";
import type { Sale } from "./sales.js";
import { markTold, sendPart } from "./sendPart.js";
import { adviseRevoking, checkAllOut } from "./windDown.js";

export type WithdrawOptions = {
  /** Sends exactly this many wei from cash and savings. It sells nothing, and does not pause. */
  amount?: bigint | undefined;
  /** Sells no bet, and stops new bets until `resume --wind-down`. Wakings send the rest as it settles. */
  whenSettled?: boolean | undefined;
  /** Estimates the result, and signs, stores and pauses nothing. */
  dryRun?: boolean | undefined;
  /** How long to wait for another process to free the wallet. Default: `MAX_SECONDS` and 30 more. */
  waitSeconds?: number | undefined;
  signal?: AbortSignal | undefined;
};

export type WithdrawalResult = {
  to: Address;
  sent: bigint;
  /** Of every transaction that it broadcast. */
  hashes: Hash[];
  sales: Sale[];
  /** What was neither sold nor redeemed. Empty with `amount`, which leaves every position alone. */
  locked: Status["positions"];
  /** xDAI left behind. Without `amount`: the gas for redeeming what is locked, and what the last fee did not use. */
  kept: bigint;
  /** What failed, or could not be searched. With any, value may have been left behind. */
  problems: string[];
  status: Status;
  /** The transaction by which a run that was cut short had sent this `amount`. Nothing more was sent. */
  alreadySent?: Hash;
  /** After a whole withdrawal: what to do about a spending limit that the key still has on a Safe. */
  revoke?: string;
  dryRun?: true;
};

/** What a waking may take to end after its deadline. */
const CLOSING_SECONDS = 30;
const POLL_MS = 250;

/** Returns money to the operator: by default all that can be freed, after which the agent stays paused. */
export async function withdraw(
  runtime: AgentRuntime,
  options: WithdrawOptions = {},
): Promise<WithdrawalResult> {
  const { store, settings } = runtime;
  const { amount, whenSettled } = options;
  assertSensible(options);
  const to = settings.OPERATOR_ADDRESS;
  if (!to)
    throw new UsageError(
      "There is nowhere to withdraw to. Set OPERATOR_ADDRESS to your own wallet.",
    );
  await assertOperator(undefined, { from: store.address, to });
  if (options.dryRun) {
    return withReading({ ...runtime, signal: options.signal }, async (marketClient) => {
      await assertSendable(marketClient, to);
      const portfolio = await readPortfolio(marketClient);
      const preview = await previewWithdrawal(runtime, { ...options, to, portfolio });
      return { to, ...preview, hashes: [], problems: [], dryRun: true };
    });
  }

  await runtime.network.assertOwnsWallet?.(store);
  if (amount !== undefined) {
    const opening = waitForWallet(runtime, { ...options, done: "Nothing has been sent yet." });
    const result = await using(opening, (session) => takePart(session, { to, amount }));
    await tidy(runtime, "The withdrawal could not be marked as done.", () => markTold(store));
    return result;
  }

  // Neither lifts a stop. A winding down that is under way follows the address.
  if (whenSettled || (await windingDown.get(store))) await windingDown.set(store, to);
  if (!whenSettled) await pause(store);
  const done = whenSettled ? "New bets have been stopped." : "The agent has been paused.";
  return using(waitForWallet(runtime, { ...options, done }), async (session) => {
    await assertSendable(session.marketClient, to).catch((error) => {
      runtime.emit({ type: "notice", text: done });
      throw error;
    });
    return takeAll(session, { to, sells: !whenSettled, searches: true });
  });
}

function assertSensible({ amount, whenSettled, waitSeconds = 0 }: WithdrawOptions): void {
  if (amount !== undefined && (typeof amount !== "bigint" || amount <= 0n))
    throw new UsageError("The amount to withdraw must be more than 0 (in code, wei as a bigint).");
  if (amount !== undefined && whenSettled)
    throw new UsageError(
      "--amount takes a part now, and --when-settled takes everything over time. Give one of them.",
    );
  if (!(Number.isFinite(waitSeconds) && waitSeconds >= 0))
    throw new UsageError("The wait must be a number of seconds, 0 or more.");
}

/** Throws, before anything is sold or signed, if the money could not reach the operator. */
export async function assertSendable(
  { rpc, store, rules }: MarketClient,
  to: Address,
): Promise<void> {
  const { baseFee } = await rpc.getHead();
  await assertOperator(rpc, { from: store.address, to });
  const dearGas = findDearGas(baseFee, rules);
  if (!dearGas) return;
  throw new RefusalError(
    `${dearGas} To withdraw at that price, run this again with MAX_FEE_GWEI=${formatGwei(ceilingFor(baseFee, rules))}.`,
  );
}

async function takePart(
  session: Session,
  { to, amount }: { to: Address; amount: bigint },
): Promise<WithdrawalResult> {
  await assertSendable(session.marketClient, to);
  const before = await toStatus(session, await reconcileAll(session));
  const alreadySent = await sendPart(session, { to, amount });
  const status = await lookLast(session, before);
  return {
    to,
    sent: alreadySent ? 0n : amount,
    hashes: [...session.sent],
    sales: [],
    locked: [],
    kept: status.xdai,
    problems: [],
    status,
    ...(alreadySent && { alreadySent }),
  };
}

export async function takeAll(
  session: Session,
  options: EmptyWalletOptions,
): Promise<WithdrawalResult> {
  const { to, sells } = options;
  const emptying = await emptyWallet(session, options);
  const { sent, sales, problems, left, sentLast } = emptying;
  await tidy(session, "The alerts could not be brought up to date.", async () => {
    if (problems.length === 0) await noteChores(session, { stage: "upkeep", failures: [] });
    if (!sells) await checkAllOut(session, { ...emptying, to });
  });
  const before = await toStatus(session, left);
  const status = await lookLast(session, { ...before, xdai: before.xdai - sentLast });
  const { positions: locked, xdai: kept } = status;
  const revoke = adviseRevoking(left.snapshot.safe);
  const hashes = [...session.sent];
  return { to, sent, hashes, sales, locked, kept, problems, status, ...(revoke && { revoke }) };
}

/** Money that has been sent must not look unsent because the chain then fell silent. */
async function lookLast(session: Session, fallback: Status): Promise<Status> {
  let status = fallback;
  await tidy(session, "The wallet could not be read after the withdrawal.", async () => {
    status = await recordStatus(session, await reconcileAll(session));
  });
  return status;
}

/** Throws `BusyError` when the wait runs out. `done` tells the operator what holds meanwhile. */
async function waitForWallet(
  runtime: AgentRuntime,
  { done, signal, ...options }: WithdrawOptions & { done: string },
): Promise<Session> {
  const { waitSeconds = runtime.settings.MAX_SECONDS + CLOSING_SECONDS } = options;
  const endsAt = performance.now() + waitSeconds * 1000;
  for (let isFirst = true; ; isFirst = false) {
    try {
      return await openSession(runtime, { signal, purpose: "withdraw" });
    } catch (cause) {
      if (!(cause instanceof BusyError)) throw cause;
      if (performance.now() >= endsAt || signal?.aborted)
        throw new BusyError(`${done} ${cause.message} Then run withdraw again.`);
    }
    if (isFirst) {
      const text = `${done} Another process holds the wallet, so withdraw waits for up to ${waitSeconds} seconds.`;
      runtime.emit({ type: "notice", text });
    }
    await nap(POLL_MS, ...(signal ? [signal] : []));
  }
}
