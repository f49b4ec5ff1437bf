import { formatXdai } from "../amounts.js";
import { RefusalError } from "../errors.js";
import type { Outflow } from "../wallet/simulateCall.js";

/**
 * Holds all the payments of one call of a Function to the `maxCost` that it declared. What is
 * spent and what is approved each have that much, since paying in a token takes both.
 */
export function holdToDeclared(maxCost: bigint | undefined): (outflow: Outflow) => void {
  const total = { spent: 0n, approved: 0n };
  return (outflow) => {
    if (maxCost === undefined) return;
    for (const kind of ["spent", "approved"] as const) {
      if (total[kind] + outflow[kind] <= maxCost) continue;
      throw new RefusalError(
        `${formatXdai(total[kind] + outflow[kind], 8)} xDAI would be ${kind}, which is over the ${formatXdai(maxCost)} that this Function declares as its maxCost. It was not signed.`,
      );
    }
    total.spent += outflow.spent;
    total.approved += outflow.approved;
  };
}
