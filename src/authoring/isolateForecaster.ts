import { createIsolate, interruptAfter } from "../engine/isolate.js";
import { TransientError } from "../errors.js";
import type { Forecaster } from "../forecasting/forecaster.js";
import type { Settings } from "../settings/load.js";
import { startDeadline, untilAborted } from "../utils/deadline.js";
import { once } from "../utils/once.js";
import { readDeclared } from "./equip.js";

/** For one forecast. A free one holds up every bet behind it. */
const SECONDS = { free: 5, paid: 120 };
/** A free one that runs out of time this often within `LATELY_MS` is not waited for again in it. */
const MAX_TIMEOUTS = 3;
const LATELY_MS = 600_000;

/** The same forecaster with its settings, which cannot hang its caller, end the process or change what others see. */
export function isolateForecaster(
  forecaster: Forecaster,
  { settings, notice }: { settings: Settings; notice(text: string): void },
): Forecaster {
  const { name, cost } = forecaster;
  const declared = readDeclared(settings, forecaster);
  if (declared?.problems.length) {
    const problems = declared.problems.join(" ");
    notice(`The forecaster ${name} has no view until its settings are fixed in .env. ${problems}`);
    return { name, predict: () => undefined };
  }
  const parts = declared && { settings: declared.values };
  const isolate = createIsolate(`The forecaster ${name}`, notice);
  const seconds = SECONDS[cost ? "paid" : "free"];
  let timeouts: number[] = [];

  const predict: Forecaster["predict"] = async (question, context) => {
    const startedAt = performance.now();
    timeouts = timeouts.filter((at) => at > startedAt - LATELY_MS);
    if (!cost && timeouts.length >= MAX_TIMEOUTS)
      throw new TransientError(`It keeps taking over ${seconds} s, so it was not asked.`);
    const lists = Object.entries(context).flatMap(([name, list]) =>
      Array.isArray(list) ? [[name, toReadOnlyList(list)]] : [],
    );
    const { signal, release } = startDeadline(seconds, context.signal);
    try {
      const own = { ...context, ...Object.fromEntries(lists), ...parts, signal };
      const ask = () => forecaster.predict(structuredClone(question), own);
      return await untilAborted(Promise.resolve(interruptAfter(seconds, ask)), signal);
    } catch (error) {
      context.signal.throwIfAborted();
      if (!signal.aborted && performance.now() - startedAt < seconds * 1000) throw error;
      timeouts.push(startedAt);
      throw new TransientError(`It did not answer in ${seconds} s.`);
    } finally {
      release();
    }
  };
  return { name, cost, predict: (...args) => isolate(() => predict(...args)) };
}

/** A frozen `Date` can still be set, so each reading of one gives a copy. */
const toReadOnly = once((market: object) => {
  const view = { ...market };
  for (const [field, value] of Object.entries(market))
    if (value instanceof Date) Object.defineProperty(view, field, { get: () => new Date(value) });
  return Object.freeze(view);
});

const toReadOnlyList = once((markets: readonly object[]) => Object.freeze(markets.map(toReadOnly)));
