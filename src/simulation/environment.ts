import type { Connection } from "../agent/connectMcp.js";
import { withReading } from "../agent/session/session.js";
import type { MarketView } from "../context.js";
import { parseCall } from "../engine/parseCall.js";
import { UsageError } from "../errors.js";
import { searchMarkets } from "../markets/search.js";
import { toView } from "../markets/vet.js";
import type { Status } from "../operator/status.js";
import { parseSettings, type Settings } from "../settings/load.js";
import { type Budget, openBudget } from "./budget.js";
import { beginLifetime, type Lifetime, type LifetimeOptions } from "./lifetime.js";
import { chooseScenario, type Source } from "./scenarios/chooseScenario.js";

export type EnvironmentOptions = Source &
  Pick<LifetimeOptions, "functions" | "forecasters" | "balance" | "forecastCost"> & {
    /** The limits and the schedule. Default: the defaults, with no look at `.env`. */
    settings?: Settings | undefined;
    /**
     * An `operator` (the default) is held to the hard limits alone. A `brain` must also earn its
     * stakes with its own record, or take them out of `EXPLORE_SHARE`.
     */
    playAs?: "operator" | "brain" | undefined;
  };

type Observation = {
  status: Status;
  /** Those that can be bought now. */
  markets: MarketView[];
};

/** A simulated world that your own code plays, within the hard limits. */
export type Environment = {
  /** Begins a lifetime. Default seed: 1. */
  reset(options?: { seed?: number | undefined }): Promise<Observation>;
  observe(): Promise<Observation>;
  /**
   * Calls one Function, such as `BuyYes("m1a2b3c", "0.5")`. `Stop()` sleeps until the next waking.
   * `reward` is the change in net worth, in wei.
   */
  step(call: string): Promise<{
    ok: boolean;
    output: string;
    data: unknown;
    observation: Observation;
    reward: bigint;
    done: boolean;
  }>;
  close(): Promise<void>;
};

const OPTIONS: Record<keyof EnvironmentOptions, true> = {
  functions: true,
  forecasters: true,
  settings: true,
  playAs: true,
  balance: true,
  forecastCost: true,
  dataset: true,
  columns: true,
  dates: true,
  fork: true,
  forecaster: true,
  markets: true,
  rivals: true,
};

export async function createEnvironment(options: EnvironmentOptions): Promise<Environment> {
  const { settings = parseSettings({}), playAs = "operator" } = options;
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(OPTIONS, name));
  if (unknown)
    throw new UsageError(
      `createEnvironment has no option "${unknown}". It takes ${Object.keys(OPTIONS).join(", ")}.`,
    );
  if (playAs !== "operator" && playAs !== "brain")
    throw new UsageError('playAs is "operator" or "brain".');
  let player: Connection | undefined;
  const scenarioOf = await chooseScenario(settings, options);
  const budget: Budget = await openBudget(settings.MAX_DAILY_THINKING_XDAI);
  let lifetime: Lifetime | undefined;
  let netWorth = 0n;

  function current(): Lifetime {
    if (lifetime) return lifetime;
    throw new UsageError("No lifetime is under way. Call reset() first.");
  }

  async function observe(): Promise<Observation> {
    const { agent, runtime, network } = current();
    const markets = await withReading({ ...runtime, network }, searchMarkets);
    return {
      status: await agent.status(),
      markets: markets.map((it) => toView(it, runtime.settings)),
    };
  }

  async function end(): Promise<void> {
    const ending = lifetime;
    lifetime = undefined;
    await player?.close();
    player = undefined;
    await ending?.close();
  }

  return {
    observe,
    async reset({ seed = 1 } = {}) {
      await end();
      lifetime = await beginLifetime({
        ...options,
        settings,
        seed,
        budget,
        scenario: scenarioOf(seed),
        strategy: "guest",
        earnsStakes: playAs === "brain",
      });
      if (playAs === "brain") player = await lifetime.agent.connect({ allowSpend: true });
      netWorth = (await lifetime.next()).status.netWorth;
      return observe();
    },
    async step(call) {
      const { agent, next, isOver } = current();
      if (isOver()) throw new UsageError("This lifetime is over. Call reset() for another.");
      const { ok, output, data, stop } = await (player?.call(parseCall(call)) ?? agent.call(call));
      if (stop) await next();
      const observation = await observe();
      const reward = observation.status.netWorth - netWorth;
      netWorth += reward;
      return { ok, output, data, observation, reward, done: isOver() };
    },
    close: () => end().finally(budget.billing.close),
  };
}
