import { multicallAbi as abi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import { type WalletSnapshot, worth } from "../../chain/snapshot.js";
import { TransientError } from "../../errors.js";
import { amountOf, type Entry, NO_MOVEMENT, type Totals } from "../../ledger/ledger.js";
import { formatXdai, max, min, sum } from "../../utils/amounts.js";
import type { WalletDeps } from "../deps.js";
import { remedyForTheft } from "../safe.js";
import { describeStop, suspectedTheft } from "../stops.js";

type AuditOptions = { snapshot: WalletSnapshot; totals: Totals };
/** `latest` are the last entries, newest first. */
export type BooksAndChain = AuditOptions & { latest: readonly Entry[] };

/** An entry at the block of `snapshot`, with nothing in it yet. */
export function blankEntry({ head, nonce }: WalletSnapshot, account: Entry["account"]): Entry {
  return {
    ...NO_MOVEMENT,
    account,
    at: head.time,
    block: head.number,
    blockHash: head.hash,
    nonce,
    hash: null,
    market: null,
  };
}

/**
 * The entries that bring the ledger level with the chain. An inflow that the journal does not know
 * is a deposit, never profit, and such an outflow is unexplained.
 */
export function auditCash({ snapshot, totals }: AuditOptions): Entry[] {
  const entries: Entry[] = [];
  for (const asset of ["xdai", "wxdai", "sdai"] as const) {
    const change = snapshot[asset] - totals[asset];
    if (change === 0n) continue;
    const sdaiValue = asset === "sdai" ? worth(change, snapshot.sdaiRate) : 0n;
    entries.push({
      ...blankEntry(snapshot, change > 0n ? "deposit" : "unexplained"),
      [asset]: change,
      sdaiValue,
    });
  }
  return [...entries, ...auditSafe({ snapshot, totals })];
}

/**
 * What brings the books level with the Safe, where its logs have not. Its owner's transfers, and a
 * change of Safe, are deposits and withdrawals. Draws that the books lack are unexplained: they
 * need no transaction of the wallet's, since anyone can hand in the key's signature.
 */
export function auditSafe({ snapshot, totals }: AuditOptions): Entry[] {
  const { safe, sdaiRate } = snapshot;
  const move = (safeSdai: bigint, safeDraws: bigint): Entry => ({
    ...blankEntry(
      snapshot,
      safeSdai === 0n ? "transfer" : safeSdai > 0n ? "deposit" : "withdrawal",
    ),
    safeSdai,
    safeDraws,
    sdaiValue: worth(safeSdai, sdaiRate),
  });
  const granted = safe?.isGranted ? safe : undefined;
  const [held, drawn] = [granted?.sdai ?? 0n, granted?.draws ?? 0n];
  const [change, draws] = [held - totals.safeSdai, drawn - totals.safeDraws];

  let changes = [move(change, draws)];
  if (totals.safeAddress !== granted?.address) {
    const safeAddress = granted?.address ?? null;
    changes = totals.safeAddress
      ? [
          { ...move(-totals.safeSdai, -totals.safeDraws), safeAddress: totals.safeAddress },
          { ...move(held, drawn), safeAddress },
        ]
      : [{ ...move(change, draws), safeAddress }];
  } else if (draws > 0n) {
    // The count does not say how much. Whatever is gone and could have been drawn is put down to it.
    const gone = max(0n, -change);
    const taken = safe?.limit ? min(gone, draws * safe.limit.amount) : gone;
    changes = [{ ...move(-taken, draws), account: "unexplained" }, move(change + taken, 0n)];
  }
  return changes.filter((it) => it.safeAddress || it.safeSdai !== 0n || it.safeDraws !== 0n);
}

/** While a gap is open, a difference has no name yet. As a deposit, it is neither profit nor loss. */
export function provisionally(entries: readonly Entry[]): Entry[] {
  return entries.map((it) => (it.account === "unexplained" ? { ...it, account: "deposit" } : it));
}

/** Tells the operator of anything among `entries` that left without us, and of a theft stop just set. */
export async function alertUnexplained(
  { store, alert, limits }: Pick<WalletDeps, "store" | "alert" | "limits">,
  { entries, stoppedAt }: { entries: readonly Entry[]; stoppedAt?: number | undefined },
): Promise<void> {
  const unexplained = entries.filter((entry) => entry.account === "unexplained");
  const block = unexplained.at(-1)?.block ?? stoppedAt;
  if (block === undefined) return;
  const lost = formatXdai(-sum(unexplained.map(amountOf)));
  let what = `${lost} xDAI left ${store.address}`;
  if (unexplained.length === 0) what = `The key of ${store.address} was used`;
  if (unexplained.some(({ safeDraws }) => safeDraws > 0n))
    what = `The Safe was drawn on with the key of ${store.address}, and ${lost} xDAI or more left`;
  const stop = (await suspectedTheft.get(store)) ? ` ${describeStop("theft")}` : "";
  await alert({
    key: `unexplained:${block}`,
    text: `${what} in a way that the journal does not know. If that was not you, someone else has the key: ${remedyForTheft(limits.SAFE_ADDRESS)}.${stop}`,
  });
}

/** Gas makes each balance unique to the wei, so one that the ledger has left behind is likely an old read. */
export async function assertNotStale(
  client: Pick<WalletDeps, "rpc" | "store">,
  { snapshot, totals, latest }: BooksAndChain,
): Promise<void> {
  let isEarlier = false;
  let earlier = totals.xdai;
  let hasPaidGas = false;
  for (const entry of latest) {
    if (entry.account === "deposit" && entry.xdai !== 0n) break;
    earlier -= entry.xdai;
    hasPaidGas ||= entry.gas > 0n;
    isEarlier ||=
      hasPaidGas &&
      snapshot.xdai === earlier &&
      earlier !== totals.xdai &&
      snapshot.nonce === latest[0]?.nonce;
  }
  const isBehind = snapshot.nonce < (latest[0]?.nonce ?? 0);
  if (!isBehind && (!isEarlier || (await isCurrent(client, snapshot)))) return;
  throw new TransientError(
    "The RPC shows this wallet as it was before transactions that are already mined. Nothing is spent until it catches up. If it never does, change RPC_URL.",
  );
}

/** Anyone can top the wallet up to an earlier balance. One call that also names its block tells that from an old read. */
async function isCurrent(
  { rpc, store }: Pick<WalletDeps, "rpc" | "store">,
  { head, xdai }: WalletSnapshot,
): Promise<boolean> {
  const address = contracts.multicall3;
  const read = await rpc.client.multicall({
    multicallAddress: address,
    blockNumber: BigInt(head.number),
    allowFailure: false,
    contracts: [
      { address, abi, functionName: "getBlockNumber" },
      { address, abi, functionName: "getEthBalance", args: [store.address] },
    ],
  });
  return read[0] >= head.number && read[1] === xdai;
}
