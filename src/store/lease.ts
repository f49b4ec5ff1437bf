import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { BusyError, TransientError } from "../errors.js";
import { HOUR } from "../utils/time.js";
import { isPostgres } from "./location.js";
import { hasEnded, thisProcess } from "./processes.js";
import { countOutages, type Store } from "./store.js";

/** The sole right to sign for a wallet. It renews itself, and lapses when its holder stalls. */
export type Lease = {
  /**
   * Throws unless the lease is still ours. Called within the transaction that journals a
   * signature, it makes sure that a holder who was taken over can send nothing. It also
   * throws once the database has been out of reach: a payment may then have been reported as failed
   * although it was made, and whoever asked for it would ask again.
   */
  assertHeld(store: Store): Promise<void>;
  /** If the database cannot be written, the lease lapses, and this process may take it again. */
  release(): Promise<void>;
};

type LeaseOptions = {
  wallet: string;
  /** How long it outlasts its last renewal. Default: 90. */
  seconds?: number | undefined;
  /** Ends the renewals, so that work which ignores it cannot hold the wallet for ever. */
  signal?: AbortSignal | undefined;
};

/** Leases that this process no longer uses, and that an outage may have left in the database. */
const abandoned = new Set<string>();

/** What a wallet's lease goes by. One key on two networks is two wallets. */
export function walletName(network: string, { address }: Pick<Store, "address">): string {
  return `${network}:${address}`;
}

/** Whether a live process holds the wallet, going by this machine's clock. */
export async function isLeased(store: Store, wallet: string): Promise<boolean> {
  const lease = await selectLease(store, wallet).executeTakeFirst();
  return lease !== undefined && !hasLapsed({ ...lease, now: Date.now() }) && !hasEnded(lease);
}

/** Frees the wallet, whoever holds it. That holder finds out at its next signature, and makes none. */
export async function revokeLease({ db }: Store, wallet: string): Promise<void> {
  await db.deleteFrom("leases").where("wallet", "=", wallet).execute();
}

function selectLease({ db }: Store, wallet: string) {
  return db.selectFrom("leases").selectAll().where("wallet", "=", wallet);
}

/** One that runs for over an hour more was written by a wrong clock. */
function hasLapsed({ expiresAt, now }: { expiresAt: number; now: number }): boolean {
  return expiresAt < now || expiresAt > now + HOUR * 1000;
}

/** Takes the wallet's lease, at once from a dead process on this machine, or throws `BusyError`. */
export async function takeLease(
  store: Store,
  { wallet, seconds = 90, signal }: LeaseOptions,
): Promise<Lease> {
  const token = randomUUID();
  const isShared = isPostgres(store.db);
  // Machines that share a database do not share a clock, so they all go by the database's.
  const inMs = (ms: number) =>
    isShared
      ? sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint + ${ms}`
      : sql<number>`${Date.now() + ms}`;
  const expiry = () => inMs(Math.round(seconds * 1000));

  const previous = await store.transaction(async (store) => {
    const holder = await selectLease(store, wallet).select(inMs(0).as("now")).executeTakeFirst();
    const isFree = !holder || hasLapsed(holder) || abandoned.has(holder.token) || hasEnded(holder);
    const ours = { wallet, token, ...thisProcess({ isShared }), expiresAt: expiry() };
    const taken =
      isFree &&
      (await store.db
        .insertInto("leases")
        .values(ours)
        .onConflict((conflict) =>
          conflict
            .column("wallet")
            .doUpdateSet(ours)
            .where("leases.token", "=", holder?.token ?? "")
            .where("leases.expiresAt", "=", holder?.expiresAt ?? 0),
        )
        .returning("token")
        .executeTakeFirst());
    if (taken) {
      // Until the commit has been answered.
      abandoned.add(token);
      return holder?.token ?? "";
    }
    const who = holder ? ` (${holder.pid} on ${holder.machine.split(" ")[0]})` : "";
    throw new BusyError(
      `Another process${who} holds this wallet. Wait for it to finish, or stop it.`,
    );
  });

  abandoned.delete(token);
  abandoned.delete(previous);
  const outages = countOutages(store);

  async function renew({ db }: Store): Promise<boolean> {
    const { numUpdatedRows } = await db
      .updateTable("leases")
      .set({ expiresAt: expiry() })
      .where("wallet", "=", wallet)
      .where("token", "=", token)
      .where("expiresAt", ">=", inMs(0))
      .executeTakeFirst();
    return numUpdatedRows > 0n;
  }
  // A renewal that fails is tried again, and `assertHeld` has the last word.
  const timer = setInterval(
    () => signal?.aborted || renew(store).catch(() => {}),
    (seconds * 1000) / 4,
  ).unref();

  return {
    async assertHeld(within) {
      if (countOutages(store) > outages) {
        throw new TransientError(
          "The database was out of reach a moment ago, so nothing more is signed in this run. The next one follows up any payment that was under way.",
        );
      }
      if (await renew(within)) return;
      throw new BusyError(
        "This process stalled past its lease, or another has taken over the wallet. Nothing more is signed here.",
      );
    },
    async release() {
      clearInterval(timer);
      const ours = store.db.deleteFrom("leases").where((row) => row.and({ wallet, token }));
      await ours.execute().catch((error) => {
        abandoned.add(token);
        if (!(error instanceof TransientError)) throw error;
      });
    },
  };
}
