import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";

/** Money that a Function has locked in a contract, to get it back later. */
export type Claim = {
  /** The Function that locked it, and its own name for it. */
  function: string;
  id: string;
  cost: bigint;
  /** As last read. `unknown` if its Function could not say, or has yet to be asked. */
  state: "locked" | "due" | "unknown";
  /** The chain time at which that Function expects it to be due. */
  dueAt?: number | undefined;
};

type ClaimKey = Pick<Claim, "function" | "id">;

const claims = defineState<Claim[]>("claims", []);

/** Those that are open, oldest first. */
export const listClaims: (store: Store) => Promise<Claim[]> = claims.get;

export async function getClaim(store: Store, key: ClaimKey): Promise<Claim> {
  return findClaim(await claims.get(store), key);
}

/** A claim is open for as long as it has a cost. */
export function updateClaim(
  store: Store,
  key: ClaimKey,
  change: (claim: Claim) => Partial<Claim>,
): Promise<void> {
  return claims.update(store, (open) => {
    const claim = findClaim(open, key);
    Object.assign(claim, change(claim));
    return (open.includes(claim) ? open : [...open, claim]).filter(({ cost }) => cost !== 0n);
  });
}

function findClaim(open: readonly Claim[], { function: name, id }: ClaimKey): Claim {
  const claim = open.find((it) => it.function === name && it.id === id);
  return claim ?? { function: name, id, cost: 0n, state: "unknown" };
}
