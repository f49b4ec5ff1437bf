import { formatGwei } from "viem";
import { cashOf, type WalletSnapshot } from "../../chain/snapshot.js";
import { watchDrawdown } from "../../ledger/drawdown.js";
import { measureFinances, type Portfolio } from "../../markets/finances.js";
import type { Runtime } from "../../runtime.js";
import { type Alert, clearAlert, getActiveAlerts, raiseAlert } from "../../store/alerts.js";
import { formatXdai, max, showXdai } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { DAY, isoTime } from "../../utils/time.js";
import { ceilingFor, findDearGas, gasPrices, reserveFor } from "../../wallet/fees.js";
import { FUNDING_STEPS } from "../../wallet/funding.js";
import { drawableLater, findSafeFault } from "../../wallet/safe.js";
import { paused, windingDown } from "../../wallet/stops.js";
import { findFailingChores } from "./chores.js";
import { findConcerns } from "./concerns.js";

/** Olas answers within a day or two of the close. */
const UNANSWERED_DAYS = 7;

/** Real xDAI that is sent to a throwaway key does not reach the play world. */
export const PLAY_MONEY_REMEDY =
  "This is play money, so send it nothing. Another AGENT_NAME starts afresh.";

/** Tells the operator of a condition, unless they have been told since it began. */
export async function alert({ store, scrub, emit }: Runtime, { key, text }: Alert): Promise<void> {
  const safe = scrub(text);
  if (await raiseAlert(store, { key, text: safe })) emit({ type: "alert", text: safe });
}

/** Raises the alert `key` while there is a `text` for it, and clears it once there is none. */
export async function watch(runtime: Runtime, key: string, text: string | false): Promise<void> {
  await (text ? alert(runtime, { key, text }) : clearAlert(runtime.store, key));
}

/** Raises `alerts`, and clears every other whose key begins with `prefix`. */
export async function watchAll(
  runtime: Runtime,
  prefix: string,
  alerts: readonly Alert[],
): Promise<void> {
  for (const { key } of await getActiveAlerts(runtime.store)) {
    if (key.startsWith(prefix) && !alerts.some((it) => it.key === key))
      await clearAlert(runtime.store, key);
  }
  for (const it of alerts) await alert(runtime, it);
}

/**
 * Looks for all that the operator should know about a reconciled portfolio. During a pause nothing
 * new is raised, but what was raised before is kept true.
 */
export async function checkPortfolio(runtime: Runtime, portfolio: Portfolio): Promise<void> {
  const { snapshot, heldMarkets } = portfolio;
  const { store } = runtime;
  const isPaused = (await paused.get(store)) ?? false;
  const active = (await getActiveAlerts(store)).map(({ key }) => key);
  const mayRaise = (key: string) => !isPaused || active.includes(key);
  // A wallet that is being emptied on purpose has neither fallen nor run low.
  const isWindingDown = await windingDown.get(store);
  if (mayRaise("drawdown") && !isWindingDown) await checkDrawdown(runtime, snapshot);
  const faults = await findFaults(runtime, portfolio, { keep: !isPaused });
  for (const [key, text] of Object.entries(faults))
    if (text || active.includes(key)) await watch(runtime, key, mayRaise(key) && text);

  const overdue = heldMarkets
    .filter(
      ({ market }) => !market.isDecided && market.now > market.closesAt + UNANSWERED_DAYS * DAY,
    )
    .map(({ market }) => ({
      key: `unanswered:${market.address}`,
      text: `The market ${market.address} closed at ${isoTime(market.closesAt)} and is still unanswered, so the stake in it is locked. Anyone may answer question ${market.questionId} on Reality.eth.`,
    }))
    .filter(({ key }) => mayRaise(key));
  await watchAll(runtime, "unanswered:", overdue);
}

/** The active alerts, as they would be after a look at `portfolio`. Stores nothing. */
export async function previewFaults(runtime: Runtime, portfolio: Portfolio): Promise<Alert[]> {
  const { store } = runtime;
  const active = await getActiveAlerts(store);
  const texts = new Map<string, AlertText>(active.map(({ key, text }) => [key, text]));
  const isPaused = await paused.get(store);
  for (const [key, text] of Object.entries(await findFaults(runtime, portfolio)))
    if (!isPaused || texts.has(key)) texts.set(key, text);
  return [...texts].flatMap(([key, text]) => (text ? { key, text } : []));
}

/** All that needs the operator, for `status`. */
export async function previewAlerts(runtime: Runtime, portfolio: Portfolio): Promise<string[]> {
  const alerts = (await previewFaults(runtime, portfolio)).map(({ text }) => text);
  return [...alerts, ...(await findConcerns(runtime.store, runtime.settings.NETWORK))];
}

