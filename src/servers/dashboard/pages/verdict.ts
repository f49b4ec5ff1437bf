import { html } from "hono/html";
import { bar, type Html } from "../../../operator/reports/chart.js";
import { ANSWERS, explainVerdict } from "../../../operator/reports/describeVerdict.js";
import type { LastStatus } from "../../../operator/reports/lastStatus.js";
import { type ProfitVerdict, reportVerdict } from "../../../operator/reports/verdict.js";
import { explainReason, nameReason, reportWhy } from "../../../operator/reports/why.js";
import type { Store } from "../../../store/store.js";
import { count } from "../../../utils/pluralise.js";
import { figure, gain, money } from "../format.js";
import { empty, panel, table } from "../parts.js";
import type { PageRequest } from "../request.js";

const TONES = { earns: "good", loses: "bad", "too-early": "" };

/** By agent. A verdict reads every bet, and an open page asks again each second. */
const verdicts = new Map<string, { key: string; verdict: ProfitVerdict | undefined }>();

/** The verdict with each forecaster's part in it, beside why markets got no bet. */
export async function viewVerdict(request: PageRequest, seen: LastStatus): Promise<Html> {
  const verdict = await getVerdict(request.store, seen);
  const finding = verdict && [
    html`<p class="finding ${TONES[verdict.answer]}">${ANSWERS[verdict.answer]}</p>`,
    explainVerdict(verdict).map((line) => html`<p class="prose">${request.advise(line)}</p>`),
    verdict.forecasters.length > 0 && viewProfits(verdict),
  ];
  return html`<div class="split" id="results">${panel("Verdict", finding)}${await viewWhy(request)}</div>`;
}

async function getVerdict(store: Store, seen: LastStatus): Promise<ProfitVerdict | undefined> {
  const key = `${seen.seenAt.getTime()} ${seen.books.thinking}`;
  if (verdicts.get(store.agent)?.key !== key)
    verdicts.set(store.agent, { key, verdict: await reportVerdict(store) });
  return verdicts.get(store.agent)?.verdict;
}

function viewProfits({ forecasters }: ProfitVerdict): Html {
  return table(forecasters, {
    key: ({ name }) => `profit-${encodeURIComponent(name)}`,
    columns: [
      ["Forecaster", ({ name }) => name, "wide"],
      ["Settled", ({ bets }) => figure(bets), "number"],
      ["Open", ({ open }) => figure(open), "number"],
      ["Profit", ({ bets, profit }) => (bets > 0 ? gain(profit) : "–"), "number"],
      ["Thinking", ({ cost }) => money(cost), "number"],
    ],
  });
}

async function viewWhy({ store }: PageRequest): Promise<Html> {
  const { bets, reasons } = await reportWhy(store);
  const most = reasons[0]?.markets ?? 1;
  const items = reasons.map(
    (it) =>
      html`<li><p>${nameReason(it)} <span>${bar(it.markets / most, "guide")} ${figure(it.markets)}</span></p><small>${explainReason(it)}</small></li>`,
  );
  return panel(
    "Why no bet",
    items.length > 0 ? html`<ul class="reasons">${items}</ul>` : empty("It passed no market over."),
    `In its last day it bet on ${count(bets, "market")}.`,
  );
}
