import { html } from "hono/html";
import { listNotesCards, type ScoredNotes } from "../../../forecasting/notesCards.js";
import { listPromptCards, type ScoredPrompt } from "../../../operator/promptCards.js";
import type { Content, Html } from "../../../operator/reports/chart.js";
import { count } from "../../../utils/pluralise.js";
import { viewDiff } from "../diff.js";
import { ago, figure, gain, money, percent } from "../format.js";
import { wakingLink } from "../links.js";
import { badge, facts, folded, pagedList, panel } from "../parts.js";
import type { PageContent, PageRequest } from "../request.js";

type Version = ScoredPrompt | ScoredNotes;

const AUTHORS: Record<Version["author"], string> = {
  birth: "Given at birth",
  agent: "Written by the agent",
  operator: "Set by the operator",
  probation: "Restored by probation",
};

export async function prompt(request: PageRequest): Promise<PageContent> {
  const none = "It is given its first prompt when it first wakes.";
  return {
    title: "Prompt",
    lead: "How its own part of the system prompt has changed, and what came of each version.",
    body: viewVersions(request, await listPromptCards(request.store), none),
  };
}

export async function promptVersion(
  request: PageRequest,
  id: string,
): Promise<PageContent | undefined> {
  const all = await listPromptCards(request.store);
  const shown = all.find(({ version }) => version === Number(id));
  const lead = html`One of <a href="${request.to("/prompt")}">${count(all.length, "version")}</a>.`;
  return shown && { title: "Prompt", lead, body: viewVersion(request, shown, all) };
}

export async function notes(request: PageRequest): Promise<PageContent> {
  const none = "It has written no notes for its forecaster.";
  return {
    title: "Notes",
    lead: "What it tells its forecaster, and how the forecasts did with each version.",
    body: viewVersions(request, await listNotesCards(request.store), none),
  };
}

/** `all` are the versions of one text, oldest first. The newest is shown first. */
function viewVersions(request: PageRequest, all: Version[], none: string): Content {
  const view = (shown: Version) => viewVersion(request, shown, all);
  return pagedList(request, all.toReversed(), { size: 10, view, none });
}

function viewVersion(request: PageRequest, shown: Version, all: Version[]): Html {
  const { version, text, author, waking, createdAt } = shown;
  const { note, standing, scores } =
    "standing" in shown
      ? { ...shown, scores: viewPromptCard(shown) }
      : { note: null, standing: shown.failure && "rolled back", scores: viewNotesCard(shown) };
  const before = all.findLast((it) => it.version < version);
  return panel(
    `Version ${version}`,
    [scores, viewDiff(before?.text ?? "", text), before && folded("The whole text", text)],
    html`${AUTHORS[author]}${waking !== null && html` in ${wakingLink(request, waking)}`}, ${ago(createdAt)}${note && ` (${note})`}
      ${standing && badge(standing)} ${version === all.at(-1)?.version && badge("in force")}`,
  );
}

function viewNotesCard({ card, failure }: ScoredNotes): Content {
  const scores = facts([
    ["Resolved forecasts", figure(card.forecasts)],
    ["Brier score", card.brier?.toFixed(3) ?? "–"],
    ["The market's", card.marketBrier?.toFixed(3) ?? "–"],
  ]);
  return [scores, failure !== null && html`<p>Rolled back: ${failure}.</p>`];
}

function viewPromptCard({ card }: ScoredPrompt): Html {
  const ofSteps = (amount: number) => (card.steps ? percent(amount / card.steps) : "–");
  return facts([
    ["Wakings", figure(card.wakings), `${figure(card.loops)} stuck`],
    ["Errors", ofSteps(card.errors), `of ${count(card.steps, "step")}`],
    ["Refusals", ofSteps(card.refusals)],
    [
      "Own Brier score",
      card.brier?.toFixed(3) ?? "–",
      card.forecasts > 0 &&
        `market ${card.marketBrier?.toFixed(3)}, on ${count(card.forecasts, "forecast")}`,
    ],
    ["Profit", card.bets ? gain(card.profit) : "–", `on ${count(card.bets, "settled bet")}`],
    ["Thinking", money(card.cost)],
  ]);
}
