import type { Endpoint } from "../chain/endpoint.js";
import type { Head } from "../chain/rpc.js";
import type { Store } from "../store/store.js";
import type { Signer } from "../wallet/transactions/journal.js";

/** The way to a chain, while it is open. */
export type ChainConnection = {
  rpcUrls: readonly string[];
  /** In seconds. Set only where the chain runs on the wall clock. */
  maxHeadAge?: number | undefined;
  /** Rejects for an RPC that is on another chain. */
  vet?: (server: Pick<Endpoint, "name" | "request">, head: Promise<Head>) => Promise<void>;
  /** Moves on to a chain time. Set only where time does not pass by itself. */
  travelTo?: ((time: number) => Promise<void>) | undefined;
  close(): Promise<void>;
};

/** What a chain is opened for. */
export type ChainUse = "read" | "spend" | "wake" | "withdraw";

/** A chain and the key for it. Local, fork and live differ in this. Only a session opens it. */
export type Network = {
  /** Throws when there is no key. */
  getSigner(): Signer;
  /** For anything but `read`, the caller holds the wallet's lease. A reading that `maySign` is vetted as for spending. */
  open(options: { purpose: ChainUse; store: Store; maySign?: boolean }): Promise<ChainConnection>;
  /** Set where the chain is not running between sessions. */
  standsStill?: boolean;
  /** Set where a seed must fix every block. Anvil mines what is sent together in one block or two, by chance. */
  sendsApart?: boolean;
  /** Throws if the wallet is known to belong to another store. */
  assertOwnsWallet?(store: Store): Promise<void> | void;
};

/** A chain that is already running, and that nobody else claims. */
export function fixedNetwork({
  url,
  signer,
  travelTo,
}: Pick<ChainConnection, "travelTo"> & { url: string; signer: Signer }): Network {
  return {
    getSigner: () => signer,
    open: async () => ({ rpcUrls: [url], travelTo, close: async () => {} }),
  };
}
