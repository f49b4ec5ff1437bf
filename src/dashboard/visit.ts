import type { Report } from "../life/reports/report.js";
import type { Content } from "./format.js";

type Query = Record<string, string | number | undefined>;

/** One request, for one agent. */
export type Visit = {
  report: Report;
  /** All agents in the store. */
  reports: Report[];
  path: string;
  /** The page of a list that the query's `key` asks for, from 1. */
  page(key?: string): number;
  /** An address in the dashboard that stays with this agent. */
  to(path: string, query?: Query): string;
};

export type View = { title: string; body: Content };

export function createVisit(
  url: URL,
  { report, reports }: Pick<Visit, "report" | "reports">,
): Visit {
  const agent = url.searchParams.get("agent") ?? undefined;
  return {
    report,
    reports,
    path: url.pathname,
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
