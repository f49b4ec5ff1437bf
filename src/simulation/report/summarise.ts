import { ONE, ratio, showXdai, sum } from "../../utils/amounts.js";
import { groupBy } from "../../utils/groupBy.js";
import type { LifetimeResult } from "../runLifetime.js";

/** `undefined` for no values. */
export function median(values: readonly number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}

type Standing = Pick<LifetimeResult, "strategy" | "seed" | "startNetWorth" | "endNetWorth">;

/** Which strategy ended with the most, and by how much. Over several seeds, by their medians. */
export function nameWinner(results: readonly Standing[]): string {
  const [best, next] = [...groupBy(results, ({ strategy }) => strategy)]
    .map(([name, lives]) => {
      const [start = 0, end = 0] = (["startNetWorth", "endNetWorth"] as const).map((key) =>
        median(lives.map((it) => ratio(it[key], ONE))),
      );
      return { name, lives, start, end };
    })
    .sort((a, b) => b.end - a.end);
  if (!best) return "Nothing was simulated.";
  const end = `${best.end.toFixed(3)} xDAI`;
  if (!next) return `${best.name} turned ${best.start.toFixed(3)} into ${end}.`;
  const margin = (best.end - next.end).toFixed(3);
  if (Number(margin) === 0) return `${best.name} and ${next.name} end level, at ${end}.`;
  const leads = best.lives.filter((ours) =>
    next.lives.some(
      ({ seed, endNetWorth }) => seed === ours.seed && endNetWorth < ours.endNetWorth,
    ),
  );
  const seeds = best.lives.length;
  const often = seeds > 1 ? ` It beat ${next.name} in ${leads.length} of ${seeds} seeds.` : "";
  return `${best.name} wins with ${end}, ${margin} ahead of ${next.name}.${often}`;
}

/** Strategies side by side, a header row first. Over several seeds, figures are medians. */
export function summarise(results: readonly LifetimeResult[]): string[][] {
  const byStrategy = groupBy(results, ({ strategy }) => strategy);
  const [strategies, groups] = [[...byStrategy.keys()], [...byStrategy.values()]];
  type Cell = (lives: LifetimeResult[]) => string;
  const figure =
    (read: (it: LifetimeResult) => number | undefined, decimals: number): Cell =>
    (lives) =>
      median(lives.flatMap((it) => read(it) ?? []))
        ?.toFixed(decimals)
        .replace(/^-(?=[0.]+$)/, "") ?? "–";
  const money = (read: (it: LifetimeResult) => bigint) => figure((it) => ratio(read(it), ONE), 3);
  const tally =
    (holds: (it: LifetimeResult) => boolean): Cell =>
    (lives) => {
      if (lives.length > 1) return `${lives.filter(holds).length} of ${lives.length}`;
      return lives.some(holds) ? "yes" : "no";
    };
  const range: Cell = (lives) => {
    const ends = lives.map(({ endNetWorth }) => ratio(endNetWorth, ONE));
    return `${Math.min(...ends).toFixed(2)} to ${Math.max(...ends).toFixed(2)}`;
  };

  const names = [...new Set(results.flatMap((it) => it.forecasters.map(({ name }) => name)))];
  const rows: Record<string, Cell | false> = {
    "Net worth at the start": money((it) => it.startNetWorth),
    "Half-way": money((it) => it.halfwayNetWorth),
    "At the end": money((it) => it.endNetWorth),
    "Worst and best seed": results.length > strategies.length && range,
    Trading: money((it) => it.books.trading),
    Income: results.some((it) => it.books.income !== 0n) && money((it) => it.books.income),
    "Savings yield": money((it) => it.books.savings),
    Gas: money((it) => -it.books.gas),
    Thinking: money((it) => -it.books.thinking),
    Unexplained: (lives) => showXdai(sum(lives.map((it) => it.unexplained))),
    "Lowest xDAI": money((it) => it.minXdai),
    Survived: tally((it) => it.survived),
    "Stopped by drawdown": tally((it) => it.stopped),
    "Had failed wakings":
      results.some((it) => it.failedWakings > 0) && tally((it) => it.failedWakings > 0),
    Bets: figure((it) => it.bets, 0),
    "Brier, forecasts": figure((it) => it.brier, 3),
    "Brier, market": figure((it) => it.marketBrier, 3),
    ...Object.fromEntries(
      names.map((name) => [
        `Trust in ${name}`,
        figure((it) => it.forecasters.find((its) => its.name === name)?.trust, 2),
      ]),
    ),
  };
  return [
    ["", ...strategies],
    ...Object.entries(rows).flatMap(([name, cell]) => (cell ? [[name, ...groups.map(cell)]] : [])),
  ];
}
