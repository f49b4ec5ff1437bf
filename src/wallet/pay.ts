import { findVerdict } from "../chain/rpc.js";
import type { WalletSnapshot } from "../chain/snapshot.js";
import {
  RefusalError,
  ReserveError,
  RevertedError,
  TardigradeError,
  TransientError,
} from "../errors.js";
import type { Entry } from "../ledger/ledger.js";
import { max, min, showXdai, sum } from "../utils/amounts.js";
import type { WalletDeps } from "./deps.js";
import { openingFees, typicalGas } from "./fees.js";
import { gatherFacts } from "./guard/facts.js";
import { checkPayment } from "./guard/guard.js";
import type { PaperOrder } from "./paper.js";
import type { Caller, Payment } from "./payment.js";
import { assertWallet } from "./recipients.js";
import { definitionOf, stakeOf, type TransactionStep } from "./steps.js";
import { assertNotStopped, isStake } from "./stops.js";
import { chooseTip } from "./tip.js";
import type { Settlement } from "./transactions/settle.js";
import { signAndSettle } from "./transactions/signAndSettle.js";

/** Two storage slots that were in use when a call was estimated, and are empty when it is mined. */
const SPARE_GAS = 40_000n;

type PayOptions = {
  payment: Payment;
  caller: Caller;
  /** Fresh from `reconcile`. */
  snapshot: WalletSnapshot;
};

/** The payment pipeline: guard, then for each step simulate, sign, journal, broadcast and book. */
export async function pay(
  deps: WalletDeps,
  { payment, caller, snapshot }: PayOptions,
): Promise<Entry[]> {
  const { store, limits, policy } = deps;
  const { purpose, market } = payment;
  const intent = { payer: caller.role, purpose, stake: stakeOf(payment.steps, snapshot.sdaiRate) };
  await assertNotStopped(store, intent);
  const facts = await gatherFacts(store, { market, caller, snapshot });
  const terms = () => `${limits.EXPLORE_SHARE} ${limits.FORECASTERS}`;
  const assessedOn = terms();
  const { caps, earned } = await policy.assess(payment, facts);
  const bounded = { ...payment, caps: [...(payment.caps ?? []), ...caps] };
  const steps = checkPayment(bounded, { facts, limits });
  for (const step of steps)
    if (step.type === "send") await assertWallet(deps.rpc, { from: store.address, to: step.to });

  /** A limit may have changed while the step before was being mined. */
  async function recheck(step: TransactionStep): Promise<void> {
    if (caller.role !== "withdrawal" && isStake(intent)) {
      const problem = await deps.reloadLimits();
      if (problem) throw new RefusalError(problem);
      const now = terms() === assessedOn ? caps : (await policy.assess(payment, facts)).caps;
      checkPayment({ ...payment, caps: [...(payment.caps ?? []), ...now] }, { facts, limits });
    }
    await payment.recheck?.(step);
  }

  const entries: Entry[] = [];
  let current = snapshot;
  for (const together of deps.sendsApart ? steps.map((step) => [step]) : groupSteps(steps)) {
    const mined = await sendSteps(deps, {
      steps: together,
      last: steps.at(-1),
      earned,
      getTip: () => chooseTip(bounded, { steps, facts, limits }),
      payment: { ...payment, recheck },
      caller,
      snapshot: current,
    });
    entries.push(...mined);
    for (const { nonce, xdai, block: number, at: time } of mined) {
      const head = { ...current.head, number, time };
      current = { ...current, nonce, xdai: current.xdai + xdai, head };
    }
  }
  return entries;
}

/** A buy goes with the approval before it, so that they share a block. Any other step goes alone. */
function groupSteps(steps: readonly TransactionStep[]): TransactionStep[][] {
  const groups: TransactionStep[][] = [];
  for (const [index, step] of steps.entries()) {
    if (step.type === "buy" && steps[index - 1]?.type === "approve") groups.at(-1)?.push(step);
    else groups.push([step]);
  }
  return groups;
}

