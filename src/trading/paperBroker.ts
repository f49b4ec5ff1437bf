import { type Address, zeroHash } from "viem";
import { contracts } from "../chain/gnosis.js";
import type { WalletSnapshot } from "../chain/snapshot.js";
import type { Outcome } from "../context.js";
import { RefusalError } from "../errors.js";
import type { ReplayedMarket } from "../forecasting/replay.js";
import { PAYOUTS } from "../forecasting/trust.js";
import { moveWatermark, type Watermark } from "../ledger/drawdown.js";
import { type PastMarket, priceAt } from "../markets/pastMarket.js";
import { planBuy } from "../markets/planBuy.js";
import { openPool, quoteBuy } from "../markets/pool.js";
import type { Tradable } from "../markets/vet.js";
import type { Settings } from "../settings/load.js";
import { max, min, ONE, ratio, scale, sum } from "../utils/amounts.js";
import { groupBy } from "../utils/groupBy.js";
import { DAY } from "../utils/time.js";
import { gasPrices } from "../wallet/fees.js";
import type { Facts } from "../wallet/guard/facts.js";
import { checkPayment } from "../wallet/guard/guard.js";
import { planSaving } from "../wallet/savings.js";
import type { Opinion } from "./belief.js";
import { findRoom, lastWait } from "./dailyRoom.js";
import type { Broker } from "./placeEarnedBets.js";
import type { SizingInputs } from "./stakes.js";

/** Money is in wei. */
export type PaperBet = {
  market: Address;
  outcome: Outcome;
  at: number;
  closesAt: number;
  stake: bigint;
  gas: bigint;
  /** Absent until its answer is final. */
  returned?: bigint;
};

/** A past market as the chain would have shown it. Only the broker reads its `story`. */
type PaperMarket = Tradable & SizingInputs["market"] & { story: PastMarket };

export type PaperBroker = Broker<PaperMarket, Opinion, void> & {
  bets: readonly PaperBet[];
  /** As it began, and as each day ended. */
  curve: readonly { time: number; netWorth: bigint }[];
  /** Collects what has become final by `time`, and saves what is idle. */
  settle(time: number): void;
  summary(): { endNetWorth: bigint; maxDrawdown: number; stopped: boolean };
};

/** A year's yield of sDAI, as on the local chain. */
export const SAVINGS_YIELD = 0.05;
/** Gnosis Chain's usual one, in wei. */
const BASE_FEE = 7n;
const CALLER = { role: "brain", name: "backtest", waking: 0 } as const;
const NONE = { yes: 0n, no: 0n };

export function toPaperMarket({ market, question, at }: ReplayedMarket): PaperMarket {
  const { address, creator, category, closesAt } = market;
  const pool = openPool({ ...market, price: question.price });
  const state = { pool, rate: ONE, held: NONE, now: at, isClone: true, isDecided: false };
  const terms = { title: market.question, creator, category, closesAt, timeout: DAY };
  return { address, ...terms, ...state, story: market };
}

/** What `amount` in sDAI gains in so many seconds. */
export function yieldOn(amount: bigint, seconds: number): bigint {
  return scale(amount, (1 + SAVINGS_YIELD) ** (seconds / (365 * DAY)) - 1);
}

