import { showGain, showXdai, sum } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { showDays, showTime } from "../../utils/time.js";
import { type ProfitVerdict, USUAL_DAYS } from "./verdict.js";

export const ANSWERS: Record<ProfitVerdict["answer"], string> = {
  earns: "It earns more than savings",
  loses: "It loses to savings",
  "too-early": "Too early to tell",
};

/** Plain lines, for a terminal or a chat. */
export function describeVerdict(verdict: ProfitVerdict | undefined): string {
  if (!verdict) return "There is no verdict until its first waking has ended.";
  return [
    `${ANSWERS[verdict.answer]}.`,
    ...explainVerdict(verdict),
    ...verdict.forecasters.map(
      ({ name, bets, profit, cost }) =>
        `${name}: ${showGain(profit)} on ${count(bets, "settled bet")}${cost ? `, and its forecasts cost ${showXdai(cost)}` : ""}.`,
    ),
  ].join("\n");
}

/** The grounds of the answer, a sentence or two each. */
export function explainVerdict(verdict: ProfitVerdict): string[] {
  const { days, time, profit, savingsAlone, interval, bets, open, atWork } = verdict;
  const period = days < 1 ? "less than a day" : count(Math.round(days), "day");
  return [
    `In ${period} up to ${showTime(time)} UTC it made ${showGain(profit)} xDAI after gas and thinking. sDAI alone would have made ${showXdai(savingsAlone)}.`,
    bets > 0 &&
      interval &&
      `Allowing for luck, its lead over sDAI is between ${showGain(interval[0])} and ${showGain(interval[1])} xDAI.`,
    bets + open === 0
      ? "It has placed no bet. `tardigrade why` says why."
      : `Bets: ${bets} settled and ${open} open. At most ${showXdai(atWork.most)} xDAI was at work at one time, ${atWork.share < 0.01 ? "under 1" : Math.round(100 * atWork.share)}% of the money.`,
    describeWait(verdict),
  ].filter((line) => typeof line === "string");
}

function describeWait(verdict: ProfitVerdict): string | undefined {
  const { answer, network, days, profit, bets, daysLeft, forecasters } = verdict;
  const isMostlyCosts = sum(forecasters.map((it) => it.profit)) > profit / 2n;
  if (answer === "earns" && network === "local")
    return "These markets are made up, so that says nothing of real ones.";
  if (answer === "earns") return "That is no promise: what has earned can stop without warning.";
  if (answer === "loses" && days < USUAL_DAYS && isMostlyCosts)
    return "Most of that is costs, which come before trust and stakes do. So short a record may yet turn.";
  if (answer === "loses") return undefined;
  if (daysLeft === undefined) return "It is so close to savings that it may never be told apart.";
  return bets > 0
    ? `It needs about ${showDays(daysLeft)} more, if it goes on like this.`
    : `It usually takes about ${showDays(daysLeft)} of betting.`;
}
