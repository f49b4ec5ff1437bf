import type { Rpc } from "../chain/rpc.js";
import { RefusalError } from "../errors.js";
import { listHeldTokens } from "../ledger/holdings.js";
import type { Entry } from "../ledger/ledger.js";
import type { Store } from "../store/store.js";
import { max, sum } from "../utils/amounts.js";
import { HOUR } from "../utils/time.js";
import { noteApprovals, revokeApprovals } from "./approvals.js";
import { appendTag, type ClaimTag } from "./claimTag.js";
import { checkClaim } from "./guard/checkClaim.js";
import { checkExchange, returnOf, type TokenExchange } from "./guard/checkExchange.js";
import { assertCallable, listAllowed } from "./guard/destinations.js";
import type { Limits } from "./guard/limits.js";
import type { Outflow } from "./guard/readOutflow.js";
import {
  findStandingApproval,
  type Measured,
  type RawCall,
  simulateCalls,
} from "./guard/simulateCall.js";
import { refuseOnPaper } from "./paper.js";
import type { Caller } from "./payment.js";
import { STEPS, type TransactionStep } from "./steps.js";
import type { Plan, Wallet } from "./wallet.js";

type CallDeps = { wallet: Wallet; rpc: Rpc; store: Store; limits: Limits };

type CallContractsOptions = {
  caller: Caller;
  calls: readonly RawCall[];
  /** Throws if the caller has not declared this much. */
  charge(outflow: Outflow): void;
  holding?: TokenExchange | undefined;
  /** The claim that it locks money in, or those that it collects. */
  claims?: Omit<ClaimTag, "paidOut">;
  /** Whether an approval may outlast the calls. It can then be drawn on at any time, so it counts as spent. */
  leavesApprovals?: boolean;
  /** Runs before each signature, once the guard has agreed. It throws to stop the action. */
  beforeSigning?(): Promise<void>;
};

const MAX_CALLS = 4;

/**
 * Sends calls that the wallet did not write, as one payment that is judged whole. What they would
 * cost is measured, never taken on trust.
 */
export async function callContracts(
  deps: CallDeps,
  options: CallContractsOptions,
): Promise<Entry[]> {
  const { wallet, rpc, limits } = deps;
  const { caller, calls, holding } = options;
  if (deps.store.isPaper) throw refuseOnPaper();
  if (calls.length === 0 || calls.length > MAX_CALLS)
    throw new RefusalError(`An action has from 1 to ${MAX_CALLS} calls, not ${calls.length}.`);
  for (const call of calls) {
    assertCallable({ ...call, token: holding?.token }, { limits, market: marketOf(holding) });
    // A call to an empty address succeeds, and keeps the value.
    if (await rpc.client.getCode({ address: call.to })) continue;
    throw new RefusalError(`There is no contract at ${call.to} on this chain. Nothing was signed.`);
  }
  try {
    return await wallet.pay(caller, planCalls(deps, options));
  } finally {
    // If this fails too, the next waking or withdrawal does it.
    if (!options.leavesApprovals) await revokeApprovals(deps, caller).catch(() => undefined);
  }
}

function planCalls({ rpc, store, limits }: CallDeps, options: CallContractsOptions): Plan {
  const { calls, charge, holding, claims, leavesApprovals = false } = options;
  const recovers = Boolean(holding?.unwinds) || claims?.action === "collect";
  const [token, market] = [holding?.token, marketOf(holding)];
  function check(measured: readonly Measured[]): void {
    if (holding) checkExchange(measured, holding);
    if (claims) checkClaim(measured, claims);
  }
  return async (snapshot) => {
    const simulation = {
      calls,
      snapshot,
      self: store.address,
      allowed: listAllowed(limits),
      held: (await listHeldTokens(store)).filter((it) => it.function).map(({ token }) => token),
      holding: holding && { ...holding, market },
      isClaim: Boolean(claims),
    };
    const planned = await simulateCalls(rpc, simulation);
    const outflow = addUp(planned);
    charge(outflow);
    check(planned);
    const greedy = planned.find(({ gas }) => gas > STEPS.call.gas);
    if (greedy) {
      throw new RefusalError(
        `A call would take ${greedy.gas} gas, over its limit of ${STEPS.call.gas}. It was not signed.`,
      );
    }
    const spenders = leavesApprovals
      ? []
      : planned.flatMap((it) => it.approvals).map(({ token, spender }) => ({ token, spender }));
    const standing = await findStandingApproval(rpc, { ...simulation, spenders });
    if (standing) {
      throw new RefusalError(
        `This action would leave ${standing.spender} an approval of ${standing.token}. Approve exactly what it spends, or end by approving 0. Nothing was signed.`,
      );
    }

    // What is approved and then spent is at risk once.
    const beyondSpent = leavesApprovals ? outflow.approved : outflow.approved - outflow.spent;
    const approving = planned.findIndex(({ approved }) => approved > 0n);
    const steps = calls.map((call, index) => {
      const { spent, paidOut, cash } = planned[index] as Measured;
      const cost = spent + (index === approving ? max(0n, beyondSpent) : 0n);
      const type = recovers ? "unwind" : "call";
      const isTagged = claims && (recovers ? cash : spent) > 0n;
      const data = isTagged ? appendTag(call.data, { ...claims, paidOut }) : call.data;
      return { type, ...call, data, cost, paidOut, token } satisfies TransactionStep;
    });
    return {
      purpose: recovers ? "unwind" : claims ? "lock" : "call",
      steps,
      token,
      market,
      recovers: recovers ? returnOf(planned, holding ?? {}) : undefined,
      expiresAt: snapshot.head.time + HOUR,
      fingerprint: [
        ...calls.map(({ to, value, data }) => `call ${to} ${value} ${data}`),
        ...(claims?.ids ?? []),
      ].join(),
      async recheck(step) {
        const done = Math.max(0, (steps as TransactionStep[]).indexOf(step));
        const left = steps.slice(done).map(({ to, data, value }) => ({ to, data, value }));
        const rest = await simulateCalls(rpc, { ...simulation, calls: left });
        const now = [...planned.slice(0, done), ...rest];
        const { spent, approved } = addUp(now);
        if (spent > outflow.spent || approved > outflow.approved) {
          throw new RefusalError(
            "The call would now cost more than when it was checked, so it was not signed.",
          );
        }
        check(now);
        await options.beforeSigning?.();
        if (spenders.length > 0) await noteApprovals(store, spenders);
      },
    };
  };
}

function marketOf(holding: TokenExchange | undefined) {
  return holding?.poolRate === undefined ? undefined : holding.token;
}

function addUp(calls: readonly Outflow[]): Outflow {
  const total = (kind: keyof Outflow) => sum(calls.map((it) => it[kind]));
  return { spent: total("spent"), approved: total("approved"), wrapped: total("wrapped") };
}