/** The text of an alert, or `false` where all is well. */
type AlertText = string | false;

/** What is wrong with the Safe, the funds, gas and the chores, by the key of its alert. */
async function findFaults(
  runtime: Runtime,
  portfolio: Portfolio,
  { keep = false } = {},
): Promise<Record<"safe" | "dear-gas" | "no-gas" | "low-funds" | "upkeep", AlertText>> {
  const { snapshot, heldMarkets } = portfolio;
  const { settings, store } = runtime;
  const isWindingDown = await windingDown.get(store);
  const isPaused = await paused.get(store);
  // A key that plays has no limit on anyone's Safe.
  const safe = settings.NETWORK === "gnosis" ? snapshot.safe : undefined;

  const prices = gasPrices(snapshot.head.baseFee, settings);
  const floor =
    reserveFor(heldMarkets.length + 1, { prices, limits: settings }) +
    prices.worst(["approve", "buy", ...FUNDING_STEPS]);
  // A stake that the guard suggests leaves a hair over the floor, and that is still no room to bet.
  const forBets = floor + floor / 10n - cashOf(snapshot) - drawableLater(snapshot);
  const { tier, shortfall, isOutOfGas, reserve } = await measureFinances(runtime, portfolio, {
    keep,
  });
  const remedy = (live: string) => (settings.NETWORK === "gnosis" ? live : PLAY_MONEY_REMEDY);
  const isAsleep = tier === "hibernating";
  const isDone = isWindingDown && heldMarkets.length === 0;
  const dearGas = !isDone && describeDearGas(runtime, portfolio);
  const hasMore = cashOf(snapshot) > snapshot.xdai || heldMarkets.length > 0;
  const isStranded = isOutOfGas && !isDone && (hasMore || !isPaused);
  // What it needs is counted at today's price of gas, so dear gas alone can make funds look low.
  const isLow =
    !isStranded && !dearGas && !isWindingDown && !isPaused && (isAsleep || forBets > 0n);
  // Revoking the limit is the last step of winding down.
  const isRetired = isWindingDown && safe?.isGranted && !safe.isOwner;
  return {
    safe: (safe && !isRetired && findSafeFault(safe, store.address)) || false,
    "dear-gas": dearGas,
    upkeep: !dearGas && !isStranded && !isPaused && (await findFailingChores(store)),
    "no-gas":
      isStranded &&
      `${store.address} is out of gas: with ${showXdai(snapshot.xdai)} xDAI it can sign nothing${hasMore ? ", not even to turn the rest of what it holds into xDAI" : ""}. ${remedy(`Send it ${showXdai(max(shortfall, reserve))} xDAI or more on Gnosis Chain: the native coin, not wxDAI or sDAI.`)}`,
    "low-funds":
      isLow &&
      `${store.address} is low on funds${isAsleep ? " and hibernating" : ""}: it has ${showXdai(cashOf(snapshot))} xDAI, and is ${showXdai(max(forBets, shortfall))} short of what it needs to think and bet. ${remedy("Send it xDAI on Gnosis Chain.")}`,
  };
}

function describeDearGas({ settings }: Runtime, { snapshot, heldMarkets }: Portfolio): AlertText {
  const { baseFee } = snapshot.head;
  const dearGas = findDearGas(baseFee, settings);
  if (!dearGas) return false;
  const MAX_FEE_GWEI = ceilingFor(baseFee, settings);
  const due = heldMarkets.filter(({ market }) => market.isFinal).length;
  const each = gasPrices(baseFee, { ...settings, MAX_FEE_GWEI }).worst(["resolve", "redeem"]);
  const cap = settings.MAX_DAILY_GAS_XDAI + BigInt(due + 1) * each;
  const waiting = due > 0 ? ` It has ${count(due, "settled bet")} to redeem.` : "";
  return `${dearGas}${waiting} Wait for gas to fall, or set MAX_FEE_GWEI=${formatGwei(MAX_FEE_GWEI)} and MAX_DAILY_GAS_XDAI=${formatXdai(cap, 3)} until it has.`;
}

/** Whether a drawdown has stopped new bets. */
export async function checkDrawdown(runtime: Runtime, snapshot: WalletSnapshot): Promise<boolean> {
  const limit = runtime.settings.MAX_DRAWDOWN;
  const { isStopped, peak, worth } = await watchDrawdown(runtime.store, { snapshot, limit });
  await watch(
    runtime,
    "drawdown",
    isStopped &&
      `Losses have used up MAX_DRAWDOWN (${limit}): net worth is now ${showXdai(worth)} xDAI against a peak of ${showXdai(peak)}. No new bets are placed until \`tardigrade resume --drawdown\`.`,
  );
  return isStopped;
}
