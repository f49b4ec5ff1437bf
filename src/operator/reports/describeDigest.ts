import { showGain, showXdai } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { shorten } from "../../utils/shorten.js";
import { showTime } from "../../utils/time.js";
import { describeStop } from "../../wallet/stops.js";
import { MAX_LENGTH } from "../alerts/notify.js";
import { asPlainText } from "../alerts/plainText.js";
import type { Digest } from "./digest.js";

const MAX_BETS = 5;
const MAX_ALERTS = 3;
const MAX_CHANGES = 5;

/** A digest as one chat message. When there is no room, single bets give way, and then changes. */
export function describeDigest(digest: Digest): string {
  const { from, to, settled, changes } = digest;
  if (digest.isQuiet)
    return [
      `Nothing has happened since ${showTime(from)} UTC. Net worth is ${showXdai(digest.netWorth)} xDAI.`,
      ...listNeeds(digest),
    ].join("\n");

  const lines = [
    `Digest, ${showTime(from)} to ${showTime(to)} UTC`,
    ...describeMoney(digest),
    ...listNeeds(digest),
  ];
  const bets = settled.map(
    ({ verdict, profit = 0n, side, title }) =>
      `• ${verdict} ${showGain(profit)} on ${side}: “${shorten(asPlainText(title), 80)}”`,
  );
  for (let most = MAX_CHANGES + MAX_BETS; ; most--) {
    const text = [
      ...lines,
      ...atMost(Math.min(most, MAX_CHANGES), changes).map((text) => shorten(text, 120)),
      ...countBets(digest),
      ...(most > MAX_CHANGES ? atMost(most - MAX_CHANGES, bets) : []),
    ].join("\n");
    if (text.length <= MAX_LENGTH || most === 0) return text;
  }
}

function describeMoney({ netWorth, change, result, books }: Digest): string[] {
  const flows = [
    books.deposits !== 0n && `deposits ${showGain(books.deposits)}`,
    books.withdrawals !== 0n && `withdrawals ${showGain(-books.withdrawals)}`,
  ].filter(Boolean);
  const parts = Object.entries({
    trading: books.trading,
    income: books.income,
    yield: books.savings,
    gas: -books.gas,
    thinking: -books.thinking,
    UNEXPLAINED: -books.unexplained,
  }).flatMap(([name, wei]) => (wei === 0n ? [] : `${name} ${showGain(wei)}`));
  return [
    `Net worth: ${showXdai(netWorth)} xDAI (${showGain(change)}${flows.length > 0 ? `, with ${flows.join(" and ")}` : ""})`,
    `Its own result: ${showGain(result)}${parts.length > 0 ? ` (${parts.join(", ")})` : ""}`,
  ];
}

function listNeeds({ alerts, stops }: Digest): string[] {
  if (alerts.length + stops.length === 0) return ["Nothing needs you."];
  const stopped = stops.map(({ name }) => `• ${describeStop(name)}`);
  const raised = alerts.map((text) => `• ${shorten(text, 240)}`);
  return ["Needs you:", ...stopped, ...atMost(MAX_ALERTS, raised)];
}

function countBets({ placed, settled }: Digest): string[] {
  const verdicts = settled.map(({ verdict }) => verdict);
  const tally = (verdict: string) => verdicts.filter((it) => it === verdict).length;
  const others = settled.length - tally("won") - tally("lost") - tally("sold");
  const parts = [
    placed.count > 0 &&
      `${count(placed.count, "bet")} placed, for ${showXdai(placed.staked)} xDAI.`,
    settled.length > 0 &&
      `Won ${tally("won")}, lost ${tally("lost")}${tally("sold") ? `, sold ${tally("sold")}` : ""}${others ? `, ${others} settled otherwise` : ""}.`,
  ].filter(Boolean);
  return parts.length > 0 ? [parts.join(" ")] : [];
}

function atMost(most: number, lines: readonly string[]): string[] {
  const rest = lines.length - most;
  return [...lines.slice(0, most), ...(rest > 0 ? [`…and ${rest} more.`] : [])];
}
