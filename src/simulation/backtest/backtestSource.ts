import { BASE_RATE, predictByBaseRate } from "../../forecasting/baseRate.js";
import type { Forecaster } from "../../forecasting/forecaster.js";
import type { Settings } from "../../settings/load.js";
import { checkGroups, getPlayGroups } from "../../trading/panel.js";
import { SAVINGS_YIELD } from "../../trading/paperBroker.js";
import { ONE } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { describeRivals } from "../scenarios/rivals.js";
import { type Backtest, type BacktestOptions, backtest, type Performance } from "./backtest.js";
import { findLookAhead } from "./lookAhead.js";
import { type Conditions, readSource, type SourceOptions } from "./readSource.js";
import type { Replayable } from "./record.js";

/** `balance` is in wei. */
export type BacktestSource = Omit<SourceOptions, "signal" | "onProgress"> &
  Conditions & { balance?: bigint | undefined };

export type DescribedBacktest = Backtest &
  Conditions & {
    /** What was replayed, and what that assumes. */
    about: string;
    /** What must hold for the result to be true. Each completes "if …". */
    premises: string[];
    /** Those of the total whose forecasts changed with the future. */
    lookAhead: string[];
    /** The total again, at other delays and with other rivals. Empty if it placed no bet. */
    otherwise: (Conditions & Pick<Performance, "bets" | "endNetWorth">)[];
  };

type BacktestSourceOptions = BacktestSource &
  SourceOptions &
  Pick<BacktestOptions, "canBuy" | "signal"> & {
    /** Loads one's own anew, so that no replay remembers another. Default: there are none. */
    loadForecasters?(): Promise<readonly Forecaster[]>;
    /** The active rules. Default: none. */
    rules?: readonly Replayable[];
  };

const RIVALS = [0, 0.25, 0.5, 0.75];
const BUILT_IN = { name: BASE_RATE, predict: predictByBaseRate };

/** Replays a dataset, or else the chain's last days, through `base-rate` and one's own free forecasters. */
export async function backtestSource(
  settings: Settings,
  options: BacktestSourceOptions,
): Promise<DescribedBacktest> {
  const { delay, rivals, signal, canBuy, rules = [], balance = 10n * ONE } = options;
  const { loadForecasters = async () => [] } = options;
  const own = await loadForecasters();
  checkGroups(settings, own);
  const free = [BUILT_IN, ...own.filter(({ cost }) => !cost)];
  const groups = getPlayGroups(settings, own);
  const panel = free.map(({ name }) => name).filter((name) => groups.includes(name));
  const source = await readSource(settings, options);
  const shared = { panel, balance, canBuy, signal };
  const replay = { ...shared, ...source.meet({ delay, rivals }) };
  const result = await backtest({ ...replay, forecasters: [...free, ...rules] });

  // One that only ever failed would take its time again, for nothing.
  const working = result.forecasters.filter(({ said, failures }) => said.size > 0 || !failures);
  const reload = async () =>
    (await loadForecasters()).filter(({ name }) => working.some((it) => it.name === name));
  const forecasters = await reload();
  const failed =
    forecasters.length > 0 ? await findLookAhead(result, { ...replay, forecasters }) : [];

  const otherwise: DescribedBacktest["otherwise"] = [];
  for (const conditions of result.bets > 0 ? vary({ delay, rivals }, source.delays) : []) {
    const { bets, endNetWorth } =
      conditions.delay === delay && conditions.rivals === rivals
        ? result
        : await backtest({
            ...shared,
            ...source.meet(conditions),
            forecasters: [BUILT_IN, ...(await reload())].filter(({ name }) => panel.includes(name)),
          });
    otherwise.push({ ...conditions, bets, endNetWorth });
  }

  const findUncanny = () =>
    result.forecasters.flatMap((it) => (it.isUncanny && it.name !== BASE_RATE ? it.name : []));
  const suspects = findUncanny().filter((name) => panel.includes(name));
  for (const meet of source.tools) {
    const tool = await backtest({ ...shared, ...meet({ delay, rivals }), panel: [] });
    result.forecasters.push(...tool.forecasters);
  }

  const notes = [
    ...failed.map(
      (name) =>
        `The forecaster ${name} failed the look-ahead check: its forecasts changed when only later outcomes did. It is random, or remembers an earlier replay, so its figures prove nothing.`,
    ),
    ...findUncanny().map(
      (name) => `The forecaster ${name} is almost never wrong, so it may have seen the answers.`,
    ),
    ...result.forecasters.map(
      ({ name, failures, failure }) =>
        failure &&
        `The forecaster ${name} failed on ${count(failures, "market")}, first on ${failure}`,
    ),
    source.about,
    rivals ? describeRivals(rivals) : undefined,
    panel.length === 0 &&
      "FORECASTERS lets no free forecaster earn stakes, so the agent would place no bet.",
    rules.length > 0 &&
      "Each rule is replayed alone, and is no part of the total: its writer had seen these markets, so its result is hindsight.",
    source.tools.length > 0 &&
      "Each recorded forecaster is replayed alone, on its own markets and before what its forecasts cost, and is no part of the total. Of many, one may lead by luck.",
    `Fees, price impact and gas are counted, and savings earn ${100 * SAVINGS_YIELD}% a year. The past promises no profit.`,
  ];
  return {
    ...result,
    delay,
    rivals,
    otherwise,
    about: notes.filter(Boolean).join(" "),
    premises: [
      ...(source.premise ? [source.premise] : []),
      ...suspects.map((name) => `${name} has not seen the answers`),
    ],
    lookAhead: failed.filter((name) => panel.includes(name)),
  };
}

/** Each other delay with these rivals, and then each share of rivals at this delay. */
function vary({ delay, rivals }: Conditions, delays: readonly number[]): Conditions[] {
  return [
    ...delays.filter((other) => other !== delay).map((other) => ({ delay: other, rivals })),
    ...RIVALS.map((other) => ({ delay, rivals: other || undefined })),
  ];
}
