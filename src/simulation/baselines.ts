import type { Address } from "viem";
import type { Brain } from "../engine/brain.js";
import { ruleBrain } from "../engine/brains/ruleBrain.js";
import type { FunctionCall } from "../engine/parseCall.js";
import type { Result } from "../engine/registry.js";
import { RefusalError, TardigradeError } from "../errors.js";
import type { MeteredForecaster } from "../forecasting/meteredForecaster.js";
import { isDrawnDown } from "../ledger/drawdown.js";
import { chargeThinking } from "../ledger/thinkingCosts.js";
import { createMeter } from "../llm/meter.js";
import type { Runtime } from "../runtime.js";
import { getMarket, type Market } from "../store/catalogue.js";
import type { Store } from "../store/store.js";
import { toQuestion } from "../trading/askForecaster.js";
import { MODEL_GROUP, openPanel } from "../trading/panel.js";
import { formatXdai, min } from "../utils/amounts.js";
import { OPERATOR } from "../wallet/payment.js";
import type { ScenarioMarket } from "./scenarios/scenario.js";

export const STRATEGIES = ["agent", "hold", "always-no", "raw-kelly"] as const;
export type Strategy = (typeof STRATEGIES)[number];

type Moves = AsyncGenerator<FunctionCall, void, Result>;

/** `always-no` stakes this part of its first balance on each market. */
const FLAT_STAKE_DIVISOR = 50n;

/** Gives each market's recorded forecast, at `cost` wei each. */
export function replayForecaster(
  store: Store,
  { rows, cost }: { rows: ReadonlyMap<Address, Pick<ScenarioMarket, "forecast">>; cost: bigint },
): MeteredForecaster {
  const name = "recorded";
  return {
    name,
    group: MODEL_GROUP,
    isFree: false,
    estimateCost: async () => cost,
    covers: ({ address }) => rows.get(address)?.forecast !== undefined,
    async predict({ market }) {
      const probability = rows.get(market)?.forecast;
      if (probability === undefined) throw new TardigradeError("No forecast was recorded for it.");
      await chargeThinking(store, { source: name, cost });
      return { probability, cost, evidence: [] };
    },
  };
}

type BaselineOptions = {
  strategy: Strategy | "guest";
  recorded: MeteredForecaster | undefined;
  balance: bigint;
  getTime(): number;
};

/** A yardstick: it looks at each market once, and holds what it buys until the answer. `agent` has its own brain. */
export function baselineBrain(
  runtime: Runtime,
  { strategy, recorded, balance, getTime }: BaselineOptions,
): Brain | undefined {
  if (strategy === "agent") return undefined;
  const seen = new Set<Address>();

  async function* alwaysNo({ address: market }: Market): Moves {
    const amount = formatXdai(min(balance / FLAT_STAKE_DIVISOR, runtime.settings.MAX_BET_XDAI));
    yield { name: "BuyNo", args: { market, amount } };
  }

  // It asks the forecaster itself, since `PredictProbabilityForQuestion` would learn to decline.
  async function* rawKelly(market: Market, signal: AbortSignal): Moves {
    const meter = createMeter(runtime, { caller: OPERATOR });
    const now = getTime();
    const { members, getHindsight } = await openPanel(runtime, { extensions: { recorded }, now });
    const forecaster = members.find(({ group }) => group === MODEL_GROUP);
    // The model is never shown the price, so any will do.
    const question = toQuestion({ ...market, now, pool: { yes: 1n, no: 1n, fee: 0n } });
    const prediction = await forecaster
      ?.predict(question, { signal, meter, getHindsight })
      .catch((error) => (error instanceof RefusalError ? undefined : Promise.reject(error)));
    if (!prediction) return;
    const args = { market: market.address, probability: prediction.probability };
    const { ok, data } = yield { name: "GetKellyBet", args };
    if (!ok) return;
    const { outcome, kelly: amount } = data as { outcome: "yes" | "no"; kelly: string };
    const name = outcome === "yes" ? "BuyYes" : "BuyNo";
    if (Number(amount) > 0) yield { name, args: { market: market.address, amount } };
  }

  const name = strategy === "guest" ? "hold" : strategy;
  return ruleBrain(name, async function* ({ signal }) {
    if (name === "hold" || (await isDrawnDown(runtime.store))) return;
    const { ok, data } = yield { name: "GetMarkets", args: { limit: 1000 } };
    // A market takes two steps, and one that is begun must not be cut short by the budget.
    let left = Math.max(1, Math.floor((runtime.settings.MAX_STEPS - 2) / 2));
    const listed = ok ? (data as { market: Address }[]) : [];
    for (const { market: address } of listed.filter(({ market }) => !seen.has(market))) {
      const market = await getMarket(runtime.store, address);
      if (strategy === "raw-kelly" && recorded?.covers?.(market, getTime()) === false) continue;
      if (left-- === 0) break;
      seen.add(address);
      yield* strategy === "always-no" ? alwaysNo(market) : rawKelly(market, signal);
    }
  });
}
