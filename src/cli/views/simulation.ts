import { nameWinner, summarise } from "../../simulation/report/summarise.js";
import type { LifetimeResult } from "../../simulation/runLifetime.js";
import type { Progress, Simulation } from "../../simulation/simulate.js";
import { showXdai } from "../../utils/amounts.js";
import type { Screen } from "../output.js";
import { sections, table } from "./layout.js";

const BAR_WIDTH = 24;
const REPLACE_LAST_LINE = "\u001b[1A\u001b[2K";

/** A bar that redraws itself on a terminal, and takes a line for each tenth anywhere else. */
export function createProgressView(): (progress: Progress, screen: Screen) => string | undefined {
  let shown: number | undefined;
  return ({ share, strategy, seed }, { paint }) => {
    // Only a screen that takes escape codes is painted on.
    const canRedraw = paint("bold", ".") !== ".";
    const percent = Math.floor(100 * share);
    const step = canRedraw ? percent : Math.floor(percent / 10);
    if (step === shown) return undefined;
    const erase = canRedraw && shown !== undefined ? REPLACE_LAST_LINE : "";
    shown = step;
    const filled = Math.floor(BAR_WIDTH * share);
    const bar = paint("green", "█".repeat(filled)) + paint("dim", "░".repeat(BAR_WIDTH - filled));
    return `${erase}${bar} ${`${percent}`.padStart(3)}%  ${strategy}, seed ${seed}`;
  };
}

type Simulated = Pick<Simulation, "model"> & {
  results: LifetimeResult[];
  report: string;
  kept: string | undefined;
};

export function viewSimulation(simulated: Simulated, { paint }: Screen): string {
  const { results, model, report, kept } = simulated;
  const seeds = new Set(results.map(({ seed }) => seed)).size;
  const rows = summarise(results);
  const width = Math.max(...rows.flatMap((row) => row.slice(1).map((cell) => cell.length)));
  const lines = rows.map(([name = "", ...cells]) => {
    const row = [name, ...cells.map((cell) => cell.padStart(width))];
    return name === "" || name === "At the end" ? row.map((cell) => paint("bold", cell)) : row;
  });
  return sections(
    `\nIn xDAI${seeds > 1 ? `, as medians of ${seeds} seeds` : ""}:`,
    table(lines),
    nameWinner(results),
    model &&
      `${model.name} really cost ${showXdai(model.cost)} USD, of at most ${showXdai(model.maxCost)}.`,
    `Report: ${report}`,
    kept &&
      `What the agent wrote is in ${kept}. \`tardigrade restore FILE --new-wallet\` starts an agent with it, at no trust.`,
  );
}
