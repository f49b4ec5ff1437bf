import { writeFileSync } from "node:fs";
import { FAMILIES } from "../../../../functions/index.js";
import { loadOwn } from "../../../authoring/loadFunctions.js";
import { selectFunctions } from "../../../authoring/selectFunctions.js";
import { isBuiltIn } from "../../../engine/function.js";
import { readOwnReport } from "../../../operator/reports/openReports.js";
import { getRuleForecasters } from "../../../operator/reports/rules.js";
import { answerOf, judge, questionOf } from "../../../simulation/backtest/answer.js";
import { tabulate, writeBacktestReport } from "../../../simulation/backtest/backtestReport.js";
import {
  type BacktestSource,
  backtestSource,
} from "../../../simulation/backtest/backtestSource.js";
import { getDelay, UNMEASURED_DELAY } from "../../../wallet/delay.js";
import { type Invocation, readSettings } from "../../invocation.js";
import { chooseReport } from "../../saveFile.js";
import { showHistoryProgress } from "../../views/historyProgress.js";
import { sections, table } from "../../views/layout.js";

export async function backtest(
  cli: Invocation,
  options: BacktestSource & { report?: string; watch?: boolean },
): Promise<void> {
  const { output, signal } = cli;
  const settings = readSettings(cli);
  // Without them, nothing that fails here is reported to the operator's channels.
  delete cli.settings;
  const report = chooseReport(settings, { ...options, name: "backtest.html" });
  // Each replay loads them anew, and would repeat their warnings.
  const told = new Set<string>();
  function notice(text: string): void {
    if (!told.has(text)) output.warn(text);
    told.add(text);
  }
  const load = () => loadOwn({ settings, functions: FAMILIES, notice });
  const builtIn = selectFunctions({ settings, ...(await load()) }).filter(isBuiltIn);
  const result = await backtestSource(settings, {
    ...options,
    ...(options.watch && { delay: (await readOwnReport(settings, getDelay)) ?? UNMEASURED_DELAY }),
    signal,
    loadForecasters: async () => (await load()).forecasters,
    rules: (await readOwnReport(settings, getRuleForecasters)) ?? [],
    canBuy: (outcome) =>
      builtIn.some(({ name }) => name === (outcome === "yes" ? "BuyYes" : "BuyNo")),
    onProgress: showHistoryProgress(output),
  });
  writeFileSync(report, output.scrub(writeBacktestReport(result)));

  const { trace: _, forecasters, ...figures } = result;
  const printed = {
    answer: answerOf(result),
    question: questionOf(result),
    ...figures,
    forecasters: forecasters.map(({ trace: _, said: __, ...its }) => ({
      ...its,
      answer: judge(its),
    })),
    report,
  };
  output.print(printed, (it, { paint }) =>
    sections(
      paint("bold", it.answer),
      `${it.question} ${it.about}`,
      ...tabulate(it).map(({ rows }) => table(rows)),
      `Report: ${it.report}`,
    ),
  );
}
