import { html } from "hono/html";
import type { FunctionView, RuleView } from "../../../context.js";
import { getFunctionRecords } from "../../../memory/history/functionRecords.js";
import { listRepeats } from "../../../memory/timers.js";
import { bar, type Content, type Html } from "../../../operator/reports/chart.js";
import { FEW_FORECASTS } from "../../../operator/reports/forecasts.js";
import { reportRules } from "../../../operator/reports/rules.js";
import { reportSavedFunctions } from "../../../operator/reports/savedFunctions.js";
import { count } from "../../../utils/pluralise.js";
import { toSeconds } from "../../../utils/time.js";
import { day, duration, figure, gain, percent } from "../format.js";
import { badge, facts, pagedList, panel, table } from "../parts.js";
import type { PageContent, PageRequest } from "../request.js";

const PAGE_SIZE = 20;

export async function rules(request: PageRequest): Promise<PageContent> {
  const all = await reportRules(request.store);
  const none = "It has written no rule yet.";
  return {
    title: "Rules",
    lead: "Small programs that the agent wrote. Each version earns trust only from markets that resolved after it was saved.",
    body: pagedList(request, all, { size: PAGE_SIZE, view: viewRule, none }),
  };
}

export async function functions(request: PageRequest): Promise<PageContent> {
  const { store } = request;
  const rows = Object.entries(await getFunctionRecords(store))
    .map(([name, record]) => ({ name, ...record, rate: record.successes / record.calls }))
    .sort((a, b) => b.calls - a.calls);
  const most = rows[0]?.calls ?? 1;
  const records = table(rows, {
    key: ({ name }) => `function-${name}`,
    none: "Each Function gets a line here once a waking has called it.",
    columns: [
      ["Function", ({ name }) => html`<code>${name}</code>`, "wide"],
      ["Calls", ({ calls }) => html`${bar(calls / most, "guide")} ${figure(calls)}`],
      [
        "Succeeded",
        // Rounded down, so that 100% means no failure at all.
        ({ rate, successes, calls }) =>
          html`${bar(rate, rate < 0.5 ? "bad" : "ours")} ${Math.floor((100 * successes) / calls)}%`,
      ],
      ["Precision", ({ precision }) => precision.toFixed(2), "number"],
      ["Mean time", ({ ms, calls }) => duration(ms / calls), "number"],
    ],
  });
  const repeats = await listRepeats(store);
  const timers = table(repeats, {
    key: (timer) => `timer-${repeats.indexOf(timer)}`,
    columns: [
      ["Call", ({ call }) => html`<code>${call}</code>`, "wide"],
      ["Hours between", ({ hours }) => `${hours}`, "number"],
      ["Failures in a row", ({ faults }) => figure(faults), "number"],
    ],
  });
  return {
    title: "Functions",
    lead: "What it reaches for, and how often that works.",
    body: [
      panel("Over all wakings", records, "Precision is how far it has come to rely on each."),
      repeats.length > 0 && panel("Timers", timers, "The calls that the model has set to repeat."),
      pagedList(request, await reportSavedFunctions(store), {
        size: PAGE_SIZE,
        view: viewFunction,
      }),
    ],
  };
}

function viewRule(rule: RuleView): Html {
  const { active, resolved, pending, brier, marketBrier, bets, openBets } = rule;
  const settled = bets - openBets;
  const record = facts([
    ["Saved", day(toSeconds(rule.savedAt))],
    ["Resolved", figure(resolved), `${figure(pending)} pending`],
    resolved > 0 && [
      "Brier score",
      brier?.toFixed(3),
      `the market’s ${marketBrier?.toFixed(3)}${resolved < FEW_FORECASTS ? ", too few to tell" : ""}`,
    ],
    active && ["Trust", percent(rule.trust)],
    ["Bets", figure(bets), bets > 0 && `${figure(openBets)} open`],
    [
      "Profit",
      settled > 0 ? gain(rule.profit) : "–",
      settled > 0 ? `on ${count(settled, "settled bet")}, before gas` : "none has settled",
    ],
  ]);
  return viewCode(rule, record);
}

function viewFunction(saved: FunctionView): Html {
  const { active, failure } = saved;
  return viewCode(saved, [
    active && failure && html`<p class="quiet">It last failed with: ${failure}</p>`,
    facts([
      ["Written by the agent", day(toSeconds(saved.savedAt))],
      ["Calls", figure(saved.calls)],
      ["Failures", figure(saved.failures)],
    ]),
  ]);
}

function viewCode(saved: RuleView | FunctionView, record: Content): Html {
  const { name, version, code, active, reason } = saved;
  const body = [
    "description" in saved && html`<p class="prose said">${saved.description}</p>`,
    html`<pre>${code}</pre>`,
    !active && html`<p class="quiet">Retired, because ${reason}.</p>`,
    record,
  ];
  return panel(`${name}, version ${version}`, body, badge(active ? "active" : "retired"));
}
