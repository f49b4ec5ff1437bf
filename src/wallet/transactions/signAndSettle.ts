import type { WalletDeps } from "../deps.js";
import { type Attempt, getInFlight, type Signing, signAndJournal } from "./journal.js";
import { broadcast, NOT_MINED, type Settlement, settle } from "./settle.js";

/** A payment that was checked longer ago than this, in milliseconds, may have expired since. */
const FRESH_MS = 10_000;

/**
 * Signs one transaction, or an approval and its buy, and sees them through. All are in the journal
 * before any is broadcast. It ends early at a nonce that someone else used, which `reconcile` must
 * look into before anything later is booked. `checkedAt` is when the chain was last asked if the
 * payment may be made, by the wall clock.
 */
export async function signAndSettle(
  deps: WalletDeps,
  { orders, checkedAt }: { orders: readonly Signing[]; checkedAt: number },
): Promise<Settlement[]> {
  const signed = await deps.store.transaction(async (store) => {
    const attempts: Attempt[] = [];
    for (const order of orders) attempts.push(await signAndJournal({ ...deps, store }, order));
    return attempts;
  });
  const isChecked = !deps.signal?.aborted && Date.now() - checkedAt < FRESH_MS;
  const [trouble] = isChecked
    ? await Promise.all(signed.map((attempt) => broadcast(deps, attempt)))
    : [NOT_MINED];

  const settlements = [await settle(deps, { attempts: signed.slice(0, 1), fresh: { trouble } })];
  // A node may have dropped a buy that came before its approval. If it is not mined, it is sent again.
  for (const { nonce } of signed.slice(1))
    if (settlements.at(-1)?.status !== "replaced")
      settlements.push(await settle(deps, { attempts: await getInFlight(deps.store, { nonce }) }));
  return settlements;
}
