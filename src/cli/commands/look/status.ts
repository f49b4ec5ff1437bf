import { describeWorstCase } from "../../../ledger/worstCase.js";
import { nameStore } from "../../../networks/agentStore.js";
import { openReports } from "../../../operator/reports/openReports.js";
import { reportSummary, type Summary } from "../../../operator/reports/summary.js";
import { describeLocation } from "../../../store/location.js";
import { showDays, showTime } from "../../../utils/time.js";
import { type Invocation, readSettings } from "../../invocation.js";
import type { Screen } from "../../output.js";
import { listing, sections } from "../../views/layout.js";
import { money, viewAlerts, viewBooks, viewFinances } from "../../views/status.js";
import { actOnAgent } from "../../withAgent.js";

export async function status(cli: Invocation, { all }: { all?: boolean }): Promise<void> {
  if (all) return compareAgents(cli);
  await actOnAgent(cli, {}, async (agent) => {
    cli.output.print(
      await agent.status(),
      (now, screen) =>
        `\n${sections(viewFinances(now, screen), `At worst, ${describeWorstCase(now.worstCase)}`, viewBooks(now.books, screen))}`,
    );
  });
}

async function compareAgents(cli: Invocation): Promise<void> {
  const settings = readSettings(cli);
  const reports = openReports(settings);
  try {
    const stores = await reports.list();
    const summaries = await Promise.all(stores.map((store) => reportSummary(store, settings)));
    const none = `There is no agent in ${describeLocation(nameStore(settings))}. \`tardigrade run\` starts one.`;
    cli.output.print(summaries, (all, screen) => (all.length > 0 ? viewAgents(all, screen) : none));
  } finally {
    await reports.close();
  }
}

function viewAgents(agents: Summary[], { paint }: Screen): string {
  const heads = [
    "Agent",
    "Network",
    "Tier",
    "Runway",
    "Net worth",
    "Profit",
    "Last woke",
    "Needs you",
  ];
  const rows = agents.map((agent) => [
    agent.name,
    agent.network,
    `${agent.tier ?? "unknown"}${agent.paused ? ", paused" : ""}`,
    agent.runwayDays === undefined ? "unknown" : showDays(agent.runwayDays),
    money(agent.netWorth),
    money(agent.profit),
    agent.lastWokeAt ? showTime(agent.lastWokeAt.getTime()) : "never",
    agent.alerts.length > 0 ? paint("red", "yes") : "no",
  ]);
  const alerts = agents.flatMap(({ name, network, alerts }) =>
    alerts.map((text) => `${name} on ${network}: ${text}`),
  );
  return sections(
    listing(heads, rows, paint),
    alerts.length > 0 && viewAlerts(alerts, paint),
    paint("dim", "In xDAI and UTC, as each last saw itself. Only the money on gnosis is real."),
  );
}
