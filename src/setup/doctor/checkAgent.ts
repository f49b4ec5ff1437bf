import type { Network } from "../../agent/network.js";
import { withReading } from "../../agent/session/session.js";
import { describeWorstCase } from "../../ledger/worstCase.js";
import type { Portfolio } from "../../markets/finances.js";
import { previewFaults } from "../../operator/alerts/alerts.js";
import { UNTENDED } from "../../operator/alerts/health.js";
import { readPortfolio, toStatus } from "../../operator/status.js";
import type { Runtime } from "../../runtime.js";
import type { Store } from "../../store/store.js";
import { startDeadline } from "../../utils/deadline.js";
import { remedyForTheft } from "../../wallet/safe.js";
import { describeStop, getStops } from "../../wallet/stops.js";
import { type Check, check, type Finding, failed, ok, warning } from "./checks.js";
import { checkTrading } from "./checkTrading.js";

/** For finding markets, measuring logs and trying a bet. */
const CHAIN_SECONDS = 180;

export async function checkStops(store: Store): Promise<Finding> {
  const names = (await getStops(store)).map(({ name }) => name);
  if (names.length === 0) return ok("None holds.");
  return (names.includes("theft") ? failed : warning)(names.map(describeStop).join(" "));
}

/** What the agent would find on its chain: markets to bet on, what it can lose, and any trouble. */
export function checkChain(
  runtime: Runtime,
  { network, signal }: { network: Network; signal: AbortSignal },
): Promise<Check[]> {
  const { settings } = runtime;
  const deadline = startDeadline(CHAIN_SECONDS, signal);
  const reader = { ...runtime, network, signal: deadline.signal };
  const checks = withReading(reader, async (marketClient) => {
    // The local world makes its own markets as it wakes, so it has none to look for.
    const trading = settings.NETWORK === "local" ? [] : await checkTrading(marketClient, settings);
    const reading = readPortfolio(marketClient);
    const limits = await check("Limits", async () => {
      const { worstCase } = await toStatus(runtime, await reading);
      return ok(`At worst, ${describeWorstCase(worstCase)}`);
    });
    if (limits.state === "failed") return [...trading, limits];
    const health = await check("Health", async () => checkAlerts(runtime, await reading));
    return [...trading, limits, health];
  });
  return checks
    .catch(async (error) => [await check("Markets", () => Promise.reject(error))])
    .finally(deadline.release);
}

/** The alerts that `status` shows. One that keeps the agent from its money is a failure. */
async function checkAlerts(runtime: Runtime, portfolio: Portfolio): Promise<Finding> {
  if (portfolio.showsTheft) {
    return failed(
      `The key has paid an address that is not approved, and the journal does not know of it. If that was not you, ${remedyForTheft(runtime.settings.SAFE_ADDRESS)}.`,
    );
  }
  const alerts = await previewFaults(runtime, portfolio);
  if (alerts.length === 0) return ok("No alert holds.");
  const isUntended = alerts.some(({ key }) => UNTENDED.includes(key));
  return (isUntended ? failed : warning)(alerts.map(({ text }) => text).join(" "));
}
