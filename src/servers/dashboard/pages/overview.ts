import { html } from "hono/html";
import { sampleWorth, type WorthPoint } from "../../../ledger/netWorth.js";
import { PLAY_MONEY_REMEDY } from "../../../operator/alerts/alerts.js";
import { type Content, chart, type Html, roundAxis } from "../../../operator/reports/chart.js";
import { getLastStatus, type LastStatus } from "../../../operator/reports/lastStatus.js";
import { reportSummary, type Summary } from "../../../operator/reports/summary.js";
import { pageWakings, type WakingRow } from "../../../operator/reports/wakings.js";
import { min, ONE, ratio, showXdai } from "../../../utils/amounts.js";
import { count } from "../../../utils/pluralise.js";
import { ago, day, gain, money, runway, withCode } from "../format.js";
import { mascot } from "../layout.js";
import { badge, empty, facts, panel, table } from "../parts.js";
import type { PageContent, PageRequest } from "../request.js";
import { openTable, pageBets } from "./bets.js";
import { viewAssets, viewBooks } from "./money.js";
import { viewVerdict } from "./verdict.js";
import { hasFailed, wakingTable } from "./wakings.js";

export async function overview(request: PageRequest): Promise<PageContent> {
  const { store, stores, settings, to } = request;
  const summary = await reportSummary(store, settings);
  const seen = await getLastStatus(store);
  const bets = await pageBets(request, { isOpen: true, page: 1, size: 5 });
  const wakings = await pageWakings(store, { page: 1, size: 5 });
  const { alerts, tier, alive } = summary;
  const state = describe(summary);
  const isDormant = alive === false || tier === "hibernating" || summary.paused;
  const seenText = seen
    ? html`As it saw itself ${ago(seen.seenAt)}.`
    : html`Its figures appear when its first waking ends. Start one with ${request.command("run")}.`;
  const body = [
    html`<header class="hero">${mascot(summary.awake ? "awake" : isDormant ? "tun" : "resting")}
      <div><h1>${state}</h1><p>${seenText} ${advise(request, summary, wakings.rows[0])}</p></div></header>`,
    alerts.length > 0 &&
      panel("Needs you", html`<ul>${alerts.map((text) => html`<li>${withCode(text)}</li>`)}</ul>`),
    facts(
      [
        [
          "Net worth",
          money(summary.netWorth),
          seen && html`xDAI, ${money(min(seen.reserve, seen.xdai))} of it in reserve`,
        ],
        ["Profit", gain(summary.profit), "after gas and thinking"],
        ["Runway", runway(summary.runwayDays), seen && describeBurn(seen)],
        ["Last woke", ago(summary.lastWokeAt), count(wakings.rows[0]?.id ?? 0, "waking")],
      ],
      "figures",
    ),
    seen && (await viewVerdict(request, seen)),
    html`<div class="split" id="money">${panel("Net worth over time", plotWorth(await sampleWorth(store)))}${seen && panel("The books", viewBooks(seen))}</div>`,
    seen && panel("Where the money is", viewAssets(seen)),
    stores.length > 1 && panel("Agents in this store", await compare(request)),
    panel(
      "Open positions",
      await openTable(request, bets.rows),
      html`${bets.hasMore && "The latest five. "}<a href="${to("/bets")}">All bets</a>`,
    ),
    panel(
      "Latest wakings",
      wakingTable(request, wakings.rows),
      html`<a href="${to("/wakings")}">All wakings</a>`,
    ),
  ];
  return { title: alerts.length > 0 ? `(${alerts.length}) ${state}` : state, body };
}

function describeBurn({ runwayDays, burn, books }: LastStatus): Content {
  if (runwayDays !== undefined) return html`at ${money(burn)} a day`;
  return books.income > 0n ? "income covers its costs" : "no costs measured yet";
}

function describe({ alive, awake, paused, tier, alerts, stops }: Summary): string {
  if (alive === false) return "Out of xDAI";
  if (alerts.length > 0) return `${paused ? "Paused" : "Alive"}, and needs you`;
  if (stops.length > 0) return `Alive, and ${paused ? "paused" : "placing no bets"}`;
  if (awake) return tier ? `Awake and ${tier}` : "Awake for the first time";
  return tier ? `Alive and ${tier}` : "Not yet measured";
}

function advise({ to }: PageRequest, summary: Summary, last: WakingRow | undefined): Content {
  const link = (label: string) => html`<a href="${to(`/wakings/${last?.id}`)}">${label}</a>`;
  if (last && hasFailed(last)) return link(`See what went wrong in waking ${last.id}.`);
  if (summary.paused) return undefined;
  if (summary.alive === false)
    return summary.network === "gnosis"
      ? html`Send xDAI on Gnosis Chain to <code>${summary.address}</code> to revive it.`
      : PLAY_MONEY_REMEDY;
  if (summary.awake) return link(`Watch waking ${last?.id}`);
  return (
    summary.seenAt && summary.alerts.length + summary.stops.length === 0 && "Nothing needs you."
  );
}

function plotWorth(worth: WorthPoint[]): Html {
  const [first, last] = [worth[0], worth.at(-1)];
  if (!first || !last || first.at === last.at)
    return empty("The line begins with its second waking.");
  const held = worth.map(({ at, netWorth, profit }) => ({
    x: at,
    y: ratio(netWorth, ONE),
    note: `${day(at)}: ${showXdai(netWorth)} xDAI, with a profit of ${showXdai(profit)}`,
  }));
  const given = worth.map((it) => ({ x: it.at, y: ratio(it.netWorth - it.profit, ONE), note: "" }));
  return chart({
    label: `Net worth went from ${showXdai(first.netWorth)} to ${showXdai(last.netWorth)} xDAI.`,
    x: { from: first.at, to: last.at, ticks: [first, last].map(({ at }) => [at, day(at)]) },
    y: roundAxis([...held, ...given].map(({ y }) => y)),
    lines: [
      { kind: "guide", points: given },
      { kind: "ours", points: held, filled: true, bare: true },
    ],
    legend: [
      ["ours", "Net worth"],
      ["guide", "Deposits less withdrawals"],
    ],
  });
}

async function compare({ store, stores, settings, to }: PageRequest): Promise<Html> {
  const rows = await Promise.all(
    stores.map(async (it) => ({ id: it.agent, ...(await reportSummary(it, settings)) })),
  );
  return table(rows, {
    key: ({ id }) => `agent-${id}`,
    columns: [
      [
        "Agent",
        ({ id, name, network }) =>
          html`<a href="${to("/", { agent: id })}" aria-current="${`${id === store.agent}`}">${name}</a> <span class="quiet">${network}</span>`,
        "wide",
      ],
      [
        "Tier",
        ({ tier, stops }) => [
          badge(tier ?? "unknown"),
          stops.map(({ name }) => badge(name === "pause" ? "paused" : name)),
        ],
      ],
      ["Runway", ({ runwayDays }) => runway(runwayDays), "number"],
      ["Net worth", ({ netWorth }) => money(netWorth), "number"],
      ["Profit", ({ profit }) => gain(profit), "number"],
      ["Last woke", ({ lastWokeAt }) => ago(lastWokeAt)],
      [
        "Needs you",
        ({ alerts }) => (alerts.length ? badge(count(alerts.length, "alert"), "bad") : "no"),
      ],
    ],
  });
}
