import { html } from "hono/html";
import type { Content } from "../../operator/reports/chart.js";
import { showXdai } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { showDays } from "../../utils/time.js";

const UNKNOWN = html`<span class="quiet">unknown</span>`;
const DAYS = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export function money(wei: bigint | undefined): Content {
  return wei === undefined ? UNKNOWN : showXdai(wei).replace("-", "−");
}

/** With its sign, in the colour of a gain or a loss. */
export function gain(wei: bigint | undefined): Content {
  if (!wei) return money(wei);
  return html`<span class="${wei > 0n ? "good" : "bad"}">${wei > 0n && "+"}${money(wei)}</span>`;
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function figure(amount: number): string {
  return amount.toLocaleString("en-US");
}

export function runway(days: number | undefined): Content {
  return days === undefined ? UNKNOWN : showDays(days);
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** Chain time as a day in UTC. A local chain runs ahead of the wall clock, so it is never "ago". */
export function day(seconds: number): string {
  const date = new Date(seconds * 1000);
  // A market's creator chooses its closing time, and may choose one that no calendar has.
  if (Number.isNaN(date.getTime())) return "never";
  return DAYS.format(date);
}

/** Wall-clock time, with the exact moment as its tooltip. */
export function ago(when: Date | number | undefined): Content {
  if (when === undefined) return "never";
  const date = new Date(when);
  const seconds = (Date.now() - date.getTime()) / 1000;
  const unit = UNITS.find(([, size]) => seconds >= size);
  const text = unit ? `${count(Math.floor(seconds / unit[1]), unit[0])} ago` : "just now";
  return html`<time datetime="${date.toISOString()}" title="${date.toUTCString()}">${text}</time>`;
}

/** Text in which what stands between backticks is code. */
export function withCode(text: string): Content {
  return text.split(/`([^`]+)`/).map((part, n) => (n % 2 ? html`<code>${part}</code>` : part));
}
