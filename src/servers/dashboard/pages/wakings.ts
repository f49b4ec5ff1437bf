import { html } from "hono/html";
import type { Html } from "../../../operator/reports/chart.js";
import { pageWakings, type WakingRow } from "../../../operator/reports/wakings.js";
import { shorten } from "../../../utils/shorten.js";
import { ago, figure, money } from "../format.js";
import { badge, paged, panel, table } from "../parts.js";
import type { PageContent, PageRequest } from "../request.js";

export async function wakings(request: PageRequest): Promise<PageContent> {
  const page = await pageWakings(request.store, { page: request.page(), size: 50 });
  return {
    title: "Wakings",
    lead: "Every time it woke, what it did, and what that cost.",
    body: panel("Newest first", paged(request, page, wakingTable(request, page.rows))),
  };
}

/** "Stopped" would read as one of the stops. */
const OUTCOMES: Record<string, string> = { stopped: "done", budget: "out of budget" };

export function outcomeBadge({ state }: WakingRow): Html {
  return badge(OUTCOMES[state] ?? state);
}

export function hasFailed({ state }: WakingRow): boolean {
  return ["failed", "stuck", "cut short"].includes(state);
}

/** Why it ended as it did. One that was cut short had no time to say. */
export function causeOf({ state, reason }: WakingRow): string | null {
  return state === "cut short"
    ? "Its process ended before it did. The next waking settles whatever it left in flight."
    : reason;
}

/** A command is left to the waking's own page, where there is room to spell it out. */
function summarise(row: WakingRow): string {
  const cause = causeOf(row)?.replace(/[^.]*`tardigrade .*/s, "");
  return shorten((hasFailed(row) ? cause : (row.task ?? row.answer ?? cause)) ?? "", 110);
}

export function wakingTable({ to, command }: PageRequest, rows: WakingRow[]): Html {
  return table(rows, {
    key: ({ id }) => `waking-${id}`,
    none: html`Nothing here yet. ${command("run")} wakes it once.`,
    columns: [
      [
        "Waking",
        (row) =>
          html`<a href="${to(`/wakings/${row.id}`)}">Waking ${row.id}</a> <span class="quiet">${summarise(row)}</span>`,
        "wide",
      ],
      ["Outcome", outcomeBadge],
      ["Began", ({ startedAt }) => ago(startedAt)],
      ["Brain", ({ brain, model }) => shorten(model ?? brain, 24)],
      ["Steps", ({ steps }) => figure(steps), "number"],
      ["Thinking", ({ cost }) => money(BigInt(cost)), "number"],
    ],
  });
}
