import type { MarketClient } from "../../markets/client.js";
import type { Portfolio } from "../../markets/finances.js";
import { priceOf } from "../../markets/pool.js";
import { getSettledBets } from "../../markets/positions.js";
import { readMarkets } from "../../markets/venue.js";
import { whyNotBuy, whyNotSell } from "../../markets/vet.js";
import { getOpenGoal, isGoalDue } from "../../memory/goals.js";
import { listNews } from "../../memory/news.js";
import { getPrompt, listPromptsAfter } from "../../memory/prompt.js";
import { alarm } from "../../memory/timers.js";
import type { Settings } from "../../settings/load.js";
import { listOpenMarkets } from "../../store/catalogue.js";
import { defineState } from "../../store/state.js";
import type { Store } from "../../store/store.js";
import { openPanel, type Panel } from "../../trading/panel.js";
import { DAY } from "../../utils/time.js";
import { isStopped } from "../../wallet/stops.js";
import { asReflex } from "./betByReflex.js";
import type { WakingState } from "./waking.js";

/** A held market's price must move this far to be news. */
const PRICE_MOVE = 0.1;
/** Fewer outcomes than this show no pattern. */
const REVIEW_SIZE = 30;
/** However little the reviews have taught, the world may have changed since. */
const LONGEST_REST = 30 * DAY;
/** Trust flickers just above 0, so it counts as gained only from here, and as lost only at 0. */
const TRUSTED = 0.05;

/** The world as a brain last saw it. Times are the chain's. */
type Seen = Record<"block" | "time" | "promptVersion", number> & {
  deposits: bigint;
  /** Whether any stop held. */
  isDrawnDown: boolean;
  prices: Record<string, number>;
};

/** What the model had learned from when it last thought. */
type Studied = Record<"promptVersion" | "trustChangedAt" | "reviewedAt", number> & {
  trusted: string[];
  /** Since trust last changed. Each doubles the outcomes that the next one waits for. */
  reviews: number;
};

/** `studied` is given when they are reasons to learn: what the model will know once it is told. */
type Reasons = { reasons: string[]; studied?: Studied };

const NEVER_STUDIED: Studied = {
  promptVersion: 0,
  trusted: [],
  trustChangedAt: 0,
  reviewedAt: 0,
  reviews: 0,
};

const seen = defineState<Seen>("seen");
const studied = defineState<Studied>("studied");

/** Whether this waking leaves new markets to the reflex, and wakes the brain only to learn. */
export function wakesToLearn(
  { WAKE_MODEL }: Settings,
  { ifNeeded, brain, extensions }: Pick<WakingState, "ifNeeded" | "brain" | "extensions">,
): boolean {
  // A brain that was handed in may be the only one who trades.
  const mode = WAKE_MODEL ?? (extensions.brain ? "on-change" : "to-learn");
  return Boolean(ifNeeded) && brain !== "reflex" && mode === "to-learn";
}

/** What has happened since a brain last thought that `WAKE_MODEL` finds worth paying for. */
export async function listReasons(waking: WakingState, portfolio: Portfolio): Promise<Reasons> {
  const { settings, store, extensions, marketClient } = waking;
  const now = portfolio.snapshot.head.time;
  const asked = await alarm.get(store);
  if (asked && now < asked.at) {
    // While the model sleeps, the other reasons wait for it.
    const news = await listNewsReasons(store, (await seen.get(store)) ?? NEVER_STUDIED);
    if (news.length === 0) return { reasons: [] };
  }
  if (!wakesToLearn(settings, waking))
    return { reasons: await listChanges(marketClient, portfolio) };
  const panel = await openPanel(waking, { extensions, now });
  const stakers = panel.getStakers(asReflex(waking));
  return listReasonsToLearn(store, { panel, stakers, now });
}

/** The reasons that hold under either `WAKE_MODEL`. */
async function listCommonReasons(
  store: Store,
  { last, now }: { last: { promptVersion: number } | undefined; now: number },
): Promise<string[]> {
  const goal = await getOpenGoal(store);
  const asked = await alarm.get(store);
  // A goal that could not be judged stays open, and is a reason only once.
  const isGoalNews = goal && isGoalDue(goal, now) && !isGoalDue(goal, await lastThoughtAt(store));
  return [
    !last && "you have not studied yet",
    isGoalNews && "your goal is due",
    asked && asked.at <= now && "you asked to be",
    ...(await listNewsReasons(store, last)),
  ].filter((reason) => typeof reason === "string");
}

