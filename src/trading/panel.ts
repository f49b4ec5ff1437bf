import { openState } from "../authoring/equip.js";
import type { Extensions } from "../authoring/extensions.js";
import { UsageError } from "../errors.js";
import { BASE_RATE, predictByBaseRate } from "../forecasting/baseRate.js";
import type { Forecaster, Hindsight, ResolvedMarket } from "../forecasting/forecaster.js";
import { type ForecastRecord, getRecord, listPending, OWN } from "../forecasting/forecasts.js";
import { type MeteredForecaster, toMeteredForecaster } from "../forecasting/meteredForecaster.js";
import { modelForecaster } from "../forecasting/modelForecaster.js";
import { type Past, readPast } from "../forecasting/readPast.js";
import { isAwaited } from "../forecasting/replay.js";
import { RULES_GROUP } from "../forecasting/rules/rules.js";
import { getTiming } from "../forecasting/timing.js";
import { learnTrust } from "../forecasting/trust.js";
import type { UsageMeter } from "../llm/meter.js";
import { hasModel, meteredModel, meteredSearch } from "../llm/models.js";
import { watchForecast, watchSearch } from "../llm/outages.js";
import { getNotes } from "../memory/forecastNotes.js";
import { findSearch } from "../research/search.js";
import type { Runtime } from "../runtime.js";
import type { Settings } from "../settings/load.js";
import { HOUR, MINUTE } from "../utils/time.js";
import type { Caller } from "../wallet/payment.js";
import { type PanelTrust, withOpenEdge } from "./belief.js";
import { getRuleForecasters } from "./ruleForecasters.js";

/** Everyone who forecasts for an agent, as of one chain time. */
export type Panel = {
  members: readonly MeteredForecaster[];
  /** The members that may earn stakes, and the caller's own record if that may. */
  getStakers(caller: Caller): string[];
  getRecord(name: string): Promise<ForecastRecord>;
  getTrust(name: string): Promise<PanelTrust>;
  getHindsight(): Promise<Hindsight>;
  getHistory(): Promise<readonly ResolvedMarket[]>;
};

/** The group of `MODEL`'s forecaster, of recorded forecasts, and of a brain's own probabilities. */
export const MODEL_GROUP = "model";
const BUILT_IN = [BASE_RATE, RULES_GROUP, MODEL_GROUP];

/** With real money it takes the operator's word, so that an upgrade starts no betting. */
export function getGroups({
  FORECASTERS,
  NETWORK,
}: Pick<Settings, "FORECASTERS" | "NETWORK">): readonly string[] {
  return FORECASTERS ?? (NETWORK === "gnosis" ? [MODEL_GROUP] : BUILT_IN);
}

/** Where nothing is at stake, one's own take part unless `FORECASTERS` leaves them out. */
export function getPlayGroups({ FORECASTERS }: Settings, own: readonly Forecaster[]): string[] {
  return FORECASTERS ?? [...BUILT_IN, ...own.map(({ name }) => name)];
}

/** Throws `UsageError` for a name in `FORECASTERS` that nobody has, or one of our own that is taken. */
export function checkGroups(settings: Settings, own: readonly Forecaster[]): void {
  const names = [...BUILT_IN];
  for (const { name } of own) {
    if ([...names, "recorded", settings.MODEL].includes(name))
      throw new UsageError(`There is a forecaster named ${name} already. Give yours another name.`);
    names.push(name);
  }
  const unknown = getGroups(settings).find((group) => !names.includes(group));
  if (unknown)
    throw new UsageError(
      `FORECASTERS names "${unknown}", which is no forecaster. Choose from: ${names.join(", ")}.`,
    );
}

