import { costsOf, profitOf } from "../../ledger/books.js";
import { recordWorth } from "../../ledger/netWorth.js";
import type { Portfolio } from "../../markets/finances.js";
import { setChainClock } from "../../memory/clock.js";
import { checkPortfolio } from "../../operator/alerts/alerts.js";
import { checkAnswers } from "../../operator/alerts/answers.js";
import { keepLastStatus } from "../../operator/reports/lastStatus.js";
import { queueDigestIfDue } from "../../operator/reports/sendDigest.js";
import { readPortfolio, type Status, toStatus } from "../../operator/status.js";
import { tidy } from "./ending.js";
import type { Session } from "./session.js";

/**
 * The closing look of a session: finds what the operator should hear of, and notes how it stands.
 * Without a `reconciled` portfolio it reads one, which does not wait for a payment in flight.
 */
export async function recordStatus(session: Session, reconciled?: Portfolio): Promise<Status> {
  const { store, marketClient } = session;
  const portfolio = reconciled
    ? { ...reconciled, isBooked: true }
    : await readPortfolio(marketClient);
  const { head, sdaiRate } = portfolio.snapshot;
  if (portfolio.isBooked) await checkPortfolio(session, portfolio);
  // Nobody can correct an answer in a play world.
  if (session.settings.NETWORK === "gnosis")
    await tidy(session, "The answers to its bets could not be checked.", () =>
      checkAnswers(session, marketClient, portfolio),
    );

  const status = await toStatus(session, portfolio);
  const { waking } = session.upkeep;
  await store.transaction(async (store) => {
    const [profit, costs] = [profitOf(status), costsOf(status.books)];
    const { netWorth } = status;
    await recordWorth(store, { at: head.time, waking, netWorth, profit, costs, sdaiRate });
    await keepLastStatus(store, status);
    await setChainClock(store, head);
  });
  if (waking !== undefined)
    await tidy(session, "The digest has to wait.", () =>
      queueDigestIfDue(session, { now: head.time }),
    );
  return status;
}
