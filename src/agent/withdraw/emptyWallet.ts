import type { Address } from "viem";
import { type WalletSnapshot, worth } from "../../chain/snapshot.js";
import { BusyError, describeError, TransientError } from "../../errors.js";
import { getBalanceSheet } from "../../ledger/balanceSheet.js";
import { listClaims } from "../../ledger/claims.js";
import { listHeldTokens } from "../../ledger/holdings.js";
import { amountOf, getTotals } from "../../ledger/ledger.js";
import { countOpenPositions } from "../../ledger/positions.js";
import type { MarketClient } from "../../markets/client.js";
import type { Portfolio } from "../../markets/finances.js";
import { OUTCOMES } from "../../markets/positions.js";
import {
  describeFailure,
  findGifts,
  searchBacklog,
  searchFor,
} from "../../markets/recoverStore.js";
import { redeem } from "../../markets/venue.js";
import type { Store } from "../../store/store.js";
import { max, min, sum } from "../../utils/amounts.js";
import { revokeApprovals } from "../../wallet/approvals.js";
import { type GasPrices, gasPrices, openingFees } from "../../wallet/fees.js";
import { unsaveSteps } from "../../wallet/funding.js";
import { WITHDRAWAL } from "../../wallet/payment.js";
import type { TransactionStep } from "../../wallet/steps.js";
import {
  backlog,
  isDebtInDoubt,
  isEarlierLife,
  isGivenUp,
  mayHoldMore,
  openGap,
} from "../../wallet/transactions/gap.js";
import { toCallDeps } from "../holdings/exchange.js";
import { unwindAll } from "../holdings/tend.js";
import { type Session, tradeAs } from "../session/session.js";
import { describeBet, reconcileAll } from "../session/upkeep.js";
import { type Sale, sellSide } from "./sales.js";

/** A search tells of its progress this often. */
const PROGRESS = { seconds: 5 };

export type Emptying = {
  sent: bigint;
  sales: Sale[];
  problems: string[];
  /** The wallet before the last send, which took `sentLast` of its xDAI. */
  left: Portfolio;
  sentLast: bigint;
};

export type EmptyWalletOptions = {
  to: Address;
  /** Whether open bets are sold. If not, they are held to their answer. */
  sells: boolean;
  /** Whether to search, however long it takes, for what the books may lack. */
  searches: boolean;
};

/** Turns all that it may into xDAI, and sends that to the operator. A step that fails stops no other. */
export async function emptyWallet(
  session: Session,
  { to, sells, searches }: EmptyWalletOptions,
): Promise<Emptying> {
  const { store, settings, wallet, marketClient } = session;
  const problems = new Set<string>();
  const sales: Sale[] = [];
  let sent = 0n;
  const attempt = <result>(work: Promise<result>) =>
    work.catch((error): undefined => {
      if (error instanceof BusyError) throw error;
      problems.add(session.scrub(describeError(error)));
    });
  const isShortOfGas = async () => (await getTotals(store)).xdai < settings.RESERVE_XDAI;

  async function exitBets(): Promise<Emptying> {
    const trader = tradeAs(session, WITHDRAWAL);
    const { heldMarkets, snapshot } = await reconcileAll(session);
    const prices = gasPrices(snapshot.head.baseFee, settings);
    for (const { market } of heldMarkets.filter(({ market }) => sells || market.isFinal)) {
      // A wallet that is short of gas needs its tokens before it can exit anything.
      if (await isShortOfGas()) await attempt(cashOut(session));
      if (market.isFinal) {
        const bet = await attempt(redeem(trader, { market }));
        if (bet) session.emit({ type: "upkeep", text: describeBet(bet) });
        continue;
      }
      // A second sale would take the price past `MAX_PRICE_IMPACT`.
      if (sales.some((sale) => sale.market === market.address)) continue;
      for (const outcome of OUTCOMES) {
        const sale = await attempt(sellSide(trader, { market, outcome, prices }));
        if (sale) sales.push(sale);
      }
    }
    await attempt(cashOut(session));
    const left = await reconcileAll(session);
    const sentLast = await sendAll(session, { to, locked: left.heldMarkets.length });
    sent += sentLast;
    return { sent, sales, problems: [...problems], left, sentLast };
  }

  if (searches) {
    const { nonce } = await wallet.reconcile();
    // The search can take minutes, and the cash must not wait for it.
    if (await openGap.get(store)) {
      await cashOut(session).catch(() => undefined);
      sent += await sendAll(session, { to, locked: await countOpenPositions(store) });
      const search = () => wallet.reconcile(searchFor(marketClient, PROGRESS));
      await attempt(searchToEnd(marketClient, { state: openGap, search }));
    }
    await attempt(findGifts(marketClient, { isUnused: nonce === 0 }));
  }

  // Before the bets, since a pool's liquidity comes back as shares.
  if ((await countUnwinds(store)) > 0 && (await isShortOfGas())) await attempt(cashOut(session));
  for (const problem of (await attempt(unwindAll(session))) ?? []) problems.add(problem);
  await attempt(revokeApprovals(toCallDeps(session), WITHDRAWAL));

  const emptying = await exitBets();
  if (!searches || !(await backlog.get(store))) return emptying;
  // This one can take hours, so all that is known has gone ahead.
  const search = () => searchBacklog(marketClient, PROGRESS);
  await attempt(searchToEnd(marketClient, { state: backlog, search }));
  return exitBets();
}

