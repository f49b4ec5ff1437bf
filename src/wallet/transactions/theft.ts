import type { Address } from "viem";
import { contracts } from "../../chain/gnosis.js";
import type { Entry } from "../../ledger/ledger.js";
import { getMarkets } from "../../store/catalogue.js";
import { defineState } from "../../store/state.js";
import type { Store } from "../../store/store.js";
import { suspectTheft } from "../stops.js";
import {
  countMissing,
  type FoundTransaction,
  type LedgerGap,
  openGap,
  type Stretch,
} from "./gap.js";
import type { Recovery, RecoveryRules } from "./planRecovery.js";

export type Findings = { gap: LedgerGap; plan: Recovery; rules: RecoveryRules };

/** The contracts that the wallet's own steps pay. None of them passes money on to whom a caller names. */
const PROTOCOL: readonly Address[] = [
  contracts.wxdai,
  contracts.sdai,
  contracts.sdaiAdapter,
  contracts.conditionalTokens,
];

/** The block up to which the operator has been told of a theft. Nothing in it sets the stop again. */
const toldUpTo = defineState<number>("theftBlock", -1);

/** Whether signs of theft in `block` are news to the operator. */
export async function isNewTheft(store: Store, block: number | undefined): Promise<boolean> {
  return block !== undefined && block > (await toldUpTo.get(store));
}

/**
 * Sets the theft stop for signs in `block`, unless it has been set for them. `isWhole` says that
 * all up to `head` has been looked at. Returns whether it set it.
 */
export async function noteTheft(
  store: Store,
  { block, head, isWhole }: { block: number | undefined; head: number; isWhole?: boolean },
): Promise<boolean> {
  const isNew = await isNewTheft(store, block);
  if (isNew) await suspectTheft(store);
  if (isNew || (isWhole && block !== undefined)) await toldUpTo.set(store, head);
  return isNew;
}

/**
 * The block of an audit that found money gone which only the key's signature could move: a draw, a
 * permit or an approval. An allowed contract may have been left one by the wallet itself.
 */
export function findTaking(
  entries: readonly Entry[],
  { ALLOWED_CONTRACTS }: Pick<RecoveryRules, "ALLOWED_CONTRACTS">,
): number | undefined {
  const isTaken = ({ account, safeDraws, yes, no, wxdai, sdai }: Entry) =>
    account === "unexplained" &&
    (safeDraws > 0n || yes + no < 0n || (wxdai + sdai < 0n && ALLOWED_CONTRACTS.length === 0));
  return entries.findLast(isTaken)?.block;
}

/** Until a search has cleared the transactions that the store lacks, any of them may be a thief's. */
export async function isKeyInDoubt(store: Store): Promise<boolean> {
  const gap = await openGap.get(store);
  const open = gap?.stretches.find(
    (it) => isSuspect(it, gap) && (!gap.failure || it.nextBlock >= it.from),
  );
  return isNewTheft(store, open?.to);
}

/** The newest block with a sign of theft in a gap. What came before the store began is none. */
export async function findTheft(
  store: Store,
  { gap, plan, rules }: Findings,
): Promise<number | undefined> {
  const pools = await getMarkets(store, Object.keys(gap.pools) as Address[]);
  const approved = new Set([
    ...[store.address, rules.OPERATOR_ADDRESS, rules.SAFE_ADDRESS, ...plan.safes, ...PROTOCOL],
    ...[...rules.ALLOWED_RECIPIENTS, ...rules.ALLOWED_CONTRACTS],
    ...pools.flatMap((it) =>
      !it.flaw && rules.MARKET_CREATORS.includes(it.creator) ? it.address : [],
    ),
  ]);
  /** The pools whose creation has yet to be found. */
  const unvetted = new Set(
    Object.keys(gap.pools).filter((it) => !pools.some(({ address }) => address === it)),
  );

  function paysStranger({ sent, payees = [] }: FoundTransaction, { isRestored }: Stretch): boolean {
    if (sent && sent.value > 0n && !(sent.to && approved.has(sent.to))) return true;
    const isAllowedCall = sent?.to && rules.ALLOWED_CONTRACTS.includes(sent.to);
    return payees.some(({ token, to, isApproval }) => {
      // An allowed contract takes what it is paid to wherever it likes.
      if (approved.has(to) || (isAllowedCall && token !== sent.to)) return false;
      const mayBeAllowedCall = !sent && !isApproval && rules.ALLOWED_CONTRACTS.length > 0;
      return unvetted.has(to) || mayBeAllowedCall ? gap.isSearched && !isRestored : true;
    });
  }

  const signed = new Set(gap.untraceable.map(({ hash }) => hash));
  const blocks = gap.stretches
    .filter(({ from }) => from > 0)
    .flatMap((stretch) => {
      const found = foundIn(stretch, gap).filter(({ hash }) => !signed.has(hash));
      const paid = found.filter((it) => paysStranger(it, stretch)).map(({ block }) => block);
      const isTraced = found.length >= countForeign(stretch, gap);
      return !isTraced && isUnaccountable(stretch, { gap, plan }) ? [...paid, stretch.to] : paid;
    });
  if (isLoss({ gap, plan, rules })) blocks.push(gap.stretches[0]?.to ?? 0);
  return blocks.length > 0 ? Math.max(...blocks) : undefined;
}

/** Whether nothing but a thief explains nonces that the search has given up on. */
function isUnaccountable(stretch: Stretch, { gap, plan }: Omit<Findings, "rules">): boolean {
  const isExhausted = stretch.nextNonce < stretch.firstNonce && (gap.isSearched || gap.failure);
  if (!isExhausted || !isSuspect(stretch, gap)) return false;
  // A copy that was put back by hand lacks only what came before its first look at the chain.
  if (stretch !== gap.stretches.at(-1)) return true;
  // A top-up hides what they cost, and there is no trade or bill to speak for such a copy.
  const hasBill = plan.rest.some(({ account }) => account === "bill");
  const isHidden = plan.rest.some(({ account, xdai }) => account === "deposit" && xdai > 0n);
  return gap.isSearched && isHidden && !hasBill && gap.found.length === 0;
}

/** Whether money is gone that no transaction shows. After a restore, it may be in a send to an approved address. */
function isLoss({ gap, plan, rules }: Findings): boolean {
  const isAllTraced = gap.found.filter(({ sent }) => sent).length >= countMissing(gap);
  if (!isAllTraced && gap.stretches.some(({ isRestored }) => isRestored)) return false;
  const isSent = plan.rest.some(({ account, xdai }) => account === "unexplained" && xdai < 0n);
  return (
    findTaking(plan.rest, rules) !== undefined ||
    (isSent && gap.stretches.some((it) => countForeign(it, gap) > 0))
  );
}

function isSuspect(stretch: Stretch, gap: LedgerGap): boolean {
  return stretch.from > 0 && !stretch.isRestored && countForeign(stretch, gap) > 0;
}

/** How many of its nonces the journal has no signature for. */
function countForeign({ firstNonce, lastNonce }: Stretch, { untraceable }: LedgerGap): number {
  const own = untraceable
    .map(({ nonce }) => nonce)
    .filter((it) => it >= firstNonce && it <= lastNonce);
  return lastNonce - firstNonce + 1 - new Set(own).size;
}

function foundIn(stretch: Stretch, { found }: LedgerGap): FoundTransaction[] {
  return found.filter(({ sent, block }) =>
    sent
      ? sent.nonce >= stretch.firstNonce && sent.nonce <= stretch.lastNonce
      : block > stretch.from && block <= stretch.to,
  );
}
