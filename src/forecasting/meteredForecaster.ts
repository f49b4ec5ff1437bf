import { UsageError } from "../errors.js";
import type { UsageMeter } from "../llm/meter.js";
import type { Market } from "../store/catalogue.js";
import {
  type Forecaster,
  type ForecasterContext,
  type Hindsight,
  type Prediction,
  type Question,
  toPrediction,
} from "./forecaster.js";
import type { ForecastRecord, NotedPrediction } from "./forecasts.js";

/** A forecaster as the agent keeps it, wherever it came from. */
export type MeteredForecaster = {
  name: string;
  /** The name by which `FORECASTERS` lets it earn stakes. */
  group: string;
  /** A free one is asked at every waking, and its bets are sized together, as a pattern's. */
  isFree: boolean;
  /** What one forecast is likely to cost, in wei. */
  estimateCost(meter: UsageMeter): Promise<bigint>;
  /** Whether it can speak to a market at that chain time. Default: it can. */
  covers?(market: Market, now: number): boolean;
  /** It puts what it costs on the `meter`. */
  predict(question: Question, options: PredictOptions): Promise<NotedPrediction | undefined>;
  /** Default: its stored forecasts. */
  getRecord?(): Promise<ForecastRecord>;
};

type PredictOptions = {
  signal: AbortSignal;
  meter: UsageMeter;
  getHindsight(): Promise<Hindsight>;
};

export function toMeteredForecaster(
  forecaster: Forecaster,
  state: ForecasterContext["state"],
): MeteredForecaster {
  const { name, cost = 0n } = forecaster;
  return {
    name,
    group: name,
    isFree: cost === 0n,
    estimateCost: async () => cost,
    async predict(question, { meter, getHindsight, signal }) {
      if (cost > 0n) await meter.allow(cost);
      const context = { ...(await getHindsight()), signal, state, settings: {} };
      let prediction: Prediction | undefined;
      try {
        prediction = toPrediction(await forecaster.predict(question, context));
        if (prediction?.cost && cost === 0n)
          throw new UsageError("It reports a cost, so give it a `cost` too: the caps go by that.");
        return prediction && { ...prediction, cost: prediction.cost ?? cost };
      } finally {
        // One that fails may still have been billed.
        const spent = prediction?.cost ?? cost;
        if (spent > 0n) await meter.charge({ cost: spent }, name);
      }
    },
  };
}
