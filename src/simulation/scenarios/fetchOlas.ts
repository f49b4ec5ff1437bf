import { z } from "zod";
import { describeError, TardigradeError, TransientError, UsageError } from "../../errors.js";
import { fetchText, readRetryAfter } from "../../utils/http.js";
import { nap } from "../../utils/nap.js";
import { parseJson } from "../../utils/parseJson.js";
import { count } from "../../utils/pluralise.js";
import { DAY, isoTime } from "../../utils/time.js";
import { findColumns, pickCells } from "./fields.js";
import { toCells } from "./readRecords.js";
import { type MarketRow, readRow, type UnusableRow } from "./readRow.js";

/** The most that it gives at once. */
const PAGE = 5000;
const MAX_ROWS = 1_000_000;
const LIMITS = { seconds: 120, maxBytes: 50_000_000 };
const ATTEMPTS = 4;
const MAX_WAIT_MS = 60_000;
const CONVENTIONS = { decimalMark: ".", percentages: [], infersClose: true };

const time = z.iso.datetime({ offset: true });

/** From Valory's own clients. No reply of the service has been recorded. */
const reply = z.object({
  rows: z.array(
    z.object({
      request_id: z.string(),
      requested_at: time,
      question_title: z.string().nullable(),
      market_prob_at_prediction: z.number().nullable(),
      tool: z.string().nullable(),
      p_yes: z.number().nullable(),
      prediction_parse_status: z.string().nullable(),
      resolved_outcome: z.literal([0, 1]).nullable(),
      resolved_at: time.nullable(),
      resolution_status: z.string().nullish(),
      platform: z.string().nullish(),
      market_id: z.string().nullish(),
      market_liquidity_usd: z.number().nullish(),
      market_close_at: time.nullish(),
      delivered_at: time.nullish(),
      computed_at: time.nullish(),
    }),
  ),
  next_cursor: z.string().nullable(),
});

type OlasOptions = {
  days: number;
  signal: AbortSignal;
  /** How many rows have come. */
  onProgress(rows: number): void;
};

/** The forecasts on Omen that Olas's agents asked for in the last `days`, and that it has scored. */
export async function fetchOlas(
  base: string,
  { days, signal, onProgress }: OlasOptions,
): Promise<(MarketRow | UnusableRow)[]> {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/(\/v1\/data\/scored-rows)?\/*$/, "/v1/data/scored-rows");
  const now = Math.floor(Date.now() / 1000);
  const span = { since: isoTime(now - days * DAY), until: isoTime(now) };
  const filters = { ...span, platform: "omen", chain_id: 100, resolved: true, limit: PAGE };
  for (const [name, value] of Object.entries(filters)) url.searchParams.set(name, `${value}`);

  const rows: (MarketRow | UnusableRow)[] = [];
  const cursors = new Set<string>();
  const read = createReader();
  for (;;) {
    const page = parsePage(await ask(url, signal), { before: rows.length });
    for (const row of page.rows) rows.push(read(row, `row ${rows.length + 1}`));
    onProgress(rows.length);
    if (!page.next_cursor) return rows;
    if (rows.length > MAX_ROWS)
      throw new UsageError(
        `Olas has over ${count(MAX_ROWS, "row")} for ${count(days, "day")}. Ask for fewer --days.`,
      );
    if (cursors.has(page.next_cursor) || cursors.size > MAX_ROWS / 100)
      throw unexpected(["Its pages never end."]);
    cursors.add(page.next_cursor);
    url.searchParams.set("cursor", page.next_cursor);
  }
}

function createReader() {
  const [columns, keys] = [findColumns(), new Map<string, string>()];
  /** Hundreds of rows ask each question, and share one copy of it. */
  const questions = new Map<string, string>();
  return (given: z.infer<typeof reply>["rows"][number], place: string): MarketRow | UnusableRow => {
    if ((given.platform ?? "omen") !== "omen") return { place, reason: "of another platform" };
    try {
      const row = readRow(pickCells(toCells(given, keys), columns), { ...CONVENTIONS, place });
      if ("reason" in row) return row;
      if (row.forecast === undefined) return { ...row, reason: "whose forecast failed" };
      const question = questions.get(row.question) ?? row.question;
      questions.set(question, question);
      return { ...row, question };
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      // Anyone can send it a request, and the user cannot mend what comes of one.
      return { place, reason: "with a value out of range" };
    }
  };
}

function parsePage(text: string, { before }: { before: number }): z.infer<typeof reply> {
  const body = parseJson(text);
  if (body === undefined) throw unexpected(["It is not JSON."]);
  const { data, error } = reply.safeParse(body);
  if (data) return data;
  throw unexpected(
    error.issues.slice(0, 5).map(({ path: [name = "the reply", index, field], message }) => {
      const where = typeof index === "number" ? `row ${before + index + 1}` : name;
      return `${[where, field].filter(Boolean).map(String).join(", ")}: ${message}`;
    }),
  );
}

function unexpected(details: string[]): TardigradeError {
  return new TardigradeError(
    "Olas's reply does not have the shape that this version knows, so nothing was written. Check OLAS_URL. If that is right, its API has changed: upgrade Tardigrade, or save the rows yourself and name their fields with `backtest --columns`.",
    { details },
  );
}

/** Tries again after a fault that may pass. Errors never quote the URL. */
async function ask(url: URL, signal: AbortSignal): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    let [fault, wait] = ["", 1000 * 2 ** (attempt - 1)];
    try {
      const { response, text } = await fetchText(url, { signal, ...LIMITS });
      if (response.ok) return text;
      fault = `HTTP ${response.status}`;
      if (response.status !== 429 && response.status < 500) attempt = ATTEMPTS;
      const asked = response.headers.get("retry-after");
      if (asked) wait = readRetryAfter(asked);
    } catch (error) {
      signal.throwIfAborted();
      fault = describeError(error);
    }
    if (attempt === ATTEMPTS || wait > MAX_WAIT_MS)
      throw new TransientError(
        `Olas gave no rows (${fault}), so nothing was written. Check OLAS_URL, or try again later.`,
      );
    await nap(wait, signal);
  }
}
