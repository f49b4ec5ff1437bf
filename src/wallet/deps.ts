import type { Rpc } from "../chain/rpc.js";
import type { Settings } from "../settings/load.js";
import type { Alert } from "../store/alerts.js";
import type { Lease } from "../store/lease.js";
import type { Store } from "../store/store.js";
import type { StakePolicy } from "./guard/guard.js";
import type { PaperFiller } from "./paper.js";
import type { Signer } from "./transactions/journal.js";

/** What the wallet works with. It holds the signer, so it never leaves this folder. */
export type WalletDeps = {
  store: Store;
  rpc: Rpc;
  signer: Signer;
  fillOnPaper?: PaperFiller | undefined;
  /** Whether a buy waits for its approval to be mined. */
  sendsApart?: boolean | undefined;
  lease: Lease;
  limits: Settings;
  /** Once it aborts, no payment begins and none is waited for. */
  signal?: AbortSignal | undefined;
  /** Brings `limits` up to date with their file. If that cannot be done, it says why. */
  reloadLimits(): Promise<string | undefined>;
  policy: StakePolicy;
  alert(alert: Alert): Promise<void>;
};
