import { UsageError } from "../errors.js";
import { getBalanceSheet } from "../ledger/balanceSheet.js";
import { burnSample } from "../ledger/runway.js";
import { chargeThinking, FORGIVEN } from "../ledger/thinkingCosts.js";
import { COST_ALERT } from "../llm/meter.js";
import { clearAlert } from "../store/alerts.js";
import { formatXdai, max } from "../utils/amounts.js";
import { type Abortable, type AgentRuntime, openSession, using } from "./session/session.js";

/** In wei: what was taken off the debt, and what is still owed. */
export type Forgiveness = { forgiven: bigint; debt: bigint };

/** Writes off what is owed for thinking, or `amount` of it, with a negative charge. */
export async function forgiveDebt(
  runtime: AgentRuntime,
  { amount, signal }: Abortable & { amount?: bigint | undefined } = {},
): Promise<Forgiveness> {
  if (amount !== undefined && !(typeof amount === "bigint" && amount > 0n))
    throw new UsageError("The amount to forgive must be above 0. Leave it out to forgive all.");
  // Under the lease and reconciled, so that no bill in flight pays what is forgiven here.
  return using(openSession(runtime, { signal, purpose: "spend" }), async ({ wallet }) => {
    const snapshot = await wallet.reconcile();
    return runtime.store.transaction(async (store) => {
      const owed = max(0n, (await getBalanceSheet(store, { snapshot })).debt);
      const forgiven = amount ?? owed;
      if (forgiven > owed)
        throw new UsageError(
          `Only ${formatXdai(owed)} xDAI is owed. Leave the amount out to forgive all of it.`,
        );
      if (forgiven > 0n) {
        await chargeThinking(store, { source: FORGIVEN, cost: -forgiven });
        // Burn does not fade in hibernation, so a false cost would keep the agent asleep.
        await burnSample.set(store, undefined);
      }
      await clearAlert(store, COST_ALERT);
      return { forgiven, debt: owed - forgiven };
    });
  });
}
