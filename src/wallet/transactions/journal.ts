import type { Selectable } from "kysely";
import {
  type Address,
  type Hash,
  type Hex,
  keccak256,
  type LocalAccount,
  parseTransaction,
} from "viem";
import { CHAIN_ID } from "../../chain/gnosis.js";
import type { Lease } from "../../store/lease.js";
import { type Page, type Paging, readPage } from "../../store/page.js";
import type { Tables } from "../../store/schema.js";
import { defineState } from "../../store/state.js";
import { appendRow, type Store, selectRows } from "../../store/store.js";
import { max, sum } from "../../utils/amounts.js";
import { DAY } from "../../utils/time.js";
import { CANCEL_GAS, type Fees } from "../fees.js";
import type { Caller } from "../payment.js";
import type { TransactionStep } from "../steps.js";
import { assertNotStopped } from "../stops.js";

/** One signature. A payment that was bumped or cancelled has several, with one nonce. */
export type Attempt = Omit<Selectable<Tables["transactions"]>, "step" | "payer"> & {
  step: TransactionStep["type"] | "cancel";
  payer: Caller["role"];
};

type UnsignedTransaction = Fees & {
  to: Address;
  data?: Hex | undefined;
  value: bigint;
  gas: bigint;
  nonce: number;
};

/** What the journal keeps beside the signed bytes. An earlier attempt will do, as the rest is set anew. */
type Notes = Omit<
  Attempt,
  "agent" | "id" | "nonce" | "hash" | "raw" | "status" | "minedAt" | "gas"
>;

export type Signer = Pick<LocalAccount, "address" | "signTransaction">;

/** A transaction that is ready to be signed. */
export type Signing = { transaction: UnsignedTransaction; notes: Notes };

type SigningDeps = { store: Store; signer: Signer; lease: Lease };

/**
 * The only place where anything is signed. The bytes are stored before they are returned, in one
 * transaction with the last look at the stops and the lease.
 */
export async function signAndJournal(
  { store, signer, lease }: SigningDeps,
  { transaction, notes }: Signing,
): Promise<Attempt> {
  return store.transaction(async (store) => {
    await lease.assertHeld(store);
    await assertNotStopped(store, notes);

    const raw = await signer.signTransaction({
      ...transaction,
      type: "eip1559",
      chainId: CHAIN_ID,
    });
    const signed = { ...notes, nonce: transaction.nonce, hash: keccak256(raw), raw };
    const row = { ...signed, status: "pending", minedAt: null, gas: "0" } as const;
    return { ...row, agent: store.agent, id: await appendRow(store, "transactions", row) };
  });
}

/** Signs a transaction that only uses up the nonce of `attempt`. */
export function signCancellation(
  deps: SigningDeps,
  attempt: Attempt,
  fees: Fees,
): Promise<Attempt> {
  const { nonce } = attempt;
  return signAndJournal(deps, {
    transaction: { ...fees, to: deps.store.address, value: 0n, gas: CANCEL_GAS, nonce },
    notes: { ...attempt, step: "cancel", stake: "0", eventAddress: null, eventTopic: null },
  });
}

export function transactionOf({ raw, nonce }: Attempt): UnsignedTransaction {
  const { to, data, value = 0n, gas = 0n, ...fees } = parseTransaction(raw);
  const { maxFeePerGas = 0n, maxPriorityFeePerGas = 0n } = fees;
  return { to: to as Address, data, value, gas, nonce, maxFeePerGas, maxPriorityFeePerGas };
}

/** The attempts whose outcome is unknown, by nonce, and at each the oldest first. */
export async function listInFlight(store: Store): Promise<Attempt[]> {
  const attempts = await selectAttempts(store)
    .where("status", "=", "pending")
    .orderBy("nonce")
    .execute();
  return attempts.sort((a, b) => a.nonce - b.nonce || a.id - b.id);
}

/** Those at one nonce. Default: the lowest. */
export async function getInFlight(store: Store, at?: { nonce: number }): Promise<Attempt[]> {
  const attempts = await listInFlight(store);
  return attempts.filter(({ nonce }) => nonce === (at ?? attempts[0])?.nonce);
}

type MinedRow = { id: number; status: "confirmed" | "reverted"; minedAt: number; gas: string };

/** Ends the attempts at `nonce`: one of them was `mined`, or someone else used the nonce. */
export async function closeNonce(
  { db, agent }: Store,
  { nonce, mined }: { nonce: number; mined?: MinedRow },
): Promise<void> {
  const attempts = db.updateTable("transactions").where("agent", "=", agent);
  await attempts
    .set({ status: mined ? "superseded" : "replaced" })
    .where("status", "=", "pending")
    .where("nonce", "=", nonce)
    .execute();
  if (mined) await attempts.set(mined).where("id", "=", mined.id).execute();
}

