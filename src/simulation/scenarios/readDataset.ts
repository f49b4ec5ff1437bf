import { basename } from "node:path";
import { UsageError } from "../../errors.js";
import { count } from "../../utils/pluralise.js";
import { readTextFile } from "../../utils/readTextFile.js";
import { checkPrices } from "./checkPrices.js";
import { createSurvey } from "./conventions.js";
import { checkColumns, findColumns, isFromOlas, pickCells, REQUIRED } from "./fields.js";
import { describeLeftOut, type LeftOut, mergeRows, toScenarioMarket } from "./mergeRows.js";
import { type RawRecord, readRecords } from "./readRecords.js";
import { CLOSE_NOTE, type MarketRow, readRow, type UnusableRow } from "./readRow.js";
import type { DatasetOptions, Scenario } from "./scenario.js";

/** `about` ends with what was left out or assumed. */
type Dataset = Scenario & { leftOut: LeftOut[] };

type ReadOptions = DatasetOptions & { maxRows?: number };

const MAX_PROBLEMS = 10;

/**
 * Reads CSV, JSON or JSON Lines, with each market once. Rows that cannot be used are counted by
 * cause. For rows that are wrong, it throws one `UsageError` with the line and remedy of each.
 */
export function readDataset(path: string, options: ReadOptions = {}): Dataset {
  const { rows: read, notes: assumed } = readRows(path, options);
  const { markets, leftOut } = mergeRows(read);
  if (markets.length === 0)
    throw new UsageError(`${path} has no markets to replay. Each needs ${REQUIRED.join(", ")}.`, {
      details: describeLeftOut(leftOut),
    });
  const rows = markets.map(toScenarioMarket);
  checkPrices(rows, { source: path });

  const notes = [
    ...describeLeftOut(leftOut),
    ...assumed,
    ...(markets.some(([{ isCloseStated }]) => !isCloseStated) ? [CLOSE_NOTE] : []),
  ];
  const forecasts = rows.filter(({ forecasts }) => forecasts).length;
  const size = `${count(rows.length, "market")} from ${basename(path)}, ${forecasts || "none"} of them with a recorded forecast.`;
  return { rows, leftOut, about: [size, ...notes].join(" ") };
}

/** Goes through the file twice, since its last row may settle how its first is read. */
function readRows(
  path: string,
  { columns: own, dates, maxRows = Infinity }: ReadOptions,
): { rows: (MarketRow | UnusableRow)[]; notes: string[] } {
  const columns = findColumns(own);
  const text = readTextFile(path, { megabytes: 50 });

  const survey = createSurvey();
  let [records, readable] = [0, 0];
  function look(record: RawRecord): void {
    if (++records > maxRows)
      throw new UsageError(
        `${path} has over ${count(maxRows, "row")}, the most that this takes. Split it by date.`,
      );
    if ("problem" in record) return;
    readable++;
    survey.add(pickCells(record.cells, columns));
  }
  const layout = readRecords(text, { columns, visit: look });
  if (readable > 0) checkColumns(layout.names, { path, own });
  const { notes, ...found } = survey.conclude(layout);
  const infersClose = isFromOlas(layout.names);
  const conventions = { ...found, dates: dates ?? found.dates, infersClose };

  const rows: (MarketRow | UnusableRow)[] = [];
  const problems: string[] = [];
  let more = 0;
  function visit(record: RawRecord): void {
    const { place } = record;
    try {
      if ("problem" in record) throw new UsageError(record.problem);
      rows.push(readRow(pickCells(record.cells, columns), { ...conventions, place }));
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      if (problems.length < MAX_PROBLEMS) problems.push(`${place}: ${error.message}.`);
      else more++;
    }
  }
  readRecords(text, { columns, visit });
  if (problems.length === 0) return { rows, notes };
  throw new UsageError(`${path} needs fixing, so nothing was run.`, {
    details: [...problems, ...(more > 0 ? [`And ${more} more.`] : [])],
  });
}
