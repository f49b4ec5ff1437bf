import { TardigradeError } from "../errors.js";
import { BASE_RATE } from "../forecasting/baseRate.js";
import { compareBrier, listScoredForecasts } from "../forecasting/forecasts.js";
import type { Scored } from "../forecasting/trust.js";
import type { Books } from "../ledger/books.js";
import { isDrawnDown } from "../ledger/drawdown.js";
import { readEntries } from "../ledger/ledger.js";
import { type ForecasterReport, reportForecasters } from "../operator/reports/forecasts.js";
import type { Status } from "../operator/status.js";
import type { Store } from "../store/store.js";
import { min } from "../utils/amounts.js";
import { listStakes } from "../wallet/listStakes.js";
import type { Strategy } from "./baselines.js";
import { beginLifetime, type LifetimeOptions } from "./lifetime.js";
import { measureSpan } from "./scenarios/scenario.js";

/** How one lifetime went. Money is in wei. */
export type LifetimeResult = {
  strategy: Strategy;
  seed: number;
  /** Whether its xDAI stayed above zero throughout. */
  survived: boolean;
  startNetWorth: bigint;
  /** At the first waking after half of the markets had appeared. */
  halfwayNetWorth: bigint;
  /** After every market has settled. */
  endNetWorth: bigint;
  minXdai: bigint;
  bets: number;
  /** Over the markets that it forecast. `undefined` if there were none. */
  brier: number | undefined;
  marketBrier: number | undefined;
  unexplained: bigint;
  /** Whether `MAX_DRAWDOWN` ended its betting. */
  stopped: boolean;
  wakings: number;
  failedWakings: number;
  books: Books;
  /** Each one's record at the end. */
  forecasters: Pick<ForecasterReport, "name" | "resolved" | "brier" | "marketBrier" | "trust">[];
};

/** A result, with what the report draws. */
export type LifetimeTrace = {
  result: LifetimeResult;
  /** `time` is in seconds. */
  curve: { time: number; netWorth: bigint }[];
  forecasts: Scored[];
};

export type RunLifetimeOptions = LifetimeOptions & {
  strategy: Strategy;
  signal?: AbortSignal | undefined;
  /** Told after each waking how much of the lifetime has passed, from 0 to 1. */
  onProgress?: ((share: number) => void) | undefined;
  /** Gets the store of the strategy `agent` as it ended. */
  keep?: ((store: Store) => Promise<unknown>) | undefined;
};

export async function runLifetime(options: RunLifetimeOptions): Promise<LifetimeTrace> {
  const { strategy, seed, signal, onProgress } = options;
  const { start, halfway, end } = measureSpan(options.scenario);
  const { agent, runtime, next, isOver, close } = await beginLifetime(options);
  const { store, settings } = runtime;
  try {
    const startNetWorth = (await agent.status()).netWorth;
    const curve: LifetimeTrace["curve"] = [];
    let failedWakings = 0;
    let status: Status;
    do {
      if (signal?.aborted) throw new TardigradeError("The simulation was interrupted.");
      const waking = await next();
      status = waking.status;
      if (waking.outcome === "failed") failedWakings++;
      const time = status.time.getTime() / 1000;
      curve.push({ time, netWorth: status.netWorth });
      onProgress?.(Math.min(1, (time - start) / (end - start)));
    } while (!isOver());
    if (strategy === "agent") await options.keep?.(store);

    const { books, netWorth: endNetWorth } = status;
    const forecasts = await readScored(store);
    const { brier, marketBrier } = compareBrier(forecasts);
    const minXdai = await findLowestXdai(store);
    const reports = strategy === "agent" ? await reportForecasters(store, settings) : [];
    const result: LifetimeResult = {
      strategy,
      seed,
      survived: minXdai > 0n,
      startNetWorth,
      halfwayNetWorth: curve.find(({ time }) => time >= halfway)?.netWorth ?? endNetWorth,
      endNetWorth,
      minXdai,
      bets: (await listStakes(store)).length,
      brier,
      marketBrier,
      unexplained: books.unexplained,
      stopped: await isDrawnDown(store),
      wakings: curve.length,
      failedWakings,
      books,
      forecasters: reports.map(toStanding),
    };
    return { result, forecasts, curve: [{ time: start, netWorth: startNetWorth }, ...curve] };
  } finally {
    await close();
  }
}

function toStanding({ name, resolved, brier, marketBrier, trust }: ForecasterReport) {
  return { name, resolved, brier, marketBrier, trust };
}

/** The first forecast of each market that resolved: `base-rate`'s only if there is no other. */
async function readScored(store: Store): Promise<LifetimeTrace["forecasts"]> {
  const all = await listScoredForecasts(store);
  const others = all.filter(({ forecaster }) => forecaster !== BASE_RATE);
  const newestFirst = (others.length > 0 ? others : all).reverse();
  return [...new Map(newestFirst.map((it) => [it.market, it])).values()];
}

/** From the ledger, since the lowest point may lie in the middle of a waking. */
async function findLowestXdai(store: Store): Promise<bigint> {
  let balance = 0n;
  let lowest: bigint | undefined;
  for await (const { xdai } of readEntries(store)) {
    balance += xdai;
    lowest = min(lowest ?? balance, balance);
  }
  return lowest ?? 0n;
}
