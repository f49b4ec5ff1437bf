import { UsageError } from "../../errors.js";
import type { DatasetOptions } from "./scenario.js";

/** Our fields, each with the names that Olas has for it, in its API and in its logs. */
const FIELDS = {
  question: ["question_title", "question_text"],
  asOf: ["requested_at", "predicted_at"],
  closesAt: ["market_close_at"],
  resolvedAt: [],
  marketProbability: ["market_prob_at_prediction"],
  outcome: ["resolved_outcome", "final_outcome"],
  id: ["market_id"],
  creator: [],
  category: [],
  liquidity: ["market_liquidity_usd", "market_liquidity_at_prediction"],
  fee: [],
  forecast: ["p_yes"],
  forecaster: ["tool", "tool_name"],
  forecastAt: ["delivered_at", "predicted_at"],
} as const;

/** What only Olas's rows say. */
const OLAS_FIELDS = {
  request: ["request_id"],
  revisedAt: ["computed_at"],
  forecastStatus: ["prediction_parse_status"],
  outcomeStatus: ["resolution_status"],
} as const;

export type DatasetField = keyof typeof FIELDS | keyof typeof OLAS_FIELDS;

/** A row's cells that are not blank. */
export type Cells = Partial<Record<DatasetField, string>>;

/** The keys of the columns that may hold each field. The first that is not blank counts. */
export type Columns = Record<DatasetField, string[]>;

export const REQUIRED: readonly DatasetField[] = [
  "question",
  "asOf",
  "closesAt",
  "resolvedAt",
  "marketProbability",
  "outcome",
];

/** As spreadsheets, pandas, R and databases write a blank, or a formula that has failed. */
const BLANK = /^(#?n\/?a|#nv|#[a-z/0]+[!?]|nan|nat|<na>|null|none|undefined|\\n|[-–—?]+)$/i;

/** A site's list of markets is known by any of `signs`, and its `prices` are the last ones. */
const SAVED_LISTS = {
  Polymarket: {
    signs: ["outcomePrices", "clobTokenIds", "umaResolutionStatus"],
    prices: ["outcomePrices", "lastTradePrice", "bestBid", "bestAsk"],
    history: "prices-history",
  },
  Manifold: {
    signs: ["outcomeType", "isResolved", "resolutionTime"],
    prices: ["probability", "resolutionProbability"],
    history: "bets",
  },
};

export const PRICE_NEEDED =
  "A replay needs each market's price at a time when it was still open, as marketProbability, and that time as asOf.";

/** `marketProbability`, `MARKET_PROBABILITY` and `Market probability (Yes)` are one name. */
export function toKey(name: string): string {
  return name.toLowerCase().replace(/\((utc|yes|w?xdai|usd)\)|[^\p{L}\p{N}]/gu, "");
}

export function findColumns(own: DatasetOptions["columns"] = {}): Columns {
  const taken = Object.values(own).map(toKey);
  const toKeys = (names: readonly string[]) => names.map(toKey).filter((it) => !taken.includes(it));
  const columns: Columns = Object.fromEntries([
    ...Object.entries(FIELDS).map(([field, others]) => [field, toKeys([field, ...others])]),
    ...Object.entries(OLAS_FIELDS).map(([field, names]) => [field, toKeys(names)]),
  ]);
  for (const [name, column] of Object.entries(own)) {
    const field = Object.keys(FIELDS).find((field) => toKey(field) === toKey(name));
    if (!field)
      throw new UsageError(
        `--columns names ${JSON.stringify(name)}, which is no field. Write field=column, with any of: ${Object.keys(FIELDS).join(", ")}.`,
      );
    columns[field as DatasetField] = [toKey(column)];
  }
  return columns;
}

/** `record` is by `toKey` of each name. */
export function pickCells(record: ReadonlyMap<string, string>, columns: Columns): Cells {
  const cells: Cells = {};
  for (const field in columns) {
    for (const key of columns[field as DatasetField]) {
      const text = record.get(key);
      if (text && !BLANK.test(text)) cells[field as DatasetField] ??= text;
    }
  }
  return cells;
}

/** Olas's rows need not say when a market closes. */
export function isFromOlas(names: readonly string[]): boolean {
  return names.map(toKey).includes(toKey(FIELDS.marketProbability[0]));
}

/** Throws unless a file with the columns `names` has all that a replay needs. */
export function checkColumns(
  names: readonly string[],
  { path, own = {} }: { path: string; own: DatasetOptions["columns"] },
): void {
  const [columns, keys] = [findColumns(own), names.map(toKey)];
  const has = (name: string) => keys.includes(toKey(name));
  const price = columns.marketProbability.find(has);
  for (const [site, { signs, prices, history }] of Object.entries(SAVED_LISTS)) {
    const isFinal = (name: string) => price === undefined || price.startsWith(toKey(name));
    if (signs.some(has) && prices.filter(has).some(isFinal))
      throw new UsageError(
        `${path} is a list of markets from ${site}. It holds only their final prices, which give the outcomes away. ${PRICE_NEEDED} ${site}'s API has those under "${history}".`,
      );
  }
  const missing = [
    ...REQUIRED.filter((field) => field !== "closesAt" || !isFromOlas(names))
      .filter((field) => !columns[field].some(has))
      .filter((field) => !Object.keys(own).map(toKey).includes(toKey(field))),
    ...Object.values(own).filter((column) => !has(column)),
  ];
  if (missing.length === 0) return;
  const shown = names.slice(0, 40).map((name) => JSON.stringify(name.slice(0, 40)));
  throw new UsageError(
    `${path} lacks ${missing.join(", ")}. Its columns are ${shown.join(", ")}. Say which holds a field with --columns, as in --columns "question=Title,asOf=Date".`,
  );
}
