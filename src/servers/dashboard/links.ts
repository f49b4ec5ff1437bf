import { html } from "hono/html";
import type { Content, Html } from "../../operator/reports/chart.js";
import { shorten } from "../../utils/shorten.js";
import type { PageRequest } from "./request.js";

const EXPLORER = "https://gnosisscan.io";

export function marketLink({ to }: PageRequest, row: { market: string; title: string }): Html {
  return html`<a href="${to(`/bets/${row.market}`)}">${shorten(row.title || row.market, 200)}</a>`;
}

export function wakingLink({ to }: PageRequest, id: number | null): Content {
  return id === null ? "by hand" : html`<a href="${to(`/wakings/${id}`)}">waking ${id}</a>`;
}

/** No explorer knows of a local chain or a fork. */
export function onChain({ store }: PageRequest, kind: "tx" | "address", id: string): Html {
  const text = html`<code class="hash">${id}</code>`;
  if (store.network !== "gnosis") return text;
  return html`<a href="${EXPLORER}/${kind}/${id}" rel="noreferrer">${text}</a>`;
}

export function promptLink({ to }: PageRequest, version: number | undefined): Content {
  if (version === undefined) return "none";
  return html`<a href="${to(`/prompt/${version}`)}">version ${version}</a>`;
}

/** A link if `url` is a web address, and plain text if it is anything else. */
export function outsideLink(url: string, label: string): Html {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed?.protocol !== "https:" && parsed?.protocol !== "http:")
    return html`${label} <span class="quiet">${shorten(url, 80)}</span>`;
  return html`<a href="${parsed.href}" rel="noreferrer">${label}</a> <span class="quiet">${parsed.host}</span>`;
}
