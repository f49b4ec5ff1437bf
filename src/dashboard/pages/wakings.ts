import { html } from "hono/html";
import type { WakingRow } from "../../life/reports/wakings.js";
import { ago, clip, figure, type Html, money } from "../format.js";
import { badge, heading, pager, panel, table } from "../parts.js";
import type { View, Visit } from "../visit.js";

export async function wakings(visit: Visit): Promise<View> {
  const page = await visit.report.wakings({ page: visit.page(), size: 50 });
  return {
    title: "Wakings",
    body: [
      heading("Wakings", "Every time it woke, what it did, and what that cost."),
      panel("Newest first", [wakingTable(visit, page.rows), pager(visit, page)]),
    ],
  };
}

export function wakingTable({ to }: Visit, rows: WakingRow[]): Html {
  return table(rows, {
    key: ({ id }) => `waking-${id}`,
    none: html`Nothing here yet. <code>tardigrade run</code> wakes it once.`,
    columns: [
      [
        "Waking",
        ({ id, task, answer, reason }) =>
          html`<a href="${to(`/wakings/${id}`)}">Waking ${id}</a> <span class="quiet">${clip(task ?? answer ?? reason ?? "", 110)}</span>`,
        "wide",
      ],
      ["Outcome", ({ state }) => badge(state)],
      ["Began", ({ startedAt }) => ago(startedAt)],
      ["Brain", ({ brain, model }) => clip(model ?? brain, 24)],
      ["Steps", ({ steps }) => figure(steps), "number"],
      ["Cost", ({ cost }) => money(cost), "number"],
    ],
  });
}
