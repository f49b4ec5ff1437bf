import { structuredPatch } from "diff";
import type { PromptVersion } from "../../context.js";
import type { ScoredNotes } from "../../forecasting/notesCards.js";
import type { TextVersion } from "../../memory/texts.js";
import type { ScoredPrompt } from "../../operator/promptCards.js";
import { showXdai } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { showTime } from "../../utils/time.js";
import type { Screen } from "../output.js";
import { indent, sections } from "./layout.js";

export type PromptChange = { before: PromptVersion; after: PromptVersion };

/** Changed lines marked `-` and `+`, with two lines around them. Empty when the texts are equal. */
export function diffPrompts({ before, after }: PromptChange): string {
  const lines = ({ text }: PromptVersion) => `${text.replace(/\n$/, "")}\n`;
  const { hunks } = structuredPatch("", "", lines(before), lines(after), "", "", { context: 2 });
  return hunks.map((hunk) => hunk.lines.join("\n")).join("\n …\n");
}

export function viewPromptChange(change: PromptChange, { paint }: Screen): string {
  const [from, to] = [change.before.version, change.after.version];
  const title = `${paint("bold", "Prompt")}, version ${from === to ? to : `${from} → ${to}`}`;
  const diff = diffPrompts(change)
    .replace(/^-.*/gm, (line) => paint("red", line))
    .replace(/^\+.*/gm, (line) => paint("green", line));
  return diff ? `${title}\n${indent(diff)}` : `${title}: no change.`;
}

export function viewPromptCards(versions: ScoredPrompt[], screen: Screen): string {
  return sections(
    ...versions.map((it) => viewVersion(it, [it.note, ...describeCard(it.card)], screen)),
  );
}

export function viewNotes(versions: ScoredNotes[], screen: Screen): string {
  if (versions.length === 0) return "The agent has written no notes for its forecaster.";
  return sections(
    ...versions.map((notes) => {
      const { text, failure, card } = notes;
      const place = notes === versions.at(-1) ? "in force" : "replaced";
      const lines = [
        text ? text.replace(/^/gm, "> ") : "No notes.",
        describeBrier(card),
        failure && `Rolled back: ${failure}.`,
      ];
      return viewVersion({ ...notes, standing: failure ? "rolled back" : place }, lines, screen);
    }),
  );
}

function viewVersion(
  shown: Omit<TextVersion, "note"> & { standing: string },
  lines: (string | false | null)[],
  { paint }: Screen,
): string {
  const { version, standing, author, waking, createdAt } = shown;
  const origin = `by ${author}${waking === null ? "" : ` in waking ${waking}`}, ${showTime(createdAt)} UTC`;
  const title = `${paint("bold", `Version ${version}`)}  ${standing}  ${paint("dim", origin)}`;
  return `${title}\n${indent(lines.filter(Boolean).join("\n"))}`;
}

function describeCard(card: ScoredPrompt["card"]): (string | false)[] {
  const { wakings, loops, steps, errors, refusals, cost, bets, profit } = card;
  return [
    wakings === 0
      ? "No waking has run to its end on it."
      : `${count(wakings, "waking")}, ${loops} stuck; ${count(steps, "step")}, ${count(errors, "error")}, ${count(refusals, "refusal")}; cost ${showXdai(cost)} xDAI`,
    describeBrier(card, " of its own"),
    bets > 0 && `${count(bets, "closed bet")}: profit ${showXdai(profit)} xDAI`,
  ];
}

function describeBrier(card: ScoredNotes["card"], whose = ""): string | false {
  const scores = `Brier ${card.brier?.toFixed(3)}, the market's ${card.marketBrier?.toFixed(3)}`;
  return card.forecasts > 0 && `${count(card.forecasts, "resolved forecast")}${whose}: ${scores}`;
}
