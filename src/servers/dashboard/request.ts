import { html } from "hono/html";
import type { Content, Html } from "../../operator/reports/chart.js";
import type { Subject } from "../../operator/reports/openReports.js";
import { formatAdvice, formatCommand, selectAgent } from "../../settings/formatCommand.js";
import type { Settings } from "../../settings/load.js";
import { withCode } from "./format.js";

type Query = Record<string, string | number | undefined>;

/** One request, for one agent. */
export type PageRequest = {
  store: Subject;
  /** All agents in the store. */
  stores: Subject[];
  settings: Settings;
  path: string;
  /** The page of a list that the query's `key` asks for, from 1. */
  page(key?: string): number;
  /** An address in the dashboard that stays with this agent. */
  to(path: string, query?: Query): string;
  /** A command for this agent, as the operator has to type it. */
  command(words: string): Html;
  /** Stored text, with each command in it spelt likewise. */
  advise(text: string): Content;
};

/** With a `lead`, the page opens with its `heading`, by default its title, and that line. */
export type PageContent = { title: string; heading?: Content; lead?: Content; body: Content };

export function createPageRequest(
  url: URL,
  subjects: Pick<PageRequest, "store" | "stores" | "settings">,
): PageRequest {
  const { store, settings } = subjects;
  const agent = url.searchParams.get("agent") ?? undefined;
  return {
    ...subjects,
    path: url.pathname,
    command: (words) => html`<code>${formatCommand(settings, words, selectAgent(store))}</code>`,
    advise: (text) => withCode(formatAdvice(settings, text, selectAgent(store))),
    page: (key = "page") =>
      Number(/^[1-9]\d{0,6}$/.exec(url.searchParams.get(key) ?? "")?.[0] ?? 1),
    to(path, query) {
      const search = new URLSearchParams();
      for (const [key, value] of Object.entries({ agent, ...query }))
        if (value !== undefined) search.set(key, `${value}`);
      return search.size > 0 ? `${path}?${search}` : path;
    },
  };
}
