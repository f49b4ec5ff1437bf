import { html } from "hono/html";
import { count } from "../../count.js";
import type { ScoredPrompt } from "../../life/promptCards.js";
import { viewDiff } from "../diff.js";
import { ago, figure, gain, type Html, money, percent } from "../format.js";
import { badge, empty, facts, folded, heading, pager, panel, wakingLink } from "../parts.js";
import type { View, Visit } from "../visit.js";

const SIZE = 10;
const AUTHORS: Record<string, string> = {
  birth: "Given at birth",
  agent: "Written by the agent",
  operator: "Set by the operator",
  probation: "Restored by probation",
};

/** Every version, newest first, or only the one asked for. */
export async function prompt(visit: Visit, version?: number): Promise<View | undefined> {
  const all = (await visit.report.prompts()).reverse();
  const number = visit.page();
  const rows =
    version === undefined
      ? all.slice((number - 1) * SIZE, number * SIZE)
      : all.filter((it) => it.version === version);
  if (version !== undefined && rows.length === 0) return undefined;
  const lead =
    version === undefined
      ? "How its own part of the system prompt has changed, and what came of each version."
      : html`One of <a href="${visit.to("/prompt")}">${count(all.length, "version")}</a>.`;
  return {
    title: "Prompt",
    body: [
      heading("Prompt", lead),
      all.length === 0 && empty("It is given its first prompt when it first wakes."),
      rows.map((row) => viewVersion(visit, row, all)),
      version === undefined && pager(visit, { rows, number, hasMore: all.length > number * SIZE }),
    ],
  };
}

function viewVersion(visit: Visit, prompt: ScoredPrompt, all: ScoredPrompt[]): Html {
  const { version, text, author, waking, note, createdAt, standing, card } = prompt;
  const before = all.find((it) => it.version < version);
  const ofSteps = (amount: number) => (card.steps ? percent(amount / card.steps) : "–");
  const scores = facts([
    ["Wakings", figure(card.wakings), `${figure(card.loops)} stuck`],
    ["Errors", ofSteps(card.errors), `of ${count(card.steps, "step")}`],
    ["Refusals", ofSteps(card.refusals)],
    [
      "Brier score",
      card.brier?.toFixed(3) ?? "–",
      card.forecasts > 0 &&
        `market ${card.marketBrier?.toFixed(3)}, on ${count(card.forecasts, "forecast")}`,
    ],
    ["Profit", card.bets ? gain(card.profit) : "–", `on ${count(card.bets, "bet")}`],
    ["Thinking", money(card.cost)],
  ]);
  return panel(
    `Version ${version}`,
    [scores, viewDiff(before?.text ?? "", text), before && folded("The whole text", text)],
    html`${AUTHORS[author] ?? author}${waking !== null && html` in ${wakingLink(visit, waking)}`}, ${ago(createdAt)}${note && ` (${note})`}
      ${badge(standing)} ${prompt === all[0] && badge("in force")}`,
  );
}
