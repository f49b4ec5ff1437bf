import { setImmediate } from "node:timers/promises";
import type { Outcome } from "../../context.js";
import { BASE_RATE } from "../../forecasting/baseRate.js";
import {
  createHindsight,
  type ReplayedMarket,
  replayMarkets,
  roundUpToSlot,
  type Timing,
} from "../../forecasting/replay.js";
import type { PastMarket } from "../../markets/pastMarket.js";
import type { Reason } from "../../operator/reports/why.js";
import type { Settings } from "../../settings/load.js";
import {
  createPaperBroker,
  type PaperBroker,
  toPaperMarket,
  yieldOn,
} from "../../trading/paperBroker.js";
import { explainVetting, type Pass } from "../../trading/passes.js";
import { placeEarnedBets } from "../../trading/placeEarnedBets.js";
import { groupBy } from "../../utils/groupBy.js";
import { DAY, toDate } from "../../utils/time.js";
import { countDays, measureBets, type Returns } from "./measureBets.js";
import { keepRecord, type RecordSummary, type Replayable } from "./record.js";

export type BacktestOptions = {
  settings: Settings;
  /** Whoever created them. */
  markets: readonly PastMarket[];
  forecasters: readonly Replayable[];
  /** The names of those that stake together. Each of `forecasters` is also replayed alone. */
  panel: readonly string[];
  timing: Timing;
  /** In wei. */
  balance: bigint;
  /** Markets from before this chain time build up records, and are not bet on. Default: none. */
  from?: number | undefined;
  /** Whether the Function that buys an outcome is switched on. Default: both are. */
  canBuy?: ((outcome: Outcome) => boolean) | undefined;
  signal: AbortSignal;
};

/** Money is in wei. */
export type Performance = ReturnType<PaperBroker["summary"]> &
  Returns & {
    /** How many it could have traded. */
    markets: number;
    marketsADay: number;
    /** What it had to learn from by the last of those. */
    known: { outcomes: number; days: number };
    startNetWorth: bigint;
    /** What `startNetWorth` would have become in sDAI. */
    savingsAlone: bigint;
    /** What is too long to print. */
    trace: Pick<PaperBroker, "bets" | "curve">;
  };

export type Backtest = Performance & {
  from: Date;
  to: Date;
  /** The markets that got no bet, the commonest cause first. */
  passedOver: Reason[];
  forecasters: (Performance & RecordSummary)[];
};

/** Walks forward through past markets with the agent's own trust and stake policy, and no chain. */
export async function backtest(options: BacktestOptions): Promise<Backtest> {
  const { settings, balance, canBuy = () => true, signal } = options;
  const markets = learnAtWakings(options.markets, settings);
  const met = replayMarkets(markets, options.timing);
  const knownAt = createHindsight(met.filter(({ market }) => isAnsweredInTime(market, settings)));
  const start = options.from ?? markets[0]?.createdAt ?? 0;
  const end = markets.reduce((last, it) => Math.max(last, it.final?.at ?? it.createdAt), start);
  const records = options.forecasters.map(keepRecord);
  const brokers = new Map<string, { names: readonly string[]; broker: PaperBroker }>();
  const brokerOf = (names: readonly string[]) => {
    const known = brokers.get(names.join()) ?? {
      names,
      broker: createPaperBroker(settings, { balance, start }),
    };
    brokers.set(names.join(), known);
    return known.broker;
  };
  for (const names of [options.panel, ...records.map(({ name }) => [name])]) brokerOf(names);

  const passes: Pass[] = [];
  const toSlot = roundUpToSlot(settings.SCHEDULE);
  const isInSpan = ({ createdAt }: PastMarket) => createdAt >= start;
  let [tradable, lastTraded, nextWaking] = [0, start, 0];

  function settle(time: number): void {
    for (const { broker } of brokers.values()) broker.settle(time);
    for (const record of records) record.score(time);
    nextWaking = toSlot(time + 1);
  }

  async function meet(batch: readonly ReplayedMarket[], time: number): Promise<void> {
    const looks = batch.map((replayed) => {
      const market = toPaperMarket(replayed);
      const refusal = explainVetting(market, { ...settings, MARKET_CREATORS: [market.creator] });
      return { replayed, market, refusal };
    });
    const context = { ...knownAt(time), signal };
    // The agent replays `base-rate` on every market, and asks the others only where it may buy.
    for (const record of records)
      for (const { replayed, refusal } of looks)
        if (!refusal || record.name === BASE_RATE) await record.ask(replayed, context);

    const due = looks.filter(({ replayed }) => isInSpan(replayed.market));
    const open = due.filter(({ refusal }) => !refusal);
    for (const { refusal } of due) if (refusal) passes.push(refusal);
    if (open.length > 0) [tradable, lastTraded] = [tradable + open.length, time];
    for (const { names, broker } of brokers.values()) {
      const stakers = records.filter(({ name }) => names.includes(name));
      const leads = open.map(({ market }) => ({
        market,
        opinions: stakers.flatMap((record) => record.getOpinion(market) ?? []),
      }));
      const allows = ({ outcome }: { outcome: Outcome }) => canBuy(outcome);
      const passed = await placeEarnedBets({ ask: async () => leads, broker, allows });
      if (names === options.panel) for (const pass of passed.values()) passes.push(pass);
    }
  }

  for (const [time, batch] of groupBy(met, ({ at }) => at)) {
    // Arithmetic alone would never let a signal through.
    await setImmediate();
    signal.throwIfAborted();
    if (time >= nextWaking) settle(time);
    await meet(batch, time);
  }
  settle(end);
  const missed = markets.filter(isInSpan).length - met.filter((it) => isInSpan(it.market)).length;

  const known = met.flatMap(({ at, market: { final, closesAt } }) =>
    final && final.at <= lastTraded ? { at, closesAt } : [],
  );

  const span = {
    markets: tradable,
    marketsADay: Math.max(1, tradable) / Math.max(1, Math.ceil((lastTraded - start) / DAY)),
    known: { outcomes: known.length, days: countDays(known) },
    startNetWorth: balance,
    savingsAlone: balance + yieldOn(balance, end - start),
  };
  function measure(names: readonly string[]): Performance {
    const { bets, curve, summary } = brokerOf(names);
    return { ...span, ...summary(), ...measureBets(bets), trace: { bets, curve } };
  }
  return {
    ...measure(options.panel),
    from: toDate(start),
    to: toDate(end),
    passedOver: countPasses(passes.concat(Array(missed).fill({ reason: "too-late" }))),
    forecasters: records.map(({ name, summary }) => ({ ...summary(), ...measure([name]) })),
  };
}

/** The agent collects its winnings and scores its forecasts only when it wakes. */
function learnAtWakings(markets: readonly PastMarket[], { SCHEDULE }: Settings): PastMarket[] {
  const toSlot = roundUpToSlot(SCHEDULE);
  return markets.map(({ final, ...market }) => ({
    ...market,
    final: final && { ...final, at: toSlot(final.at) },
  }));
}

/** The agent's history stops waiting for an answer. */
function isAnsweredInTime({ final, closesAt }: PastMarket, { HISTORY_DAYS }: Settings): boolean {
  return final !== undefined && final.at <= closesAt + HISTORY_DAYS * DAY;
}

function countPasses(passes: readonly Pass[]): Reason[] {
  return [...groupBy(passes, ({ reason, name }) => `${reason} ${name}`).values()]
    .map((same) => ({
      reason: (same[0] as Pass).reason,
      name: same[0]?.name ?? null,
      markets: same.length,
    }))
    .sort((a, b) => b.markets - a.markets);
}
