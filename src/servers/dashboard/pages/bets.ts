import { type Bet, toBet } from "../../../ledger/bets.js";
import { pageStakedPositions } from "../../../ledger/positions.js";
import type { Html } from "../../../operator/reports/chart.js";
import { getLastKnownTime, getLastStatus } from "../../../operator/reports/lastStatus.js";
import type { Page, Paging } from "../../../store/page.js";
import { day, gain, money } from "../format.js";
import { marketLink } from "../links.js";
import { badge, paged, panel, table } from "../parts.js";
import type { PageContent, PageRequest } from "../request.js";

export async function bets(request: PageRequest): Promise<PageContent> {
  const { page } = request;
  const open = await pageBets(request, { isOpen: true, page: page("open"), size: 25 });
  const settled = await pageBets(request, { isOpen: false, page: page(), size: 50 });
  const settledTable = table(settled.rows, {
    key: ({ market }) => `settled-${market}`,
    none: "None has settled yet. The agent collects its winnings when it wakes after the answer is final.",
    columns: [
      ["Question", (bet) => marketLink(request, bet), "wide"],
      ["Side", ({ side }) => badge(side)],
      ["Result", ({ verdict }) => badge(verdict)],
      ["Settled", ({ changedAt }) => day(changedAt)],
      ["Staked", ({ staked }) => money(staked), "number"],
      ["Profit", ({ profit }) => gain(profit), "number"],
    ],
  });
  return {
    title: "Bets",
    lead: "Each leads to the forecast, evidence, prompt and transactions behind it.",
    body: [
      settled.number === 1 &&
        panel(
          "Open positions",
          paged(request, { ...open, key: "open" }, await openTable(request, open.rows)),
        ),
      panel("Settled", paged(request, settled, settledTable), "Profit is before gas and thinking."),
    ],
  };
}

export async function openTable(request: PageRequest, rows: Bet[]): Promise<Html> {
  const now = await getLastKnownTime(request.store);
  return table(rows, {
    key: ({ market }) => `open-${market}`,
    none: "It holds no position now.",
    columns: [
      ["Question", (bet) => marketLink(request, bet), "wide"],
      ["Side", ({ side }) => badge(side)],
      ["Closes", ({ closesAt }) => (closesAt > now ? day(closesAt) : "awaits its answer")],
      ["Staked", ({ staked }) => money(staked), "number"],
      ["Value", ({ value }) => money(value), "number"],
      ["So far", ({ profit }) => gain(profit), "number"],
    ],
  });
}

/** Those that changed last come first. */
export async function pageBets(
  { store }: PageRequest,
  options: Paging & { isOpen: boolean },
): Promise<Page<Bet>> {
  const page = await pageStakedPositions(store, options);
  const seen = options.isOpen ? await getLastStatus(store) : undefined;
  return { ...page, rows: page.rows.map((row) => toBet(row, seen)) };
}
