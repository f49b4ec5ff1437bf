import type { Brain } from "../engine/brain.js";
import type { FunctionClass } from "../engine/function.js";
import type { Forecaster } from "../forecasting/forecaster.js";
import type { MeteredForecaster } from "../forecasting/meteredForecaster.js";
import type { Search } from "../research/search.js";

/** What an agent thinks with, where the settings alone do not say. */
export type Extensions = Readonly<{
  /** Loads them at first use, so that someone's own code cannot get in the way of a pause. */
  getFunctions(): Promise<readonly FunctionClass[]>;
  /** Takes the place of the brain that the settings would choose. */
  brain?: Brain | undefined;
  /** The operator's own, loaded as the Functions are. */
  getForecasters?(): Promise<readonly Forecaster[]>;
  /** Forecasts that were made beforehand, in the place of the model's. */
  recorded?: MeteredForecaster | undefined;
  /** Whether it acts on a market as soon as that appears, and not at the next slot. Default false. */
  isWatching?: boolean | undefined;
  /** What a fictional world reports of itself. */
  news?: Search | undefined;
  /** Whether the reflex brain shows a bet, which it may do only with play money. Default false. */
  demonstrates?: boolean | undefined;
}>;
