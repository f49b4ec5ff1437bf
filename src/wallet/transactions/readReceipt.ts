import { isAddressEqual, type TransactionReceipt } from "viem";
import { worth } from "../../chain/snapshot.js";
import { getHeldToken } from "../../ledger/holdings.js";
import { type Entry, NO_MOVEMENT } from "../../ledger/ledger.js";
import { findPosition, toHolding } from "../../ledger/positions.js";
import { withShares, withTokens } from "../../ledger/trades.js";
import { getMarket } from "../../store/catalogue.js";
import type { Store } from "../../store/store.js";
import { STEPS } from "../steps.js";
import type { Mined } from "./findOutcome.js";
import { type Attempt, transactionOf } from "./journal.js";
import { netTransfer, readTransfers } from "./readTransfers.js";

const SAFE_STEPS: readonly Attempt["step"][] = ["draw", "saveInSafe", "moveToSafe"];

/** A good receipt is not enough: the transaction must also have logged what it was sent to do. */
export function didItsJob(
  { eventAddress, eventTopic }: Attempt,
  receipt: TransactionReceipt,
): boolean {
  if (receipt.status !== "success") return false;
  return (
    !eventAddress ||
    receipt.logs.some(
      (log) => isAddressEqual(log.address, eventAddress) && log.topics[0] === eventTopic,
    )
  );
}

/** The entries for one of our transactions, its own last, from what its logs say and not from what we meant. */
export async function readReceipt(
  store: Store,
  { attempt, receipt, at, paidOut }: Mined,
): Promise<Entry[]> {
  const gas = receipt.gasUsed * receipt.effectiveGasPrice;
  const sent = receipt.status === "success" ? transactionOf(attempt).value : 0n;
  const { unwrapped, wxdai, sdai, shares, elsewhere, other } = readTransfers(
    receipt.logs,
    store.address,
  );
  const inSafe = SAFE_STEPS.includes(attempt.step) ? elsewhere : undefined;
  const xdai = (paidOut ?? unwrapped) - sent - gas;
  const account = accountOf(attempt);
  const sdaiValue =
    account === "transfer" ? sent - unwrapped - wxdai : worth(sdai, BigInt(attempt.sdaiRate));
  const entry: Entry = {
    ...NO_MOVEMENT,
    xdai,
    wxdai,
    sdai,
    safeSdai: inSafe?.sdai ?? 0n,
    sdaiValue,
    safeMark: inSafe?.draws ?? 0n,
    gas,
    account,
    at,
    block: Number(receipt.blockNumber),
    blockHash: receipt.blockHash,
    nonce: attempt.nonce + 1,
    hash: attempt.hash,
    market: attempt.market,
  };
  const market =
    attempt.market && Object.keys(shares).length > 0
      ? await getMarket(store, attempt.market)
      : undefined;
  const change = {
    yes: (market && shares[market.yesId]) ?? 0n,
    no: (market && shares[market.noId]) ?? 0n,
  };

  // A plain call may take back a deposit that was found on the chain, and so taken for a holding.
  const isFound =
    other && other.amount < 0n && (await getHeldToken(store, other.token)).amount > 0n;
  const token = attempt.token ?? (isFound ? other.token : undefined);
  const tokens = token ? netTransfer(receipt.logs, { token, self: store.address }) : 0n;
  if (token && tokens !== 0n) {
    return [withTokens({ ...entry, ...change, token, tokens }, await getHeldToken(store, token))];
  }
  if (!market) return [entry];
  const position = await findPosition(store, market.address);
  return withShares(entry, { holding: toHolding(position), change, answer: position?.result });
}

function accountOf({ step, purpose }: Attempt): Entry["account"] {
  if (step === "cancel") return "transfer";
  return step === "send" && purpose === "bill" ? "bill" : STEPS[step].account;
}
