import type { ClaimTag } from "../claimTag.js";
import { refuse, takesCash } from "./checkExchange.js";
import type { Measured } from "./simulateCall.js";

/**
 * Holds simulated calls to what their action says. A collection is paid by its last call alone, so
 * that one which is cut short leaves the claim whole.
 */
export function checkClaim(calls: readonly Measured[], { action }: Pick<ClaimTag, "action">): void {
  if (action === "lock") {
    if (!calls.some(({ spent }) => spent > 0n))
      refuse("This action would pay no xDAI, wxDAI or sDAI, so it locks nothing.");
    // That would be booked as a gain, while the claim that it came from still counted at cost.
    if (calls.some(({ spent, cash, value }) => (spent > 0n ? cash >= value : cash > value)))
      refuse("An action that locks money may not bring money in. Leave collecting to readClaim.");
    return;
  }
  if (calls.some(takesCash))
    refuse("Collecting a claim may not spend, wrap or approve xDAI, wxDAI or sDAI.");
  if (calls.findIndex(({ cash }) => cash > 0n) !== calls.length - 1)
    refuse("The last call of a collection, and no other, must bring xDAI, wxDAI or sDAI.");
}
