import { html } from "hono/html";
import type { Content, Html } from "../../operator/reports/chart.js";
import { type Page, slicePage } from "../../store/page.js";
import type { PageRequest } from "./request.js";

type Column<row> = [head: string, cell: (row: row) => Content, kind?: "number" | "wide"];

const TONES: Record<string, string[]> = {
  good: ["thriving", "running", "answered", "won", "good", "confirmed", "in force", "active"],
  warn: ["frugal", "out of budget", "paused", "probation", "pending", "refused", "invalid"],
  bad: ["hibernating", "stuck", "failed", "cut short", "lost", "rolled back", "reverted"],
};

export function badge(word: string, tone?: string): Html {
  const usual = Object.keys(TONES).find((key) => TONES[key]?.includes(word));
  return html`<span class="badge ${tone ?? usual}">${word}</span>`;
}

/** The `id` lets a live update find the panel again when another appears above it. */
export function panel(title: string, body: Content, aside?: Content): Html {
  return html`<section class="panel" id="${title.toLowerCase().replace(/\W+/g, "-")}">
    <header><h2>${title}</h2>${aside && html`<p>${aside}</p>`}</header>${body}</section>`;
}

export function empty(text: Content): Html {
  return html`<p class="empty">${text}</p>`;
}

export function facts(
  items: ([label: string, value: Content, note?: Content] | false)[],
  kind: "facts" | "figures" | "books" = "facts",
): Html {
  const entries = items.map(
    (it) =>
      it &&
      html`<div><dt>${it[0]}</dt><dd>${it[1]}${it[2] && html`<small>${it[2]}</small>`}</dd></div>`,
  );
  return html`<dl class="${kind}">${entries}</dl>`;
}

/** On a phone each row becomes a card, whose cells are labelled from `data-label`. */
export function table<row>(
  rows: readonly row[],
  { key, columns, none }: { key(row: row): string; columns: Column<row>[]; none?: Content },
): Html {
  if (rows.length === 0) return empty(none);
  const heads = columns.map(([head, , kind]) => html`<th scope="col" class="${kind}">${head}</th>`);
  const cells = (row: row) =>
    columns.map(
      ([head, cell, kind]) => html`<td class="${kind}" data-label="${head}">${cell(row)}</td>`,
    );
  return html`<table class="cards"><thead><tr>${heads}</tr></thead>
    <tbody>${rows.map((row) => html`<tr id="${key(row)}">${cells(row)}</tr>`)}</tbody></table>`;
}

/** One page of a list, as `content`, with links to its neighbours. `key` is its name in the query. */
export function paged(
  request: PageRequest,
  { rows, number, hasMore, key = "page" }: Page<unknown> & { key?: string },
  content: Content,
): Content {
  if (number === 1 && !hasMore) return content;
  const link = (page: number, rel: string, label: string) =>
    html`<a rel="${rel}" href="${request.to(request.path, { [key]: page })}">${label}</a>`;
  if (rows.length === 0)
    return empty(
      html`Page ${number} is past the end. ${link(1, "first", "Go to the first page.")}`,
    );
  return html`${content}<nav class="pager" aria-label="Pages">${number > 1 && link(number - 1, "prev", "← Previous")}
    <span>Page ${number}</span>${hasMore && link(number + 1, "next", "Next →")}</nav>`;
}

/** The same, for a list that is in memory, with a `view` of each item. */
export function pagedList<row>(
  request: PageRequest,
  all: readonly row[],
  { size, view, none }: { size: number; view(row: row): Content; none?: string },
): Content {
  const page = slicePage(all, { page: request.page(), size });
  return all.length === 0 && none ? empty(none) : paged(request, page, page.rows.map(view));
}

export function folded(label: string, text: string): Html {
  return html`<details><summary>${label}</summary><pre>${text}</pre></details>`;
}
