import type { Address, Hex } from "viem";
import { findRpcReply, type Rpc } from "../../chain/rpc.js";
import { describeError, RefusalError, TardigradeError } from "../../errors.js";
import type { MarketClient } from "../../markets/client.js";
import { planBuy } from "../../markets/planBuy.js";
import { priceOf } from "../../markets/pool.js";
import { searchMarkets } from "../../markets/search.js";
import { type LiveMarket, readMarkets } from "../../markets/venue.js";
import { whyNotBuy } from "../../markets/vet.js";
import type { Settings } from "../../settings/load.js";
import { listOpenMarkets } from "../../store/catalogue.js";
import { formatXdai, min, ONE } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { gatherFacts } from "../../wallet/guard/facts.js";
import { checkPayment } from "../../wallet/guard/guard.js";
import { readOwnSnapshot } from "../../wallet/ownSnapshot.js";
import { OPERATOR } from "../../wallet/payment.js";
import { definitionOf, type TransactionStep } from "../../wallet/steps.js";
import { checkLogs } from "./checkLogs.js";
import { type Check, check, type Finding, failed, ok, warning } from "./checks.js";

const TRIAL_STAKE = ONE / 100n;

/** Looks for markets as a waking does, and takes a small bet as far as its signature. */
export async function checkTrading(client: MarketClient, settings: Settings): Promise<Check[]> {
  let markets: LiveMarket[] = [];
  const found = await check("Markets", async () => {
    let trouble = "";
    markets = await searchMarkets({ ...client, notice: (text) => (trouble += ` ${text}`) });
    if (markets.length === 0)
      return failed(`No market can be traded now. ${await explainNoMarket(client)}${trouble}`);
    const text = `${count(markets.length, "market")} can be traded now.${trouble}`;
    return trouble ? warning(text) : ok(text);
  });
  const logs = await check("Logs", () => checkLogs(client, settings), "Check RPC_URL.");
  // With a subgraph, logs are only the fallback.
  if (logs.state === "failed" && settings.SUBGRAPH_URL) logs.state = "warning";
  // They come soonest to close first.
  const market = markets.at(-1);
  const payment = await check("Payment", () =>
    market ? rehearseBet(client, { market, settings }) : warning("Not tried: it needs a market."),
  );
  return [found, logs, payment];
}

async function explainNoMarket(client: MarketClient): Promise<string> {
  const { time } = await client.rpc.getHead();
  const open = await listOpenMarkets(client.store, { now: time });
  const [last] = await readMarkets(client, { markets: open.slice(-1) });
  return last
    ? `Of ${count(open.length, "open market")}, ${last.handle} is refused because ${whyNotBuy(last, client.rules)}.`
    : "None that is open was found. Check MARKET_CREATORS, LOOKBACK_DAYS and the logs below.";
}

async function rehearseBet(
  client: MarketClient,
  { market, settings }: { market: LiveMarket; settings: Settings },
): Promise<Finding> {
  const { rpc, store } = client;
  const { MAX_BET_XDAI, MAX_DAILY_XDAI, MAX_MARKET_XDAI } = settings;
  const amount = min(TRIAL_STAKE, MAX_BET_XDAI, MAX_DAILY_XDAI, MAX_MARKET_XDAI);
  if (amount === 0n) return warning("Not tried: a limit of 0 allows no bet.");
  const bet = `A bet of ${formatXdai(amount)} xDAI on ${market.handle}`;

  const outcome = priceOf(market.pool, "yes") < 0.5 ? "yes" : "no";
  const payment = planBuy(market, { outcome, stake: amount, rules: settings });
  const snapshot = await readOwnSnapshot(client, await rpc.getHead());
  const facts = await gatherFacts(store, { market: market.address, caller: OPERATOR, snapshot });
  let steps: TransactionStep[];
  try {
    steps = checkPayment(payment, { facts, limits: settings });
  } catch (error) {
    if (!(error instanceof RefusalError)) throw error;
    // An agent that has bet up to a limit is working as it should.
    const isBusy = facts.stakedToday > 0n || facts.openPositions > 0;
    return (isBusy ? warning : failed)(`${bet} is refused for now: ${error.message}`);
  }

  if (store.isPaper) return ok(`${bet} passes the guard.`);
  const calls = steps.map((step) => ({
    ...definitionOf(step).encode(step, store.address),
    account: store.address,
  }));
  const isWhole = await simulateCalls(rpc, calls);
  const names = steps.map(({ type }) => type);
  return ok(
    isWhole
      ? `${bet} passes the guard and a simulation (${names.join(", ")}). Nothing was signed.`
      : `${bet} passes the guard. The RPC has no eth_simulateV1, so only its ${names[0]} was simulated.`,
  );
}

/** Throws if a call fails. Returns false where the RPC can only try the first, as a payment does. */
async function simulateCalls(
  { client }: Rpc,
  calls: { account: Address; to: Address; data?: Hex | undefined; value: bigint }[],
): Promise<boolean> {
  const [first] = calls;
  if (first) await client.estimateGas({ ...first, prepare: false });
  const blocks = await client.simulateBlocks({ blocks: [{ calls }] }).catch((error) => {
    if (!findRpcReply(error)) throw error;
  });
  const failure = blocks?.[0]?.calls.find(({ status }) => status !== "success");
  if (failure)
    throw new TardigradeError(`A bet fails in simulation: ${describeError(failure.error)}`);
  return blocks !== undefined;
}
