import type { Registry } from "../../engine/registry.js";
import { BusyError, describeError, TardigradeError } from "../../errors.js";
import { listClaims } from "../../ledger/claims.js";
import { isRounding, listHeldTokens, takeTokens } from "../../ledger/holdings.js";
import { createMeter } from "../../llm/meter.js";
import { describeChore, noteChores } from "../../operator/alerts/chores.js";
import { showXdai } from "../../utils/amounts.js";
import { untilAborted } from "../../utils/deadline.js";
import { once } from "../../utils/once.js";
import { revokeApprovals } from "../../wallet/approvals.js";
import { WITHDRAWAL } from "../../wallet/payment.js";
import { windingDown } from "../../wallet/stops.js";
import { blankEntry } from "../../wallet/transactions/audit.js";
import { grantInSession, registerFunctions } from "../context/createContext.js";
import type { Session } from "../session/session.js";
import { giveUp } from "../session/upkeep.js";
import { tendClaims } from "./claims.js";
import { toCallDeps, unwind } from "./exchange.js";
import { readBalance, revalue } from "./valuation.js";

const LOAD_SECONDS = 20;

/** A waking's look at the holdings and claims. With none, it asks the chain nothing. Says whether there was one. */
export async function tendHoldings(session: Session): Promise<boolean> {
  const { store, sent, upkeep: caller } = session;
  const { signal } = session.marketClient;
  const { length } = sent;
  const unrevoked = await revokeApprovals(toCallDeps(session), caller).then(
    () => [],
    (error) => [giveUp(session, { what: "An approval could not be taken back.", error })],
  );
  await noteChores(session, { stage: "approvals", failures: unrevoked, signal });
  const hasClaims = (await listClaims(store)).length > 0;
  const getRegistry = () => openRegistry(session);
  // A winding down collects them itself, which it may even after a panic.
  const isWindingDown = await windingDown.get(store);
  const failures = isWindingDown ? [] : await tendClaims(session, { caller, getRegistry });
  await noteChores(session, { stage: "claims", failures, signal });
  const held = await listHeldTokens(store);
  if (held.length === 0) return hasClaims || sent.length > length;
  await auditHoldings(session);
  const registry = await getRegistry();
  await Promise.all(held.map(({ token }) => revalue(session, { registry, token })));
  return true;
}

/**
 * Collects and unwinds what it can for a withdrawal. Returns a problem for each holding that is left,
 * and for each claim that is, unless it is known to be locked.
 */
export async function unwindAll(session: Session): Promise<string[]> {
  const { store, scrub, emit } = session;
  const getRegistry = () => openRegistry(session);
  const failures = await tendClaims(session, { caller: WITHDRAWAL, getRegistry });
  const problems = failures.map((it) => scrub(describeChore(it)));
  if ((await listHeldTokens(store)).length === 0) return problems;
  await auditHoldings(session);
  for (const { token, cost } of await listHeldTokens(store)) {
    const what = `The holding of ${token}, which cost ${showXdai(cost)} xDAI,`;
    try {
      const holder = { registry: await getRegistry(), caller: WITHDRAWAL };
      const { returned } = await unwind(session, { ...holder, token });
      emit({ type: "upkeep", text: `${what} brought back ${showXdai(returned)}.` });
      if ((await listHeldTokens(store)).some((it) => it.token === token))
        throw new TardigradeError("Its calls unwound only a part.");
    } catch (error) {
      if (error instanceof BusyError) throw error;
      problems.push(scrub(`${what} is left. ${describeError(error)}`));
    }
  }
  return problems;
}

/** Tokens that went without a transaction of ours are unexplained. More than the books have is no gain until it is unwound. */
async function auditHoldings({ marketClient, wallet }: Session): Promise<void> {
  const snapshot = await wallet.reconcile();
  const block = snapshot.head.number;
  for (const held of await listHeldTokens(marketClient.store)) {
    const { token, amount } = held;
    // A token that does not answer is unknown, not gone.
    const missing =
      amount - (await readBalance(marketClient, { token, block }).catch(() => amount));
    if (isRounding(missing, amount)) continue;
    const taken = takeTokens(held, missing);
    const entry = { ...blankEntry(snapshot, "unexplained"), ...taken, inKind: taken.tokenCost };
    await wallet.note([{ ...entry, token }]);
  }
}

/** Users' code is loaded only if there is something to ask it. */
const openRegistry = once(async (session: Session): Promise<Registry> => {
  const signal = AbortSignal.timeout(LOAD_SECONDS * 1000);
  const loading = session.extensions.getFunctions();
  const functions = await untilAborted(loading, signal).catch((cause) => {
    throw new TardigradeError(`The Functions did not load: ${describeError(cause)}`, { cause });
  });
  const caller = session.upkeep;
  const meter = createMeter(session, { caller });
  return grantInSession(session, registerFunctions(session, functions), { caller, meter });
});
