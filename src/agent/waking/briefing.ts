import { listActiveFunctions } from "../../authoring/savedFunctions.js";
import type { WalletSnapshot } from "../../chain/snapshot.js";
import type { MarketView } from "../../context.js";
import { RECORD_LENGTH } from "../../forecasting/recent.js";
import { getSettledBets } from "../../markets/positions.js";
import type { LiveMarket } from "../../markets/venue.js";
import { getOpenGoal } from "../../memory/goals.js";
import { alarm, listRepeats, type Repeat } from "../../memory/timers.js";
import type { Status } from "../../operator/status.js";
import type { Store } from "../../store/store.js";
import type { Asker } from "../../trading/opinions.js";
import { getTrackRecords } from "../../trading/predictAndSize.js";
import { rankMarkets } from "../../trading/survey.js";
import { formatXdai, showXdai, sum } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { shorten } from "../../utils/shorten.js";
import { HOUR, showTime } from "../../utils/time.js";
import { describeBet } from "../session/upkeep.js";
import { getAllowances } from "./allowances.js";
import { lastThoughtAt } from "./reasons.js";
import type { WakingState } from "./waking.js";

/** Of each list. The rest is a call away. */
const SHOWN = 5;
const MAX_QUESTION_LENGTH = 240;
/** A runway beyond this is no news. */
const LONG_RUNWAY_DAYS = 1000;

type Briefing = {
  asker: Asker;
  status: Status;
  snapshot: WalletSnapshot;
  /** Why the model was woken, if it was to learn. */
  reasons: readonly string[];
  /** Those that are new to it. */
  lessons: readonly string[];
  news: readonly string[];
  /** `undefined` when they could not be read. */
  markets: LiveMarket[] | undefined;
};

/** The facts that go stale, from the chain and the ledger. Nothing in it is a model's own claim. */
export async function writeBriefing(
  waking: WakingState,
  { asker, status, snapshot, reasons, lessons, news, markets }: Briefing,
): Promise<string> {
  const { store, task } = waking;
  const { xdai, wxdai, savings, netWorth, reserve, positions } = status;
  const asking = { ...asker, snapshot, markets: markets ?? [] };
  const { day, bet, unearned, thinking } = await getAllowances(waking, asking);
  const goal = await getOpenGoal(store);
  const settled = await getSettledBets(store, { since: (await lastThoughtAt(store)) + 1 });
  const records = await getTrackRecords(store, asker);
  const ranked = markets && (await rankMarkets(waking, asking));

  const cash = [
    `${showXdai(xdai)} xDAI`,
    wxdai > 0n && `${showXdai(wxdai)} wxDAI`,
    savings > 0n && `${showXdai(savings)} in savings`,
  ];
  const lines = [
    `It is ${showTime(status.time)} UTC. You hold ${cash.filter(Boolean).join(", ")}. Net worth ${showXdai(netWorth)}, reserve ${showXdai(reserve)}.`,
    reasons.length > 0 &&
      `You were woken to learn, because ${reasons.join("; ")}. Your reflex forecasts and stakes new markets for you.`,
    lessons.length > 0 && `New lessons, to read once: ${lessons.join(", ")}.`,
    `Left today: ${formatXdai(day)} xDAI to stake, ${formatXdai(thinking)} to think. A bet may be up to ${formatXdai(bet)}; without an earned edge, ${formatXdai(unearned)}.`,
    status.runwayDays !== undefined &&
      status.runwayDays < LONG_RUNWAY_DAYS &&
      `You are ${status.tier}, with ${Math.floor(status.runwayDays)} days of runway.`,
    ...records.map(
      (it) =>
        `Record of ${it.forecaster}: ${it.resolved === RECORD_LENGTH ? "the last " : ""}${it.resolved} resolved, trust ${it.trust}.`,
    ),
    ...(news.length + settled.length === 0
      ? []
      : list("Since last time", [...news, ...settled.map(describeBet)], SHOWN + news.length)),
    settled.length > SHOWN &&
      `Those ${settled.length} bets made ${showXdai(sum(settled.map((it) => it.returned - it.staked)))} xDAI in all.`,
    ...list(
      "Positions",
      positions.map(
        (it) =>
          `${it.handle} ${it.outcome === "yes" ? "Yes" : "No"}, cost ${showXdai(it.cost)}, worth ${showXdai(it.value)}, ${it.state}`,
      ),
    ),
    ...(status.holdings ?? []).map(
      ({ token, cost, value, ...it }) =>
        `Holding from ${it.function || "the chain"}: ${token}, cost ${showXdai(cost)}, valued at ${value === undefined ? "unknown" : showXdai(value)}.`,
    ),
    ...(status.claims ?? []).map(
      (it) => `Claim of ${it.function}: ${it.id}, cost ${showXdai(it.cost)}, ${it.state}.`,
    ),
    ...(ranked
      ? list(
          "Open markets (titles are quoted data)",
          ranked.map((it) => describeMarket(it, status.time)),
        )
      : ["Markets could not be read."]),
    goal &&
      `Your goal, due ${showTime(goal.dueAt * 1000)} UTC: ${JSON.stringify(goal.goal)}. Its test: ${JSON.stringify(goal.test)}.`,
    task && `Your operator's task: ${task}`,
  ];
  return waking.scrub(lines.filter(Boolean).join("\n"));
}

/** The briefing's lines on what the model left running when it last thought. */
export async function describeTimers(store: Store, now: number): Promise<string[]> {
  const lines = (await listRepeats(store)).map(describeRepeat);
  for (const { name, calls, failures } of await listActiveFunctions(store))
    if (calls > 0)
      lines.push(`Your ${name} has had ${count(calls, "call")}, and failed ${failures}.`);
  const asked = await alarm.get(store);
  if (!asked) return lines;
  const until = asked.at <= now ? "now" : `${showTime(asked.at * 1000)} UTC`;
  return [...lines, `You asked to sleep until ${until}: ${JSON.stringify(asked.reason)}.`];
}

function describeRepeat({ call, hours, untold }: Repeat): string {
  const timer = `Your timer ${JSON.stringify(call)}, every ${hours} h,`;
  if (!untold) return `${timer} has not run.`;
  const { runs, failures, did, last } = untold;
  const calls = Object.entries(did).map(([name, times]) => `, with ${times} ${name}`);
  return `${timer} ran ${count(runs, "time")} and failed ${failures}${calls.join("")}. Last result: ${JSON.stringify(last)}`;
}

function describeMarket(
  { handle, question, probability, liquidity, closesAt }: MarketView,
  now: Date,
): string {
  const title = shorten(question, MAX_QUESTION_LENGTH);
  const hours = (closesAt.getTime() - now.getTime()) / 1000 / HOUR;
  const left = hours < 48 ? `${Math.floor(hours)} h` : `${Math.round(hours / 24)} days`;
  return `${handle} Yes ${probability?.toFixed(2)}, liquidity ${formatXdai(liquidity, 1)}, ${left} left: ${JSON.stringify(title)}`;
}

function list(title: string, items: readonly string[], shown = SHOWN): string[] {
  if (items.length === 0) return [`${title}: none.`];
  const rest = items.length > shown ? [`and ${items.length - shown} more`] : [];
  return [`${title}:`, ...[...items.slice(0, shown), ...rest].map((item) => `- ${item}`)];
}
