import { html } from "hono/html";
import {
  listEvents,
  pageSteps,
  type StepRow,
  type Trace,
} from "../../../memory/history/wakings.js";
import { bar, type Content, chart, type Html } from "../../../operator/reports/chart.js";
import { listMoves, type MoneyMove } from "../../../operator/reports/moves.js";
import { findWakingRow } from "../../../operator/reports/wakings.js";
import { sum } from "../../../utils/amounts.js";
import { count } from "../../../utils/pluralise.js";
import { shorten } from "../../../utils/shorten.js";
import { ago, duration, figure, money } from "../format.js";
import { marketLink, onChain, promptLink } from "../links.js";
import { badge, empty, facts, folded, paged, panel, table } from "../parts.js";
import type { PageContent, PageRequest } from "../request.js";
import { causeOf, hasFailed, outcomeBadge } from "./wakings.js";

/** An adaptation or a verdict. */
type Mark = Trace["events"][number];

export const STEPS_A_PAGE = 200;
const PREVIEW = 240;

export async function waking(request: PageRequest, path: string): Promise<PageContent | undefined> {
  const { store } = request;
  const id = Number(path);
  const waking = await findWakingRow(store, id);
  if (!waking) return undefined;
  const steps = await pageSteps(store, { waking: id, page: request.page(), size: STEPS_A_PAGE });
  const before = (steps.number - 1) * STEPS_A_PAGE;
  // The last verdict comes after the last step.
  const last = before + steps.rows.length + (steps.hasMore ? 0 : 1);
  const marks = (await listEvents(store, id)).filter(({ step }) => step > before && step <= last);
  const movements = await listMoves(store, id);
  const { task, answer, briefing, state, startedAt, endedAt } = waking;
  const items = [
    ...marks.map((mark, index) => ({ at: mark.step, item: viewMark(mark, index) })),
    ...steps.rows.map((step) => ({ at: step.number, item: viewStep(step) })),
  ].sort((a, b) => a.at - b.at);
  const list = html`<ol class="steps">${items.map(({ item }) => item)}</ol>`;
  const upkeep = movements.filter(({ isUpkeep }) => isUpkeep);
  const trades = movements.filter(({ isUpkeep }) => !isUpkeep);
  const reason = causeOf(waking);
  const cause = reason && request.advise(reason);
  const quote = (label: string, text: Content) =>
    text && html`<h3>${label}</h3><p class="prose">${text}</p>`;
  const none = state === "running" ? "Its steps appear here as it takes them." : "It took no step.";

  return {
    title: `Waking ${id}`,
    heading: html`Waking ${id} ${outcomeBadge(waking)}`,
    lead: html`Began ${ago(startedAt)}${endedAt && `, and took ${duration(endedAt - startedAt)}`}.`,
    body: [
      hasFailed(waking) &&
        panel("What went wrong", html`<p class="prose">${cause ?? "No cause was recorded."}</p>`),
      panel("In brief", [
        facts([
          ["Brain", waking.model ?? waking.brain],
          ["Prompt", promptLink(request, waking.promptVersion)],
          ["Steps", figure(waking.steps)],
          [
            "Tokens",
            figure(waking.inputTokens + waking.outputTokens),
            count(waking.llmCalls, "model call"),
          ],
          ["Thinking", money(BigInt(waking.cost))],
          ["Gas", money(sum(movements.map(({ gas }) => gas)))],
        ]),
        briefing && folded("What it was told on waking", briefing),
        [
          quote("Task", task),
          quote("Answer", answer),
          !hasFailed(waking) && quote("Why it ended", cause),
        ],
      ]),
      steps.rows.length > 0 &&
        panel(
          "Precision",
          plotPrecision(steps.rows, marks),
          "It rises while calls go as expected, and falls on a surprise.",
        ),
      panel("Step by step", paged(request, steps, items.length > 0 ? list : empty(none))),
      panel(
        "Upkeep",
        viewMoves(request, upkeep),
        "Chores done before the steps, with no thinking.",
      ),
      trades.length > 0 && panel("Transactions of its steps", viewMoves(request, trades)),
    ],
  };
}

