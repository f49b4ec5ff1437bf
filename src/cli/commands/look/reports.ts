import { describeVerdict } from "../../../operator/reports/describeVerdict.js";
import { describeProspect, reportForecasters } from "../../../operator/reports/forecasts.js";
import { readOwnReport } from "../../../operator/reports/openReports.js";
import { reportVerdict } from "../../../operator/reports/verdict.js";
import { describeWhy, reportWhy } from "../../../operator/reports/why.js";
import { getGroups } from "../../../trading/panel.js";
import { type Invocation, printReport, readAgentSettings } from "../../invocation.js";
import { listing, sections } from "../../views/layout.js";

export async function verdict(cli: Invocation, options: { days?: number }): Promise<void> {
  const settings = await readAgentSettings(cli);
  const found = await readOwnReport(settings, (store) => reportVerdict(store, options));
  if (found) return printReport(cli, found, describeVerdict);
  const unknown = { profit: null, savingsAlone: null, interval: null, bets: 0, forecasters: [] };
  printReport(cli, { answer: "too-early", ...unknown }, () => describeVerdict(undefined));
}

export async function why(cli: Invocation, market: string | undefined): Promise<void> {
  const settings = await readAgentSettings(cli);
  const found = await readOwnReport(settings, (store) => reportWhy(store, { market }));
  if (found) return printReport(cli, found, describeWhy);
  printReport(cli, { reasons: [] }, () => "This agent has not woken yet, so it has met no market.");
}

export async function forecasters(cli: Invocation): Promise<void> {
  const settings = await readAgentSettings(cli);
  const reports = await readOwnReport(settings, (store) =>
    reportForecasters(store, settings, { withWatching: true }),
  );
  const records = (reports ?? []).map(({ bins: _, ...record }) => record);
  printReport(cli, records, (all, { paint }) => {
    if (all.length === 0) return "This agent has not woken yet, so no forecaster has a record.";
    const heads = ["Forecaster", "Resolved", "Pending", "Brier", "Market's", "Trust", ""];
    const rows = all.map((it) => [
      it.name,
      ...[it.resolved, it.pending].map(String),
      ...[it.brier, it.marketBrier].map((score) => score?.toFixed(3) ?? "–"),
      String(it.trust),
      describeProspect(it) +
        (it.trustWhenWatching ? ` (${it.trustWhenWatching} with --watch)` : ""),
    ]);
    return sections(
      listing(heads, rows, paint),
      `A lower Brier score is better. FORECASTERS lets these earn stakes: ${getGroups(settings).join(", ")}.`,
    );
  });
}