/** The xDAI that stays behind to redeem `locked` positions. */
export function exitGas(locked: number, prices: GasPrices): bigint {
  return BigInt(locked) * prices.worst(["resolve", "redeem", "unsave"]);
}

/** How many holdings and claims are still to be turned into cash. */
async function countUnwinds(store: Store): Promise<number> {
  return (await listHeldTokens(store)).length + (await listClaims(store)).length;
}

/** Searches until `state` is empty, however long that takes. */
async function searchToEnd(
  { store, signal }: MarketClient,
  { state, search }: { state: typeof openGap; search(): Promise<unknown> },
): Promise<void> {
  for (;;) {
    await search();
    const gap = await state.get(store);
    if (!gap || (gap.failure && isGivenUp(gap))) return;
    if (!gap.failure && !signal?.aborted) continue;
    const remedy = " If this wallet placed no bet before this store began, run withdraw again.";
    throw new TransientError(
      describeFailure(gap) + (gap.refusals && isEarlierLife(gap) ? remedy : ""),
    );
  }
}

/** Turns the key's wxDAI and sDAI into xDAI. */
export async function cashOut({ settings, wallet }: Session): Promise<void> {
  await wallet.pay(WITHDRAWAL, (snapshot) => ({
    purpose: "refill",
    steps: cashOutSteps(snapshot, gasPrices(snapshot.head.baseFee, settings)),
  }));
}

function cashOutSteps(
  { wxdai, sdai, sdaiRate }: WalletSnapshot,
  prices: GasPrices,
): TransactionStep[] {
  const unwrap =
    wxdai > prices.likely(["unwrap"]) ? [{ type: "unwrap" as const, amount: wxdai }] : [];
  const unsave =
    worth(sdai, sdaiRate) > prices.likely(["approve", "unsave"]) ? unsaveSteps(sdai) : [];
  return [...unwrap, ...unsave];
}

/** What is owed for thinking goes first, so that the books end at zero and not in debt. */
export async function sendAll(
  { settings, store, wallet, marketClient }: Session,
  { to, locked }: { to: Address; locked: number },
): Promise<bigint> {
  const sent: bigint[] = [];
  for (const purpose of ["bill", "send"] as const) {
    const entries = await wallet.pay(WITHDRAWAL, async (snapshot) => {
      const { head, xdai } = snapshot;
      const { debt } = await getBalanceSheet(store, { snapshot });
      const doubted = (await isDebtInDoubt(store)) ? max(0n, debt) : 0n;
      if (xdai === 0n || (purpose === "bill" && debt <= doubted)) return undefined;
      // The operator's wallet may be a contract, which takes more gas than a plain transfer.
      const gas = await marketClient.rpc.client.estimateGas({
        account: store.address,
        to,
        // The chain has no paper money.
        value: store.isPaper ? 0n : 1n,
        prepare: false,
      });
      const fee = 3n * gas * openingFees(head.baseFee, settings).maxFeePerGas;
      const prices = gasPrices(head.baseFee, settings);
      const holdings = BigInt(await countUnwinds(store));
      const exits = exitGas(locked, prices) + holdings * prices.worst(["unwind"]);
      // Positions that have yet to be found need gas too.
      const unknown = (await mayHoldMore(store)) ? settings.RESERVE_XDAI : 0n;
      // So do tokens that could not be cashed this time.
      const uncashed = prices.worst(cashOutSteps(snapshot, prices).map(({ type }) => type));
      const spare = xdai - fee - exits - unknown - uncashed - doubted;
      const amount = purpose === "bill" ? min(debt, spare) : spare;
      return amount > fee ? { purpose, steps: [{ type: "send", to, amount }] } : undefined;
    });
    sent.push(...entries.map((entry) => -amountOf(entry)));
  }
  return sum(sent);
}