/**
 * Puts a nonce back in flight, when the block that held `hash` has left the chain. What `isExpired`
 * is cancelled, and not sent again.
 */
export async function reopenNonce(
  { db, agent }: Store,
  { nonce, hash, isExpired }: { nonce: number; hash: Hash; isExpired: boolean },
): Promise<void> {
  await db
    .updateTable("transactions")
    .set({ status: "pending", minedAt: null, gas: "0", ...(isExpired && { expiresAt: 0 }) })
    .where("agent", "=", agent)
    .where("nonce", "=", nonce)
    .where((row) => row.or([row("hash", "=", hash), row("status", "=", "superseded")]))
    .execute();
}

/** What the caps count of a transaction that was found on the chain, and has no row here. */
type Spend = { hash: Hash; at: number; stake: bigint; gas: bigint; isBet: boolean };

const recovered = defineState<Spend[]>("recovered", []);
/** The longest that `getSpending` is asked to look back. */
const SPENDING_WINDOW = 7 * DAY;

export async function noteRecovered(
  store: Store,
  { spends, now }: { spends: readonly Spend[]; now: number },
): Promise<void> {
  const all = [...(await recovered.get(store)), ...spends];
  const recent = all.filter(({ at }) => at > now - SPENDING_WINDOW);
  await recovered.set(store, [...new Map(recent.map((it) => [it.hash, it])).values()]);
}

type Spending = {
  stakes: Pick<Spend, "at" | "stake">[];
  staked: bigint;
  gas: bigint;
  /** Of a brain's stakes. */
  unearned: bigint;
};

/** What was mined after the chain time `since`. */
export async function getSpending(store: Store, { since }: { since: number }): Promise<Spending> {
  const mined = await selectAttempts(store).where("minedAt", ">", since).execute();
  // A claim has a cap of its own.
  const confirmed = mined.filter((it) => it.status === "confirmed" && it.purpose !== "lock");
  // A sale's loss is noted with each of its steps, and counts once.
  const risks = confirmed.filter(
    ({ payer, step }) => payer === "brain" && step !== "approveShares",
  );
  const found = (await recovered.get(store)).filter(({ at }) => at > since);
  const stakes = [
    ...confirmed.map(({ minedAt, stake }) => ({ at: minedAt as number, stake: BigInt(stake) })),
    ...found,
  ];
  return {
    stakes,
    staked: sum(stakes.map(({ stake }) => stake)),
    gas: sum([...mined, ...found].map(({ gas }) => BigInt(gas))),
    unearned:
      sum(risks.map(({ stake, earned }) => max(0n, BigInt(stake) - BigInt(earned)))) +
      sum(found.map(({ stake, isBet }) => (isBet ? stake : 0n))),
  };
}

const BUY = [
  "id",
  "hash",
  "waking",
  "payer",
  "forecaster",
  "market",
  "stake",
  "signedAt",
  "minedAt",
] as const;

export type ConfirmedBuy = Pick<Attempt, (typeof BUY)[number]>;

/** Every purchase that went through, oldest first. */
export function listBuys(store: Store): Promise<ConfirmedBuy[]> {
  const query = selectRows(store, "transactions").select(BUY).where("step", "=", "buy");
  return query.where("status", "=", "confirmed").orderBy("id").$castTo<ConfirmedBuy>().execute();
}

/** The latest attempts at any of `steps`, newest first, less those that another took the place of. */
export function listAttempts(
  store: Store,
  { steps, limit }: { steps: readonly Attempt["step"][]; limit: number },
): Promise<Attempt[]> {
  const query = selectStanding(store).where("step", "in", steps);
  return query.orderBy("id", "desc").limit(limit).execute();
}

/** Those in one market, newest first. */
export function pageAttempts(
  store: Store,
  { market, ...paging }: Paging & { market: Address },
): Promise<Page<Attempt>> {
  const query = selectAttempts(store).where("market", "=", market);
  return readPage(query.orderBy("signedAt", "desc").orderBy("id", "desc"), paging);
}

/** Those of one waking, oldest first, less those that another took the place of. */
export function listAttemptsIn(store: Store, { waking }: { waking: number }): Promise<Attempt[]> {
  return selectStanding(store).where("waking", "=", waking).orderBy("id").execute();
}

function selectAttempts(store: Store) {
  return selectRows(store, "transactions").selectAll().$castTo<Attempt>();
}

/** Less those that another took the place of. */
function selectStanding(store: Store) {
  return selectAttempts(store).where("status", "<>", "superseded");
}
