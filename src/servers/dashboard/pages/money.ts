import { html } from "hono/html";
import type { Content, Html } from "../../../operator/reports/chart.js";
import type { LastStatus } from "../../../operator/reports/lastStatus.js";
import { sum } from "../../../utils/amounts.js";
import { count } from "../../../utils/pluralise.js";
import { toSeconds } from "../../../utils/time.js";
import { day, gain, money } from "../format.js";
import { facts } from "../parts.js";

/** Where the net worth came from. */
export function viewBooks({ books, netWorth }: LastStatus): Html {
  return facts(
    [
      ["Deposits", money(books.deposits)],
      books.withdrawals !== 0n && ["Withdrawals", money(-books.withdrawals)],
      ["Trading", gain(books.trading)],
      books.income !== 0n && ["Income", gain(books.income)],
      ["Savings yield", gain(books.savings)],
      ["Thinking", gain(-books.thinking)],
      ["Gas", gain(-books.gas)],
      books.unexplained !== 0n && ["Unexplained", gain(-books.unexplained)],
      ["Net worth", money(netWorth)],
    ],
    "books",
  );
}

/** Where it is now. The figures add up to it. */
export function viewAssets(seen: LastStatus): Content {
  const { xdai, wxdai, savings, safe, positions, holdings = [], claims = [], debt } = seen;
  const saved = savings - (safe?.savings ?? 0n);
  const total = (items: { cost: bigint }[]) => money(sum(items.map(({ cost }) => cost)));
  const markets = new Set(positions.map(({ market }) => market)).size;
  const details = [
    safe &&
      html`The Safe <code>${safe.address}</code> lets the agent draw ${money(safe.drawable)} now. All the rest is on the key.`,
    ...holdings.map(
      ({ token, cost, value }) =>
        html`The holding <code>${token}</code> cost ${money(cost)}, and ${value === undefined ? "its value is unknown" : html`is valued at ${money(value)}`}.`,
    ),
    ...claims.map(
      (it) =>
        html`The claim <code>${it.id}</code> of ${it.function} cost ${money(it.cost)}, and ${it.state === "unknown" ? "its state is unknown" : `is ${it.state}`}${it.dueAt && it.state === "locked" && ` until ${day(toSeconds(it.dueAt))}`}.`,
    ),
  ];
  return [
    facts([
      ["Cash on the key", money(xdai + wxdai), "in xDAI and wxDAI"],
      [safe ? "Savings on the key" : "Savings", money(saved), "in sDAI"],
      safe !== undefined && ["Savings in the Safe", money(safe.savings), "in sDAI"],
      [
        "Positions",
        money(sum(positions.map(({ value }) => value))),
        `in ${count(markets, "market")}`,
      ],
      holdings.length > 0 && ["Holdings", total(holdings), "at cost"],
      claims.length > 0 && ["Claims", total(claims), "at cost"],
      debt !== 0n && ["Owed to you", money(-debt), "for thinking"],
    ]),
    details.map((text) => text && html`<p class="quiet">${text}</p>`),
  ];
}
