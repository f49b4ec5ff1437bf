import type { Agent } from "../../agent/agent.js";
import type { Status } from "../../operator/status.js";
import { formatXdai, showXdai } from "../../utils/amounts.js";
import { isoTime, showDays } from "../../utils/time.js";
import type { Screen } from "../output.js";
import { clip, indent, listing, sections, table } from "./layout.js";

const NETWORKS: Record<string, string> = {
  local: "local (a simulation, with play money)",
  fork: "fork (a copy of the chain, with play money)",
  paper: "paper (today's markets, with play money)",
  gnosis: "gnosis (real money)",
};

export function viewIdentity(identity: Agent["identity"], { paint }: Screen): string {
  const { name, network, address, store } = identity;
  return table([
    [paint("dim", "Network"), paint("bold", NETWORKS[network] ?? network)],
    [paint("dim", "Wallet"), network === "paper" ? "none" : address],
    [paint("dim", "Store"), `${store} (agent "${name}")`],
  ]);
}

/** Balances and positions. */
export function viewFinances(status: Status, screen: Screen): string {
  const { paint } = screen;
  const isWell = status.alerts.length === 0;
  const alive = isWell ? paint("green", "Alive") : paint("red", "Alive, and needs you");
  const life = status.alive ? alive : paint("red", "Out of xDAI");
  const rows = [
    ["Balance", `${money(status.xdai)} xDAI, with a reserve of ${money(status.reserve)}`],
    ...(status.wxdai ? [["Wrapped", `${money(status.wxdai)} wxDAI`]] : []),
    ...(status.savings ? [["Savings", `${money(status.savings)} xDAI`]] : []),
    ...(status.safe ? [["Safe", viewSafe(status.safe)]] : []),
    ...(status.debt ? [["Owed", `${money(status.debt)} xDAI, for thinking`]] : []),
    ["Net worth", `${money(status.netWorth)} xDAI`],
    ["Runway", viewRunway(status)],
  ];
  return sections(
    `${paint("bold", life)}${status.paused ? paint("yellow", ", paused") : ""}\n${indent(table(rows))}`,
    status.stops.length > 0 && viewStops(status.stops, screen),
    viewPositions(status.positions, screen),
    !!status.holdings && viewHoldings(status.holdings, screen),
    !!status.claims && viewClaims(status.claims, screen),
    !isWell && viewAlerts(status.alerts, paint),
  );
}

export function viewAlerts(alerts: string[], paint: Screen["paint"]): string {
  return `${paint(["red", "bold"], "Alerts")}\n${indent(alerts.join("\n"))}`;
}

export function viewStops(stops: Status["stops"], { paint }: Screen): string {
  const lines = stops.map(({ reason, command }) => `${reason} \`${command}\` lifts that.`);
  return `${paint(["yellow", "bold"], "Stops")}\n${indent(lines.join("\n"))}`;
}

export function viewBooks(books: Status["books"], { paint }: Screen): string {
  const rows = Object.entries(books).map(([name, wei]) => [name, money(wei)]);
  return `${paint("bold", "Books")}, in xDAI\n${indent(table(rows))}`;
}

export function viewPositions(
  positions: Status["positions"],
  { paint, width }: Screen,
  title = "Positions",
): string {
  if (positions.length === 0) return "No positions.";
  const heads = ["Market", "Side", "Shares", "Cost", "Value", "State", "Question"];
  const rows = positions.map(({ handle, outcome, shares, cost, value, state, question }) => [
    handle,
    outcome === "yes" ? paint("green", "Yes") : paint("red", "No"),
    ...[shares, cost, value].map(money),
    state,
    clip(question, Math.max(30, width - 52)),
  ]);
  return `${paint("bold", title)}\n${indent(listing(heads, rows, paint))}`;
}

function viewHoldings(holdings: NonNullable<Status["holdings"]>, { paint }: Screen): string {
  const heads = ["Token", "Cost", "Valued at", "By"];
  const rows = holdings.map((it) => [it.token, money(it.cost), money(it.value), it.function]);
  return `${paint("bold", "Holdings")}, counted at cost\n${indent(listing(heads, rows, paint))}`;
}

export function viewClaims(claims: NonNullable<Status["claims"]>, { paint }: Screen): string {
  const heads = ["By", "Cost", "State", "Claim"];
  const rows = claims.map(({ function: name, id, cost, state, dueAt }) => {
    const until = dueAt ? ` until ${isoTime(dueAt.getTime() / 1000)}` : "";
    return [name, money(cost), state + until, id];
  });
  return `${paint("bold", "Claims")}, counted at cost\n${indent(listing(heads, rows, paint))}`;
}

function viewSafe({ address, savings, drawable }: NonNullable<Status["safe"]>): string {
  return `${money(savings)} xDAI of the savings, of which ${money(drawable)} can be drawn now (${address})`;
}

function viewRunway({ tier, runwayDays, burn, breakEven, books }: Status): string {
  if (runwayDays === undefined && books.income > 0n && burn > 0n)
    return `${tier}: recent income covers the ${money(burn)} xDAI that it burns a day.`;
  if (runwayDays === undefined) return `${tier}, with no burn measured yet`;
  const cover = breakEven
    ? ` The yield of ${formatXdai(breakEven, 2)} xDAI in savings would cover that.`
    : "";
  return `${showDays(runwayDays)} (${tier}), at ${money(burn)} xDAI a day.${cover}`;
}

export function money(wei: bigint | undefined): string {
  return wei === undefined ? "unknown" : showXdai(wei);
}
