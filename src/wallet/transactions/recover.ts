import { contracts } from "../../chain/gnosis.js";
import type { Head } from "../../chain/rpc.js";
import type { WalletSnapshot } from "../../chain/snapshot.js";
import { amountOf, book, type Entry, unbook } from "../../ledger/ledger.js";
import { updatePosition } from "../../ledger/positions.js";
import { inferResult } from "../../ledger/trades.js";
import type { Store } from "../../store/store.js";
import { max, sum } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { noteApprovals } from "../approvals.js";
import type { WalletDeps } from "../deps.js";
import { remedyForTheft } from "../safe.js";
import { STEPS } from "../steps.js";
import { alertUnexplained } from "./audit.js";
import { closeGap, countMissing, type FoundTransaction, type GapSearch, openGap } from "./gap.js";
import { closeNonce, noteRecovered } from "./journal.js";
import { planRecovery } from "./planRecovery.js";
import type { LateSettlement } from "./settle.js";
import { type Findings, findTheft, noteTheft } from "./theft.js";

/** Searches on in the open gap, if there is one, and books all that has been found in it. */
export async function recover(
  deps: WalletDeps,
  { snapshot, search }: { snapshot: WalletSnapshot; search: GapSearch },
): Promise<LateSettlement[]> {
  const { store, lease, limits: rules } = deps;
  const before = await openGap.get(store);
  const gap = before && (await search(before, snapshot));
  if (!gap || gap === before) return [];

  const plan = await planRecovery(store, { gap, snapshot, rules });
  const findings = { gap, plan, rules };
  const theft = { block: await findTheft(store, findings), head: snapshot.head.number };
  const isStolen = await store.transaction((store) =>
    noteTheft(store, { ...theft, isWhole: gap.isSearched }),
  );
  const stoppedAt = isStolen ? theft.block : undefined;

  // An RPC that refuses for good must not have the ledger written anew at every run.
  const isStalled = gap.failure && before.failure && gap.found.length === before.found.length;
  if (isStalled && Object.keys(gap.pools).length === 0) {
    await openGap.set(store, gap);
    await alertUnexplained(deps, { entries: [], stoppedAt });
    return [];
  }

  const settlements = await store.transaction(async (store) => {
    await lease.assertHeld(store);
    for (const entry of plan.undone) await unbook(store, entry);
    for (const entry of plan.entries) await book(store, entry);
    for (const [{ counterparty }, entry] of plan.recovered) {
      if (entry.market && !counterparty)
        await updatePosition(store, { market: entry.market, result: inferResult(entry) });
    }
    await countSpending(store, findings, snapshot.head);
    await recoverApprovals(store, gap.found.slice(before.found.length));
    await (gap.isSearched ? closeGap(store, gap) : openGap.set(store, gap));
    return confirmAttempts(store, findings);
  });
  await alertUnexplained(deps, { entries: plan.entries, stoppedAt });
  if (theft.block === undefined) await alertRecovered(deps, findings);
  return gap.isSearched ? settlements : [];
}

/** The action that one was for may have been cut short, so what is left of it is taken back. */
async function recoverApprovals(store: Store, found: readonly FoundTransaction[]): Promise<void> {
  const spenders = found
    .flatMap(({ payees = [] }) => payees)
    .filter(({ token, isApproval }) => isApproval && token !== contracts.conditionalTokens)
    .map(({ token, to }) => ({ token, spender: to }));
  if (spenders.length > 0) await noteApprovals(store, spenders);
}

/** Puts the journal right about the payments that had no receipt. A send may have left no other trace. */
async function confirmAttempts(store: Store, { plan, gap }: Findings): Promise<LateSettlement[]> {
  const settlements: LateSettlement[] = [];
  for (const attempt of gap.untraceable) {
    const entry = [...plan.recovered.values()].find(({ hash }) => hash === attempt.hash);
    if (!entry) {
      const isTraced = gap.found.some(({ sent }) => sent?.nonce === attempt.nonce);
      const isLast =
        attempt ===
        gap.untraceable.findLast(({ nonce, step }) => nonce === attempt.nonce && step !== "cancel");
      const isOpen = !isTraced && !settlements.some((it) => it.attempt.nonce === attempt.nonce);
      if (attempt.step === "send" && isLast && isOpen)
        settlements.push({ attempt, status: "unknown" });
      continue;
    }
    const isVoid =
      attempt.step !== "cancel" &&
      STEPS[attempt.step].account === "trading" &&
      entry.account === "transfer";
    const status = isVoid ? "reverted" : "confirmed";
    const mined = { id: attempt.id, status, minedAt: entry.at, gas: `${entry.gas}` } as const;
    await closeNonce(store, { nonce: attempt.nonce, mined });
    settlements.push({ attempt, entry, status: attempt.step === "cancel" ? "cancelled" : status });
  }
  return settlements;
}

/** Has the daily caps count what the journal lacks. What cannot be shown may have been sent today. */
async function countSpending(
  store: Store,
  { plan, gap, rules }: Findings,
  head: Head,
): Promise<void> {
  const signed = new Set(gap.untraceable.map(({ hash }) => hash));
  const spends = [...plan.recovered]
    .filter(([{ hash }]) => !signed.has(hash))
    .map(([{ hash, at, counterparty, sent }, entry]) => {
      const isBet = counterparty !== undefined;
      const isGift = entry.account === "withdrawal" && sent?.to !== rules.OPERATOR_ADDRESS;
      const isStake = isBet || isGift || entry.account === "trading";
      return { hash, at, isBet, gas: entry.gas, stake: isStake ? max(0n, -amountOf(entry)) : 0n };
    });
  const untraced = plan.entries.filter(({ account, hash }) => account === "unexplained" && !hash);
  const stake = -sum(untraced.map(amountOf));
  spends.push({ hash: head.hash, at: head.time, isBet: false, gas: 0n, stake });
  await noteRecovered(store, { spends, now: head.time });
}

/** Once for each gap, unless the alert of an unexplained loss has said it all. */
async function alertRecovered(
  { store, alert }: WalletDeps,
  { plan, gap, rules }: Findings,
): Promise<void> {
  const lacking = countMissing(gap) - new Set(gap.untraceable.map(({ nonce }) => nonce)).size;
  const isLoss = ({ account }: Entry) => account === "unexplained";
  const isNews =
    gap.afterId === 0 && gap.stretches.length === 1
      ? plan.entries.some(({ market }) => market)
      : !plan.entries.some(isLoss) || ![...plan.recovered.values()].every(isLoss);
  if (lacking <= 0 || !isNews) return;
  await alert({
    key: `recovered:${gap.stretches[0]?.lastNonce}`,
    text: `${store.address} has made ${count(lacking, "transaction")} that this store lacked, as happens after a restore. The books ${gap.isSearched ? "have been" : "are being"} recovered from the chain. If that was you, \`tardigrade resume --alerts\` clears this. If you restored nothing and sent nothing, someone else has the key: ${remedyForTheft(rules.SAFE_ADDRESS)}.`,
  });
}
