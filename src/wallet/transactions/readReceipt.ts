import { isAddressEqual } from "viem";
import { getHeldToken } from "../../ledger/holdings.js";
import { book, type Entry } from "../../ledger/ledger.js";
import { withCosts } from "../../ledger/trades.js";
import { getMarket } from "../../store/catalogue.js";
import type { Store } from "../../store/store.js";
import { readTag, withTag } from "../claimTag.js";
import { STEPS } from "../steps.js";
import { buildEntry } from "./buildEntry.js";
import type { Mined } from "./findOutcome.js";
import { type Attempt, closeNonce, transactionOf } from "./journal.js";
import { netTransfer, readTransfers, type Transfers } from "./readTransfers.js";

const SAFE_STEPS: readonly Attempt["step"][] = ["draw", "saveInSafe", "moveToSafe"];

/** A good receipt is not enough: the transaction must also have logged what it was sent to do. */
export function didItsJob({ attempt: { eventAddress, eventTopic }, receipt }: Mined): boolean {
  if (receipt.status !== "success") return false;
  return (
    !eventAddress ||
    receipt.logs.some(
      (log) => isAddressEqual(log.address, eventAddress) && log.topics[0] === eventTopic,
    )
  );
}

/** On paper there are no logs, and `transfers` stands for them. */
type Landed = Mined & { transfers?: Transfers | undefined };

/** Ends a nonce in the journal and the ledger. Returns the transaction's own entry. */
export async function bookReceipt(
  store: Store,
  { status, ...mined }: Landed & { status: "confirmed" | "reverted" },
): Promise<Entry> {
  const { id, nonce } = mined.attempt;
  const entries = await readReceipt(store, mined);
  await closeNonce(store, { nonce, mined: { id, status, minedAt: mined.at, gas: `${mined.gas}` } });
  for (const entry of entries) await book(store, entry);
  return entries.at(-1) as Entry;
}

/** The entries for one of our transactions, its own last, from what its logs say and not from what we meant. */
export async function readReceipt(
  store: Store,
  { attempt, receipt, transfers, ...mined }: Landed,
): Promise<Entry[]> {
  const self = store.address;
  const { to, value, nonce, data } = transactionOf(attempt);
  const transaction = {
    ...mined,
    ...(transfers ?? readTransfers(receipt.logs, self)),
    hash: attempt.hash,
    block: Number(receipt.blockNumber),
    blockHash: receipt.blockHash,
    sent: { to, nonce, value: receipt.status === "success" ? value : 0n },
  };
  const { shares, elsewhere, other } = transaction;
  const { market } = attempt;
  const entry = buildEntry(transaction, {
    account: accountOf(attempt),
    self,
    sdaiRate: BigInt(attempt.sdaiRate),
    inSafe: SAFE_STEPS.includes(attempt.step) ? elsewhere : undefined,
    market: market && Object.keys(shares).length > 0 ? await getMarket(store, market) : undefined,
  });

  // A plain call may take back a deposit that was found on the chain, and so taken for a holding.
  const isFound =
    other && other.amount < 0n && (await getHeldToken(store, other.token)).amount > 0n;
  const token = attempt.token ?? (isFound ? other.token : undefined);
  const tokens = token ? netTransfer(receipt.logs, { token, self }) : 0n;
  const moved = { ...entry, market, ...(token && tokens !== 0n && { token, tokens }) };
  return withCosts(store, withTag(moved, readTag(data)));
}

function accountOf({ step, purpose }: Attempt): Entry["account"] {
  if (step === "cancel") return "transfer";
  return step === "send" && purpose === "bill" ? "bill" : STEPS[step].account;
}
