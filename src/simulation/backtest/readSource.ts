import { UsageError } from "../../errors.js";
import type { Question } from "../../forecasting/forecaster.js";
import { afterDelay, atNextSlot, roundUpToSlot } from "../../forecasting/replay.js";
import type { PastMarket } from "../../markets/pastMarket.js";
import { lastCall } from "../../markets/vet.js";
import { readChainHistory } from "../../networks/readChainHistory.js";
import type { Settings } from "../../settings/load.js";
import { groupBy } from "../../utils/groupBy.js";
import { count } from "../../utils/pluralise.js";
import { DAY, HOUR, MINUTE } from "../../utils/time.js";
import { holdBackOutcomes, translateFilters } from "../scenarios/fromDataset.js";
import { readDataset } from "../scenarios/readDataset.js";
import { afterRivals } from "../scenarios/rivals.js";
import {
  creatorOf,
  type DatasetOptions,
  type ScenarioMarket,
  toPastMarket,
} from "../scenarios/scenario.js";
import type { BacktestOptions } from "./backtest.js";

/** `delay` is in seconds. Without one, the agent comes at the next slot of `SCHEDULE`. */
export type Conditions = { delay?: number | undefined; rivals?: number | undefined };

export type SourceOptions = DatasetOptions &
  Pick<Parameters<typeof readChainHistory>[1], "onProgress" | "signal"> & {
    dataset?: string | undefined;
    days?: number | undefined;
  };

type Replay = Pick<BacktestOptions, "settings" | "markets" | "timing" | "from">;

/** Past markets, from a file or from the chain. */
type PastMarkets = {
  about: string;
  /** What must hold for the prices to have been there for the agent. It completes "if …". */
  premise?: string;
  /** Those that are worth comparing, in seconds. */
  delays: number[];
  meet(conditions: Conditions): Replay;
  /** The same as `meet` for each tool whose forecasts a file records, on its own markets. */
  tools: ((conditions: Conditions) => Replay & Pick<BacktestOptions, "forecasters">)[];
};

const DEFAULT_DAYS = 30;
/** A replay holds about 1.6 KB for each, and has to fit in a heap of 512 MB. */
const MAX_MARKETS = 250_000;

export async function readSource(settings: Settings, options: SourceOptions): Promise<PastMarkets> {
  const { dataset, days, signal, onProgress } = options;
  if (dataset !== undefined && days !== undefined)
    throw new UsageError("Choose one source of markets: --dataset or --days.");
  if (dataset !== undefined) return readFile(settings, { ...options, dataset });

  const span = days ?? DEFAULT_DAYS;
  // An agent would have begun those days with a history.
  const withHistory = span + settings.HISTORY_DAYS;
  const markets = await readChainHistory(settings, { days: withHistory, signal, onProgress });
  const last = markets.at(-1);
  const chain = settings.NETWORK === "local" ? "the local world" : "the chain";
  return {
    about: `The last ${count(span, "day")} of ${chain}, at the prices that stood at that delay.`,
    delays: [15, MINUTE, 10 * MINUTE, HOUR, DAY],
    tools: [],
    meet: ({ delay, rivals }) => ({
      settings,
      from: last && last.createdAt - span * DAY,
      markets: rivals ? afterRivals(markets, rivals) : markets,
      timing: delay === undefined ? atNextSlot(settings.SCHEDULE) : afterDelay(delay),
    }),
  };
}

function readFile(
  given: Settings,
  { dataset, columns, dates }: DatasetOptions & { dataset: string },
): PastMarkets {
  const file = readDataset(dataset, { columns, dates, maxRows: MAX_MARKETS });
  const settings = { ...given, ...translateFilters(given, file.rows) };
  const allowed = new Set(settings.MARKET_CREATORS);
  const rows = file.rows.filter((row) => allowed.has(creatorOf(row))).sort(inOrderOfTime);
  const strangers = file.rows.length - rows.length;
  const isOpening = rows.filter(({ price }) => price === 0.5).length > rows.length / 2;
  const recorded = rows.flatMap((row) => row.forecasts?.map((made) => ({ row, made })) ?? []);
  const about = [
    file.about,
    strangers > 0 && `${count(strangers, "market")} of creators outside MARKET_CREATORS left out.`,
    "A file has one price for each market, so a delay only loses those that have closed by then.",
  ];
  const byTool = groupBy(recorded, ({ made }) => made.forecaster);
  return {
    about: about.filter(Boolean).join(" "),
    delays: [15, DAY],
    premise: isOpening ? "first to trade" : "the file's prices were still to be had",
    meet: (conditions) => meetRows(rows, { settings, ...conditions }),
    tools: [...byTool].map(([name, all]) => ({ delay = 0, rivals }) => {
      const own = all.map(({ row, made }) => ({ ...row, ...made, asOf: made.pricedAt }));
      const replay = meetRows(own.sort(inOrderOfTime), { settings, delay, rivals });
      const said = new Map(replay.markets.map(({ address }, at) => [address, own[at]]));
      const predict = ({ market }: Question) => said.get(market)?.probability;
      return { ...replay, forecasters: [{ name, judges: true, predict }] };
    }),
  };
}

/**
 * A market opens at its price when the agent comes, as in `simulate`. With a delay, all is decided at
 * the time of the price, so that coming later can teach it nothing.
 */
function meetRows(
  rows: readonly ScenarioMarket[],
  { settings, delay, rivals }: Conditions & { settings: Settings },
): Replay {
  const told = (delay === undefined ? holdBackOutcomes(rows, settings) : rows).map(toPastMarket);
  const markets = rivals ? afterRivals(told, rivals) : told;
  const toSlot = roundUpToSlot(settings.SCHEDULE);
  const openAtSlot = (market: PastMarket) => ({ ...market, createdAt: toSlot(market.createdAt) });
  const missIfClosed = (market: PastMarket) =>
    market.createdAt + (delay ?? 0) < lastCall(market, settings)
      ? market
      : { ...market, emptyFrom: 0 };
  return {
    settings,
    markets: markets.map(delay === undefined ? openAtSlot : missIfClosed),
    timing: afterDelay(0),
  };
}

/** A file may be sorted by outcome, so its own order must decide nothing. */
function inOrderOfTime(a: ScenarioMarket, b: ScenarioMarket): number {
  return a.asOf - b.asOf || a.closesAt - b.closesAt || a.question.localeCompare(b.question, "en");
}
