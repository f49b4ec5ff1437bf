import type { Agent } from "../../../agent/agent.js";
import type { Sale } from "../../../agent/withdraw/sales.js";
import type { WithdrawalResult } from "../../../agent/withdraw/withdraw.js";
import { describeError, RefusalError, UsageError } from "../../../errors.js";
import { formatXdai, showXdai, sum } from "../../../utils/amounts.js";
import type { Invocation } from "../../invocation.js";
import type { Screen } from "../../output.js";
import { clip, indent, listing, sections } from "../../views/layout.js";
import { viewClaims, viewPositions } from "../../views/status.js";
import { actOnAgent } from "../../withAgent.js";

type WithdrawFlags = {
  amount?: bigint;
  whenSettled?: boolean;
  dryRun?: boolean;
  wait?: number;
  yes?: boolean;
};

export async function withdraw(cli: Invocation, flags: WithdrawFlags): Promise<void> {
  const { output, signal } = cli;
  const { amount, whenSettled, dryRun, wait: waitSeconds, yes } = flags;
  await actOnAgent(cli, { watched: true, starts: !dryRun && "live" }, async (agent, log) => {
    if (amount === undefined && !whenSettled && !dryRun && !yes) await askFirst(cli, agent);
    const withdrawal = await agent.withdraw({ amount, whenSettled, dryRun, waitSeconds, signal });
    const { sent, to, kept, problems } = withdrawal;
    if (!dryRun) log({ type: "withdrawal", sent, to, kept, problems });
    output.print(withdrawal, (result, screen) =>
      amount === undefined ? viewWhole(result, screen, flags) : viewPart(result, screen),
    );
    if (problems.length > 0) cli.exitCode = 1;
  });
}

/** Shows a person what emptying the wallet would cost, and throws unless they agree. */
async function askFirst({ output, signal, readLine }: Invocation, agent: Agent): Promise<void> {
  if (!readLine) return;
  try {
    output.show(await agent.withdraw({ dryRun: true, signal }), viewPreview);
  } catch (error) {
    if (error instanceof UsageError || error instanceof RefusalError) throw error;
    // The real thing repairs books that a preview cannot read.
    output.warn(`What selling would lose is not known. ${describeError(error)}`);
  }
  output.show("\nTake everything out, and pause the agent? [y/N]", (text) => text);
  if (!/^\s*y(es)?\s*$/i.test((await readLine()) ?? ""))
    throw new RefusalError("Nothing was sold, sent or paused.");
}

function viewPreview(result: WithdrawalResult, screen: Screen): string {
  const { sent, to, sales, locked, status } = result;
  return `\n${sections(
    screen.paint("bold", `This would send about ${showXdai(sent)} xDAI to ${to}.`),
    sales.length > 0
      ? `${viewSales(sales, screen, "It would sell")}\n\`tardigrade withdraw --when-settled\` sells nothing, and sends the money as bets settle.`
      : "It would sell no bet.",
    locked.length > 0 && viewPositions(locked, screen, "These would stay locked"),
    !!status.claims && viewClaims(status.claims, screen),
  )}`;
}

const DRY_RUN = "This was a dry run: nothing was signed, stored or paused.";

function viewPart(result: WithdrawalResult, { paint }: Screen): string {
  const { sent, to, dryRun, alreadySent, hashes, status } = result;
  const headline = alreadySent
    ? `A run that was cut short has already sent this amount to ${to}, as ${alreadySent}.`
    : `${dryRun ? "Would send" : "Sent"} ${formatXdai(sent)} xDAI to ${to}.`;
  const goesOn = `Net worth is now ${showXdai(status.netWorth)} xDAI. The agent ${status.paused ? "is still paused" : "carries on"}.`;
  return `\n${sections(
    paint("bold", headline),
    alreadySent && "It was not sent again. For a second withdrawal, run the command once more.",
    viewHashes(hashes),
    dryRun ? DRY_RUN : goesOn,
  )}`;
}

function viewWhole(result: WithdrawalResult, screen: Screen, flags: WithdrawFlags): string {
  const { sent, to, hashes, sales, locked, kept, problems, dryRun, status } = result;
  const { paint } = screen;
  const [some, none] = dryRun
    ? ["Would send about", "Nothing would be sent."]
    : ["Sent", "Nothing was sent."];
  const gas = kept > 0n ? `${showXdai(kept)} xDAI is kept as gas for them. ` : "";
  const next = flags.whenSettled
    ? "Keep the schedule running: wakings send what settles, and an alert says when all is out."
    : "Run withdraw again once they have resolved.";
  const after = flags.whenSettled
    ? `The agent stakes nothing and pays for no thinking until \`tardigrade resume --wind-down\`.${status.paused ? " It is also paused, and wakings send nothing until `tardigrade resume`." : ""}`
    : "The agent stays paused until `tardigrade resume`, and needs xDAI for gas before it can go on.";
  return `\n${sections(
    paint("bold", sent > 0n ? `${some} ${showXdai(sent)} xDAI to ${to}.` : none),
    sales.length > 0 && viewSales(sales, screen, dryRun ? "Would sell" : "Sold"),
    viewHashes(hashes),
    problems.map((problem) => paint("yellow", `! ${problem}`)).join("\n"),
    locked.length === 0
      ? problems.length > 0
        ? "Value may be left in the wallet. Run withdraw again."
        : "No position is still locked."
      : `${viewPositions(locked, screen, flags.whenSettled ? "Still to settle" : "Still locked")}\n${gas}${next}`,
    !!status.claims &&
      `${viewClaims(status.claims, screen)}\n${flags.whenSettled ? next : "Run withdraw again once they are due."}`,
    !!status.safe?.savings &&
      `The Safe ${status.safe.address} holds ${showXdai(status.safe.savings)} xDAI in savings. It is yours to empty, in Safe's app.`,
    result.revoke && paint("yellow", result.revoke),
    dryRun ? DRY_RUN : after,
  )}`;
}

function viewSales(sales: readonly Sale[], { paint, width }: Screen, title: string): string {
  const heads = ["Market", "Side", "Shares", "Cost", "Proceeds", "Loss", "Question"];
  const rows = sales.map(({ handle, outcome, shares, cost, proceeds, loss, question }) => [
    handle,
    outcome === "yes" ? "Yes" : "No",
    ...[shares, cost, proceeds, loss].map(showXdai),
    clip(question, Math.max(30, width - 56)),
  ]);
  const loss = sum(sales.map(({ loss }) => loss));
  const total = loss < 0n ? `a gain of ${showXdai(-loss)}` : `a loss of ${showXdai(loss)}`;
  return `${paint("bold", title)}, at ${total} xDAI\n${indent(listing(heads, rows, paint))}`;
}

function viewHashes(hashes: readonly string[]): string | false {
  return hashes.length > 0 && `Transactions:\n${indent(hashes.join("\n"))}`;
}
