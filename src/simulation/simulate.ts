import { UsageError } from "../errors.js";
import { getTotalThinkingCost } from "../ledger/thinkingCosts.js";
import { hasModel } from "../llm/models.js";
import { checkGroups } from "../trading/panel.js";
import { showXdai } from "../utils/amounts.js";
import { STRATEGIES, type Strategy } from "./baselines.js";
import { openBudget } from "./budget.js";
import type { LifetimeOptions } from "./lifetime.js";
import { type LifetimeTrace, type RunLifetimeOptions, runLifetime } from "./runLifetime.js";
import { chooseScenario, type Source } from "./scenarios/chooseScenario.js";

export type Progress = {
  strategy: Strategy;
  seed: number;
  /** Of the whole run, from 0 to 1. */
  share: number;
};

type SimulateOptions = Source &
  Pick<LifetimeOptions, "settings" | "functions" | "forecasters" | "balance" | "forecastCost"> &
  Pick<RunLifetimeOptions, "keep"> & {
    /** Default: `agent` alone. */
    strategies?: readonly string[] | undefined;
    /** The first seed. Default 1. */
    seed?: number | undefined;
    /** How many seeds, counting up. Default 1. */
    seeds?: number | undefined;
    /** What a model may really cost in all, in wei. Default: `MAX_DAILY_THINKING_XDAI`. */
    maxCost?: bigint | undefined;
    signal?: AbortSignal | undefined;
    /** Told, before anything runs, what the run is and what it may cost. */
    onNotice?: ((text: string) => void) | undefined;
    onProgress?: ((progress: Progress) => void) | undefined;
  };

export type Simulation = {
  about: string;
  /** What a model really cost, and the cap on that, in wei. `undefined` if none is used. */
  model: { name: string; cost: bigint; maxCost: bigint } | undefined;
  lives: LifetimeTrace[];
};

/** Lives one lifetime for each strategy and seed. */
export async function simulate(options: SimulateOptions): Promise<Simulation> {
  const { settings, seed: first = 1, seeds = 1, onNotice } = options;
  const { maxCost = settings.MAX_DAILY_THINKING_XDAI } = options;
  const strategies = [...new Set(options.strategies ?? ["agent"])].map(toStrategy);
  if (options.keep && (seeds > 1 || !strategies.includes("agent")))
    throw new UsageError("--keep saves one agent. Use one seed, and have agent in --strategy.");
  checkGroups(settings, options.forecasters ?? []);
  const scenarioOf = await chooseScenario(settings, options);
  const { about, rows } = scenarioOf(first);
  const hasForecasts = rows.some(({ forecast }) => forecast !== undefined);
  const usesModel =
    hasModel(settings) &&
    (strategies.includes("agent") || (strategies.includes("raw-kelly") && !hasForecasts));

  onNotice?.(about);
  if (usesModel) {
    onNotice?.(
      `${settings.MODEL} is really called. This run spends at most ${showXdai(maxCost)} USD on it (--max-cost), and goes on by reflex after that.`,
    );
  } else if (!hasForecasts) {
    onNotice?.(
      "With no recorded forecast and no model, agent has only its free forecasters, and raw-kelly nothing to bet on.",
    );
  }

  const total = seeds * strategies.length;
  const budget = await openBudget(maxCost);
  try {
    const lives: LifetimeTrace[] = [];
    for (let seed = first; seed < first + seeds; seed++) {
      for (const strategy of strategies) {
        const onProgress = (part: number) =>
          options.onProgress?.({ strategy, seed, share: (lives.length + part) / total });
        const scenario = scenarioOf(seed);
        lives.push(await runLifetime({ ...options, strategy, seed, budget, scenario, onProgress }));
      }
    }
    const cost = await getTotalThinkingCost(budget.billing);
    return { about, lives, model: usesModel ? { name: settings.MODEL, cost, maxCost } : undefined };
  } finally {
    await budget.billing.close();
  }
}

function toStrategy(name: string): Strategy {
  const strategy = STRATEGIES.find((it) => it === name);
  if (strategy) return strategy;
  throw new UsageError(`"${name}" is no strategy. Choose from: ${STRATEGIES.join(", ")}.`);
}
