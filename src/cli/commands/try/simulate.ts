import { existsSync, writeFileSync } from "node:fs";
import { FAMILIES } from "../../../../functions/index.js";
import { loadOwn } from "../../../authoring/loadFunctions.js";
import { UsageError } from "../../../errors.js";
import { exportWritten } from "../../../simulation/keep.js";
import { writeReport } from "../../../simulation/report/report.js";
import type { Source } from "../../../simulation/scenarios/chooseScenario.js";
import { simulate as liveLifetimes } from "../../../simulation/simulate.js";
import { type Invocation, readSettings } from "../../invocation.js";
import { chooseFile, chooseReport, save } from "../../saveFile.js";
import { createProgressView, viewSimulation } from "../../views/simulation.js";

type SimulateFlags = Source & {
  strategy?: string[];
  seed?: number;
  seeds?: number;
  balance?: bigint;
  forecastCost?: bigint;
  maxCost?: bigint;
  report?: string;
  keep?: string;
};

export async function simulate(cli: Invocation, options: SimulateFlags): Promise<void> {
  const { output, signal } = cli;
  const settings = readSettings(cli);
  // Without them, nothing that fails here is reported to the operator's channels.
  delete cli.settings;
  const report = chooseReport(settings, { ...options, name: "simulation.html" });
  // Before the run, which may be long and cost money.
  const kept = options.keep === undefined ? undefined : chooseFile(options.keep, "jsonl", "--keep");
  if (kept && (existsSync(kept) || kept === report))
    throw new UsageError(`${kept} is taken. Move it, or give --keep another name.`);
  const viewProgress = createProgressView();
  const simulation = await liveLifetimes({
    ...options,
    settings,
    signal,
    ...(await loadOwn({ settings, functions: FAMILIES })),
    strategies: options.strategy,
    keep: kept ? (store) => save(kept, (write) => exportWritten(store, write)) : undefined,
    onNotice: (text) => output.show(text, String, { aside: true }),
    onProgress: (progress) => output.show(progress, viewProgress, { aside: true }),
  });
  const { about, model, lives } = simulation;
  writeFileSync(report, output.scrub(writeReport(simulation)));
  output.print(
    { about, model, report, kept, results: lives.map(({ result }) => result) },
    viewSimulation,
  );
}
