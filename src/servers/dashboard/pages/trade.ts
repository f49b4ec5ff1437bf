import { html } from "hono/html";
import { findWaking, pageSteps, type StepRow, WATCHER } from "../../../memory/history/wakings.js";
import { listPromptUsage, UNPROMPTED } from "../../../memory/promptUsage.js";
import type { Html } from "../../../operator/reports/chart.js";
import type { Store } from "../../../store/store.js";
import { max, min } from "../../../utils/amounts.js";
import type { Attempt } from "../../../wallet/transactions/journal.js";
import { day, money } from "../format.js";
import { facts } from "../parts.js";
import type { PageRequest } from "../request.js";
import { STEPS_A_PAGE } from "./waking.js";

type TradeOrigin = {
  /** A model, a brain, `operator` or `withdrawal`. */
  by: string;
  /** Its number in the waking. Unknown if the process died before the step was over. */
  step?: number | undefined;
  /** What the brain wrote with that step, or else last wrote since its trade before. */
  said?: string | null | undefined;
  task?: string | null | undefined;
};

const TRADERS: Record<string, string> = {
  operator: "You, by hand",
  withdrawal: "Your withdrawal",
  upkeep: "Upkeep",
  reflex: "The reflex, by plain rules",
};

const TRADES = ["BuyYes", "BuyNo", "SellYes", "SellNo"];
/** More than a waking takes. */
const ALL_STEPS = { page: 1, size: 10_000 };

/** Who bought or sold, and on what grounds. */
export async function viewTrade({ store, to }: PageRequest, trade: Attempt): Promise<Html> {
  const { by, step, said, task } = await trace(store, trade);
  const { waking } = trade;
  const isBuy = trade.step === "buy";
  const stake = BigInt(trade.stake);
  const earned = max(0n, min(stake, BigInt(trade.earned)));
  const page = step && step > STEPS_A_PAGE ? Math.ceil(step / STEPS_A_PAGE) : undefined;
  const link = `${to(`/wakings/${waking}`, { page })}${step ? `#step-${step}` : ""}`;
  const rest = waking === null ? "your own choice" : "exploring";
  const grounds = [
    earned > 0n && `${money(earned)} earned by a record`,
    stake > earned && `${money(stake - earned)} ${rest}`,
  ];
  return html`<article class="trade">${facts([
    [isBuy ? "Placed by" : "Sold by", TRADERS[by] ?? by],
    isBuy && ["Stake", money(stake), grounds.filter(Boolean).join(", ")],
    [
      "When",
      day(trade.signedAt),
      waking !== null && html`<a href="${link}">waking ${waking}${step && `, step ${step}`}</a>`,
    ],
  ])}
    ${task && html`<h3>Its task</h3><p class="prose">${task}</p>`}
    ${waking !== null && html`<h3>Why</h3>${said ? html`<p class="prose said">${said}</p>` : html`<p class="quiet">It wrote no reason. ${earned > 0n ? "The stake follows from the forecast below." : "The steps before this one show what it looked at."}</p>`}`}</article>`;
}

/** Finds the step that asked for a trade. */
async function trace(store: Store, { id, waking, payer }: Attempt): Promise<TradeOrigin> {
  if (waking === null || payer !== "brain") return { by: payer };
  const { brain = payer, model, task } = (await findWaking(store, waking)) ?? {};
  const steps = (await pageSteps(store, { waking, ...ALL_STEPS })).rows;
  const step = steps.find(({ nextTransaction }) => (nextTransaction ?? 0) > id);
  // The reflex places its bets before any brain has been given a prompt.
  const usages = await listPromptUsage(store, { waking });
  const isReflex = usages.length > 0 && usages.every((it) => it.firstTransaction > id);
  return {
    by: isReflex || [UNPROMPTED, WATCHER].includes(brain) ? UNPROMPTED : (model ?? brain),
    step: step?.number,
    said: step && findWords(steps, step),
    task: isReflex ? null : task,
  };
}

/** A model often reasons while it looks, and then trades without a word. */
function findWords(steps: readonly StepRow[], trade: StepRow): string | null | undefined {
  const before = steps.filter(({ number }) => number < trade.number);
  const last = before.findLastIndex((it) => it.ok && TRADES.includes(it.function));
  return [...before.slice(last + 1), trade].findLast(({ text }) => text)?.text;
}