export async function openPanel(
  runtime: Pick<Runtime, "settings" | "store" | "scrub">,
  { extensions, now }: { extensions: PanelSources; now: number },
): Promise<Panel> {
  const { settings, store } = runtime;
  const groups = getGroups(settings);
  const { isWatching } = extensions;
  const timing = await getTiming(store, { schedule: settings.SCHEDULE, isWatching });
  let past: Promise<Past> | undefined;
  const getPast = () => (past ??= readPast(store, { timing, now }));
  const getHindsight = async () => (await getPast()).knownAt(now);
  const model =
    extensions.recorded ?? (hasModel(settings) ? meterModel(runtime, extensions) : undefined);
  const equip = (it: Forecaster) =>
    toMeteredForecaster(it, openState(runtime, `forecaster:${it.name}`));
  const grace = isWatching ? 2 * MINUTE : HOUR;
  // Its trust comes from a replay, which says nothing of a market that others have had longer to trade.
  const baseRate: MeteredForecaster = {
    ...equip({ name: BASE_RATE, predict: predictByBaseRate }),
    covers: ({ createdAt }, now) => createdAt !== null && now <= timing(createdAt) + grace,
    async getRecord() {
      const { scored, pending } = await (await getPast()).replayBaseRate();
      const open = [...pending, ...(await listPending(store, BASE_RATE))];
      return { scored, pending: [...new Map(open.map((it) => [it.market, it])).values()] };
    },
  };
  const members = [
    ...(model ? [model] : []),
    baseRate,
    ...(await getRuleForecasters(runtime, { now })),
    ...((await extensions.getForecasters?.()) ?? []).map(equip),
  ];
  const readRecord = (name: string) =>
    members.find((it) => it.name === name)?.getRecord?.() ?? getRecord(store, name);
  const credits = new Map<string, PanelTrust>();

  return {
    members,
    getStakers: (caller) => [
      ...members.filter(({ group }) => groups.includes(group)).map(({ name }) => name),
      ...(groups.includes(MODEL_GROUP) ? [ownRecord(caller)] : []),
    ],
    getRecord: readRecord,
    async getTrust(name) {
      let credit = credits.get(name);
      if (credit) return credit;
      const { scored, pending, tried } = await readRecord(name);
      const awaited = pending.filter((it) => isAwaited(it, now));
      credit = withOpenEdge(learnTrust(scored, { tried }), awaited);
      credits.set(name, credit);
      return credit;
    },
    getHindsight,
    getHistory: async () => (await getHindsight()).history,
  };
}

export type PanelSources = Pick<Extensions, "recorded" | "news" | "getForecasters" | "isWatching">;

export async function hasPaidForecaster(
  settings: Settings,
  extensions: PanelSources,
): Promise<boolean> {
  if (extensions.recorded || hasModel(settings)) return true;
  return ((await extensions.getForecasters?.()) ?? []).some(({ cost }) => cost);
}

export function ownRecord(caller: Caller): string {
  return `${caller.role === "brain" ? caller.name : caller.role}${OWN}`;
}

/** It is `MODEL` in every tier, because trust is earned by one model and does not carry over. */
function meterModel(
  { settings, store, scrub }: Pick<Runtime, "settings" | "store" | "scrub">,
  { news }: PanelSources,
): MeteredForecaster {
  const model = settings.MODEL;
  const web = findSearch(settings);
  // The web knows nothing of a fictional world, so its own news comes first.
  const search = news ?? (web && watchSearch(web, { store, scrub }));
  const create = (meter: UsageMeter) =>
    modelForecaster({
      model: meteredModel(settings, meter),
      search: search && meteredSearch(search, { meter, scrub }),
      getNotes: () => getNotes(store),
      samples: settings.FORECAST_SAMPLES,
      maxContextTokens: settings.MAX_CONTEXT_TOKENS,
      scrub,
    });
  return {
    name: model,
    group: MODEL_GROUP,
    isFree: false,
    estimateCost: (meter) => create(meter).estimateCost(),
    predict: (question, { meter, signal }) =>
      watchForecast(create(meter).predict(question, { signal }), { store, scrub, signal }),
  };
}