async function listNewsReasons(
  store: Store,
  last: { promptVersion: number } | undefined,
): Promise<string[]> {
  const prompts = last ? await listPromptsAfter(store, last.promptVersion) : [];
  return [
    (await listNews(store)).some(({ wakes }) => wakes) && "there is news below",
    prompts.some(({ author }) => author === "operator") && "your operator has changed your prompt",
  ].filter((reason) => typeof reason === "string");
}

async function listChanges(marketClient: MarketClient, portfolio: Portfolio): Promise<string[]> {
  const { store, rules } = marketClient;
  const { head } = portfolio.snapshot;
  const last = await seen.get(store);
  const reasons = await listCommonReasons(store, { last, now: head.time });
  if (!last) return reasons;

  const hasMoved = ([market, price]: [string, number]) =>
    Math.abs(price - (last.prices[market] ?? price)) >= PRICE_MOVE;
  if (portfolio.totals.deposit > last.deposits) reasons.push("there has been a deposit");
  if (Object.entries(pricesOf(portfolio)).some(hasMoved)) reasons.push("a price has moved");
  if ((await getSettledBets(store, { since: last.time + 1 })).length > 0)
    reasons.push("a bet has settled");
  // The last reason takes a look at the chain.
  if (reasons.length > 0 || (await isStopped(store))) return reasons;
  if (last.isDrawnDown) return ["a stop has been lifted"];

  const open = await listOpenMarkets(store, { now: head.time });
  const markets = open.filter(({ block }) => block > last.block);
  const live = await readMarkets(marketClient, { markets, block: head.number });
  return live.some((market) => !whyNotBuy(market, rules)) ? ["there is a new market"] : [];
}

/** `stakers` are the forecasters whose trust matters. */
export async function listReasonsToLearn(
  store: Store,
  { panel, stakers, now }: { panel: Panel; stakers: readonly string[]; now: number },
): Promise<Required<Reasons>> {
  const last = await studied.get(store);
  const after = { ...NEVER_STUDIED, ...last };
  const reasons = await listCommonReasons(store, { last, now });

  if (now >= after.trustChangedAt + DAY) {
    const before = after.trusted;
    after.trusted = [];
    for (const name of stakers) {
      const { weight } = await panel.getTrust(name);
      if (before.includes(name) ? weight > 0 : weight >= TRUSTED) after.trusted.push(name);
    }
    const changes = [
      ...after.trusted.filter((it) => !before.includes(it)).map((it) => `${it} has gained trust`),
      ...before.filter((it) => !after.trusted.includes(it)).map((it) => `${it} has lost trust`),
    ];
    reasons.push(...changes);
    if (changes.length > 0) Object.assign(after, { trustChangedAt: now, reviews: 0 });
  }

  // Only a change of trust shows that there was something to learn. An edit or a new rule may be noise.
  const wanted = REVIEW_SIZE * (now >= after.reviewedAt + LONGEST_REST ? 1 : 2 ** after.reviews);
  const outcomes = (await panel.getHistory()).filter(
    ({ resolvedAt }) => resolvedAt.getTime() > after.reviewedAt * 1000,
  ).length;
  if (last && outcomes >= wanted) {
    reasons.push(`${outcomes} markets have resolved since your last review`);
    Object.assign(after, { reviewedAt: now, reviews: after.reviews + 1 });
  }
  return { reasons, studied: after };
}

/** The chain time of the last waking in which a brain thought. */
export async function lastThoughtAt(store: Store): Promise<number> {
  return (await seen.get(store))?.time ?? 0;
}

/** `since` is the portfolio that the brain was briefed on, and `until` the one that it left. */
export async function markSeen(
  store: Store,
  { since, until }: { since: Portfolio; until: Portfolio },
): Promise<void> {
  await seen.set(store, {
    block: since.snapshot.head.number,
    time: since.snapshot.head.time,
    deposits: since.totals.deposit,
    promptVersion: (await getPrompt(store)).version,
    isDrawnDown: await isStopped(store),
    prices: pricesOf(until),
  });
}

/** Notes that the model has thought: for reasons to learn, or because it was told to. */
export async function markStudied(store: Store, learned: Studied | undefined): Promise<void> {
  const known = learned ?? (await studied.get(store)) ?? NEVER_STUDIED;
  await studied.set(store, { ...known, promptVersion: (await getPrompt(store)).version });
}

function pricesOf({ heldMarkets }: Portfolio): Record<string, number> {
  const sellable = heldMarkets.filter(({ market }) => !whyNotSell(market));
  return Object.fromEntries(
    sellable.map(({ market }) => [market.address, priceOf(market.pool, "yes")]),
  );
}