/** Fills by arithmetic alone: the pool's own formula, the real guard, and typical gas. */
export function createPaperBroker(
  settings: Settings,
  { balance, start }: { balance: bigint; start: number },
): PaperBroker {
  const prices = gasPrices(BASE_FEE, settings);
  const buyingGas = prices.typical(["wrap", "approve", "buy"]);
  const claimingGas = prices.typical(["resolve", "redeem"]);
  const bets: PaperBet[] = [];
  const curve = [{ time: start, netWorth: balance }];
  let open: { bet: PaperBet; finalAt: number; payout: bigint }[] = [];
  let thisWeek: PaperBet[] = [];
  /** `saved` is the part of `cash` that is in sDAI. */
  let [cash, saved, openCost, maxDrawdown, clock] = [balance, 0n, 0n, 0, start];
  let watermark: Watermark | undefined;

  function getSnapshot(time: number): WalletSnapshot {
    const head = { number: 0, hash: zeroHash, time, baseFee: BASE_FEE };
    return { head, nonce: 0, xdai: cash, wxdai: 0n, sdai: 0n, sdaiRate: ONE };
  }

  function getFacts(time: number, market?: Address): Facts {
    const today = thisWeek.filter(({ at }) => at > time - DAY);
    const netWorthAtCost = cash + openCost;
    return {
      snapshot: getSnapshot(time),
      caller: CALLER,
      sheet: { cash, openCost, atRisk: openCost, thinking: 0n, debt: 0n, netWorthAtCost },
      vettedMarket: market,
      stakedToday: sum(today.map(({ stake }) => stake)),
      gasToday: BigInt(today.length) * (buyingGas + claimingGas / 2n),
      marketCost: 0n,
      openPositions: open.length,
      peak: watermark?.peak ?? 0n,
    };
  }

  function upkeep(time: number, due: typeof open): void {
    const interest = yieldOn(saved, time - clock);
    [cash, saved, clock] = [cash + interest, saved + interest, time];
    for (const { bet, payout } of due) {
      const gas = payout > 0n ? claimingGas : 0n;
      Object.assign(bet, { returned: payout, gas: bet.gas + gas });
      cash += payout - gas;
      openCost -= bet.stake;
    }
    thisWeek = thisWeek.filter(({ at }) => at > time - 7 * DAY);
    if (settings.SAVINGS !== "off") save(time);

    const worth = cash + openCost;
    const now = { worth, atRisk: openCost, deposits: 0n, withdrawals: 0n };
    watermark = moveWatermark(watermark, { ...now, limit: settings.MAX_DRAWDOWN });
    maxDrawdown = Math.max(maxDrawdown, 1 - ratio(worth, watermark.peak));
    const dayOf = (at = 0) => Math.floor(at / DAY);
    if (curve.length > 1 && dayOf(curve.at(-1)?.time) === dayOf(time)) curve.pop();
    curve.push({ time, netWorth: worth });
  }

  function save(time: number): void {
    const stakedThisWeek = sum(thisWeek.map(({ stake }) => stake));
    const needs = { reserve: settings.RESERVE_XDAI, sheet: { debt: 0n }, burn: 0n, stakedThisWeek };
    const snapshot = { ...getSnapshot(time), xdai: cash - saved };
    const [step] = planSaving(snapshot, { ...needs, settings, yearly: SAVINGS_YIELD })?.steps ?? [];
    if (step?.type === "save") saved += step.amount;
  }
  upkeep(start, []);

  return {
    bets,
    curve,
    async look(market) {
      if (watermark?.isStopped) return undefined;
      const facts = getFacts(lastWait(market.now, settings), market.address);
      return { market, settings, facts, burn: 0n, sold: NONE };
    },
    async place({ market, outcome, stake }) {
      const { address, pool, story, now, closesAt } = market;
      const at = findRoom(thisWeek, { stake, now, limit: settings.MAX_DAILY_XDAI });
      if (priceAt(story, at - story.createdAt) !== priceAt(story, now - story.createdAt))
        throw new RefusalError("The price moved while the bet waited for the daily limit.");
      const inWxdai = { ...market, collateral: contracts.wxdai, yesIndex: 0 } as const;
      const payment = planBuy(inWxdai, { outcome, stake, rules: settings });
      checkPayment(payment, { facts: getFacts(at, address), limits: settings });

      const shares = quoteBuy(pool, { outcome, amount: stake });
      const bet = { market: address, outcome, at, closesAt, stake, gas: buyingGas };
      const yes = PAYOUTS[story.final?.outcome ?? "invalid"];
      const payout = scale(shares, outcome === "yes" ? yes : 1 - yes);
      open.push({ bet, payout, finalAt: story.final?.at ?? Infinity });
      for (const list of [bets, thisWeek]) list.push(bet);
      cash -= stake + buyingGas;
      openCost += stake;
      saved = min(saved, max(0n, cash - settings.RESERVE_XDAI));
    },
    settle(time) {
      const due = open.filter((it) => it.finalAt <= time).sort((a, b) => a.finalAt - b.finalAt);
      open = open.filter((it) => it.finalAt > time);
      for (const [at, group] of groupBy(due, (it) => it.finalAt)) upkeep(at, group);
      if (time > clock) upkeep(time, []);
    },
    summary: () => ({
      endNetWorth: cash + openCost,
      maxDrawdown,
      stopped: watermark?.isStopped ?? false,
    }),
  };
}