function viewMoves(request: PageRequest, moves: MoneyMove[]): Html {
  return table(moves, {
    key: (move) => `move-${move.hash ?? move.market?.market ?? moves.indexOf(move)}`,
    none: "None was due.",
    columns: [
      [
        "What",
        ({ what, market, hash }) =>
          html`${what} ${market && marketLink(request, market)}${hash && html`<br>${onChain(request, "tx", hash)}`}`,
        "wide",
      ],
      ["Status", ({ status }) => badge(status)],
      ["Amount", ({ amount }) => (amount === 0n ? "–" : money(amount)), "number"],
      ["Gas", ({ gas }) => money(gas), "number"],
    ],
  });
}

function plotPrecision(rows: StepRow[], marks: Mark[]): Html {
  const [first, last] = [rows[0]?.number ?? 1, rows.at(-1)?.number ?? 1];
  const stride = Math.ceil(rows.length / 8);
  const points = rows.map(({ number, precision, ok, function: name }) => ({
    x: number,
    y: precision,
    kind: ok ? "ours" : "bad",
    note: `Step ${number}, ${shorten(name, 40)}: ${precision.toFixed(2)}`,
  }));
  return chart({
    label: "Precision after each step. The list of steps has the figures.",
    size: "short",
    x: {
      from: first - 0.6,
      to: last + 0.6,
      ticks: points.filter((_, n) => n % stride === 0).map(({ x }) => [x, `${x}`]),
    },
    y: { from: 0, to: 1, ticks: [0, 0.5, 1].map((value) => [value, `${value}`]) },
    lines: [{ kind: "ours", points }],
    marks: marks.map((mark) => ({ x: mark.step - 0.5, kind: mark.type, note: nameMark(mark) })),
    legend: [
      ["ours", "Precision"],
      ["bad", "Failed call"],
      ["adaptation", "Adaptation"],
      ["verdict", "The judge"],
    ],
  });
}

function viewStep(step: StepRow): Html {
  const { number, ok, failure, text, output, precision } = step;
  const args = ["null", "{}", "[]"].includes(step.args) ? "" : step.args;
  const isLong = args.length > PREVIEW || output.length > PREVIEW;
  return html`<li id="step-${number}" class="${!ok && "failed"}"><span class="index">${number}</span><div>
    ${text && html`<p class="prose said">${text}</p>`}
    <p class="call"><code><b>${step.function}</b>(${shorten(args, PREVIEW)})</code> ${!ok && badge(failure ?? "failed", "bad")}</p>
    ${output && html`<pre>${shorten(output, PREVIEW)}</pre>`}
    ${isLong && folded("In full", [args, output].filter(Boolean).join("\n\n"))}</div>
    <p class="gauge" title="Precision after this step">${bar(precision)} ${precision.toFixed(2)}<small>${duration(step.ms)}</small></p></li>`;
}

function viewMark(mark: Mark, index: number): Html {
  return html`<li id="mark-${index}" class="event ${mark.type}"><span class="index" aria-hidden="true">◆</span>
    <div><p><b>${nameMark(mark)}</b></p>${explainMark(mark)}</div></li>`;
}

function nameMark(mark: Mark): string {
  if (mark.type === "adaptation") return `Adapted, at precision ${mark.precision.toFixed(2)}`;
  if (mark.impossible) return "The judge agreed that the task cannot be done";
  return `Attempt ${mark.attempt} ${mark.passed ? "passed" : "did not pass"} the judge`;
}

function explainMark(mark: Mark): Content {
  if (mark.type === "verdict") return html`<p class="prose">${mark.critique}</p>`;
  const candidates = mark.candidates.map(
    ({ function: name, freeEnergy }, index) =>
      html`<p><code>${name}</code> <span class="quiet">free energy ${freeEnergy.toFixed(2)}</span> ${index === mark.chosen && badge("chosen", "good")}</p>`,
  );
  return [mark.failing.length > 0 && html`<p>Failing: ${mark.failing.join(", ")}</p>`, candidates];
}
