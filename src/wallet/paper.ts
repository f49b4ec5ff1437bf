import { RefusalError } from "../errors.js";
import type { WalletDeps } from "./deps.js";
import type { TransactionStep } from "./steps.js";
import type { Signing } from "./transactions/journal.js";
import type { Settlement } from "./transactions/settle.js";

/** A step that has passed the guard, and is ready to be signed. */
export type PaperOrder = Signing & { step: TransactionStep };

/**
 * Takes the place of signing and sending on `NETWORK=paper`: waits for the block in which `orders`
 * would have landed together, and books them as of it. All else of the pipeline is the same.
 */
export type PaperFiller = (
  deps: WalletDeps,
  orders: readonly PaperOrder[],
) => Promise<Settlement[]>;

export function refuseOnPaper(): RefusalError {
  return new RefusalError(
    "NETWORK=paper sends no transactions, and can only work out bets, savings and sends. To try this Function with play money, run it with NETWORK=fork.",
  );
}