async function sendSteps(
  deps: WalletDeps,
  options: PayOptions & {
    steps: readonly TransactionStep[];
    /** The step that ends the payment. */
    last: TransactionStep | undefined;
    earned: bigint;
    getTip(): bigint;
  },
): Promise<Entry[]> {
  const { steps, last, payment, caller, snapshot } = options;
  const { rpc, store, limits } = deps;
  const step = steps.at(-1) as TransactionStep;

  const checkedAt = Date.now();
  const checks = [
    payment.recheck?.(step),
    // No buy can be simulated before its approval. The pool's code is vetted, and has just been read.
    steps.length === 1 ? estimateGas(deps, { step, snapshot }) : undefined,
    rpc.client.getTransactionCount({ address: store.address, blockTag: "pending" }),
  ] as const;
  // The first of them to object is heard, and not the quickest.
  await Promise.allSettled(checks);
  const [, estimate, nextNonce] = await Promise.all(checks);
  if (nextNonce > snapshot.nonce) {
    throw new TransientError(
      "This wallet has a transaction in flight that was not signed here. Try again once it is mined, and keep the key to this agent alone.",
    );
  }

  const fees = openingFees(snapshot.head.baseFee, { ...limits, MIN_TIP_GWEI: options.getTip() });
  const isCounted = payment.purpose !== "bill" && caller.role !== "withdrawal";
  const orders = steps.map((step, index): PaperOrder => {
    const definition = definitionOf(step);
    const request = definition.encode(step, store.address);
    const event = definition.event(step);
    const least = estimate === undefined ? definition.gas : (estimate * 13n) / 10n;
    const spare = definition.spareGas ?? (request.data ? SPARE_GAS : 0n);
    const affordable = (snapshot.xdai - request.value - 1n) / max(fees.maxFeePerGas, 1n);
    const gas = min(max(least, min(least + spare, affordable)), definition.gas);
    return {
      step,
      transaction: { ...request, ...fees, gas, nonce: snapshot.nonce + index },
      notes: {
        step: step.type,
        purpose: payment.purpose,
        payer: caller.role,
        waking: caller.waking ?? null,
        market: payment.market ?? null,
        forecaster: payment.forecaster ?? null,
        token: payment.token ?? null,
        paidOut: "paidOut" in step && step.paidOut ? `${step.paidOut}` : null,
        stake: `${isCounted ? stakeOf([step], snapshot.sdaiRate) : 0n}`,
        earned: `${options.earned}`,
        sdaiRate: `${snapshot.sdaiRate}`,
        fingerprint: (step === last && payment.fingerprint) || null,
        eventAddress: event?.address ?? null,
        eventTopic: event?.topic ?? null,
        signedAt: snapshot.head.time,
        signedBlock: snapshot.head.number,
        expiresAt: payment.expiresAt ?? null,
      },
    };
  });
  const needed = sum(orders.map(({ transaction: it }) => it.value + it.gas * it.maxFeePerGas));
  if (snapshot.xdai <= needed) {
    throw new ReserveError(
      `The ${step.type} needs ${showXdai(needed)} xDAI with its gas, and the wallet holds ${showXdai(snapshot.xdai)}. It needs a top-up.`,
    );
  }

  // The step before may have taken long to be mined, and the plan is then out of date.
  if (snapshot.head.time >= (payment.expiresAt ?? Number.POSITIVE_INFINITY))
    throw new RefusalError(
      `The ${step.type} was planned too long ago, so it was not signed. Look again.`,
    );
  if (deps.signal?.aborted)
    throw new RefusalError(`The waking has ended, so the ${step.type} was not signed.`);

  const settlements = await (deps.fillOnPaper?.(deps, orders) ??
    signAndSettle(deps, { orders, checkedAt }));
  const { status, attempt } = settlements.at(-1) as Settlement;
  if (status === "confirmed") return settlements.flatMap((it) => ("entry" in it ? it.entry : []));
  const what = {
    reverted:
      "reverted, and only its gas was spent. In a trade, the price has probably moved: look again",
    cancelled: "was not mined in time and has been cancelled. Only gas was spent",
    replaced: "was replaced by another transaction with the same nonce, and did not happen",
  }[status];
  const Failure = status === "reverted" ? RevertedError : TardigradeError;
  throw new Failure(`The ${attempt.step} (${attempt.hash}) ${what}.`);
}

/** Throws for a step that would fail, or take more gas than its kind may. */
async function estimateGas(
  { rpc, store }: WalletDeps,
  { step, snapshot }: { step: TransactionStep; snapshot: WalletSnapshot },
): Promise<bigint> {
  // The chain has no paper money to simulate with, but paper must not save the time that it takes.
  if (store.isPaper) return rpc.client.getBlockNumber().then(() => typicalGas(step.type));
  const { gas: most, encode } = definitionOf(step);
  const call = { ...encode(step, store.address), account: store.address, prepare: false };
  const gas = await rpc.client
    .estimateGas(call)
    .catch(async (error) => {
      if (!findVerdict(error)) throw error;
      // A node may lack the step before, so a failure gets a second look.
      const head = await rpc.getHead({ seen: snapshot.head });
      return rpc.client.estimateGas({ ...call, blockNumber: BigInt(head.number) });
    })
    .catch((error) => {
      const reply = findVerdict(error);
      if (!reply) throw error;
      throw new RevertedError(
        `The ${step.type} fails in simulation, so it was not signed: ${reply.message}`,
      );
    });
  if (gas <= most) return gas;
  throw new RefusalError(
    `The ${step.type} would take ${gas} gas, over its limit of ${most}. It was not signed.`,
  );
}
