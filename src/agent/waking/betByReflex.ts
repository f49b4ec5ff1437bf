import type { WalletSnapshot } from "../../chain/snapshot.js";
import type { Trade } from "../../context.js";
import { isBuiltIn } from "../../engine/function.js";
import { defaultError, INITIAL_PRECISION } from "../../engine/precision.js";
import type { Registry } from "../../engine/registry.js";
import type { Result } from "../../engine/result.js";
import { describeError, RefusalError } from "../../errors.js";
import type { LiveMarket } from "../../markets/venue.js";
import { createLiveBroker } from "../../trading/liveBroker.js";
import type { RecordedOpinion } from "../../trading/opinions.js";
import { type Lead, type Order, placeEarnedBets } from "../../trading/placeEarnedBets.js";
import { recordPasses } from "../../trading/recordPasses.js";
import { formatXdai, showXdai } from "../../utils/amounts.js";
import type { Caller } from "../../wallet/payment.js";
import { mentionSent, tidy } from "../session/ending.js";
import { type Session, tradeAs } from "../session/session.js";
import { traceSteps, type WakingState } from "./waking.js";

type BetByReflexOptions = {
  registry: Registry;
  snapshot: WalletSnapshot;
  ask(): Promise<Lead<LiveMarket, RecordedOpinion>[]>;
  /** The waking that a bet is a step of. It is asked for only once there is an order. */
  getWaking(): Promise<WakingState>;
};

const FUNCTIONS = { yes: "BuyYes", no: "BuyNo" };

/** Places earned bets on the chain. Each is a step, named for the Function that a brain would call. */
export async function betByReflex(
  session: Session,
  { registry, snapshot, ask, getWaking }: BetByReflexOptions,
): Promise<void> {
  const { extensions, emit } = session;
  // These bets call no Function, so one that was switched off or replaced by the user's stops them.
  const own = (await extensions.getFunctions()).filter((it) => !isBuiltIn(it));
  const isOn = (name: string) =>
    registry.functions.some((it) => it.name === name) && !own.some((it) => it.name === name);
  let trader = tradeAs(session, session.upkeep);
  let began = { at: 0, sent: 0 };
  const place = () =>
    placeEarnedBets({
      ask,
      broker: createLiveBroker(session, {
        snapshot,
        waitUntil: session.waitUntil,
        getTrader: () => trader,
      }),
      allows: ({ outcome }) => isOn(FUNCTIONS[outcome]),
      async onOrder(order) {
        trader = tradeAs(session, asReflex(await getWaking()));
        const { text, ...call } = describeOrder(order);
        emit({ type: "upkeep", text });
        emit({ type: "call", ...call });
        began = { at: performance.now(), sent: session.sent.length };
      },
      async record(order, fill) {
        const result = toResult(fill);
        const told = result.ok ? [] : session.sent.slice(began.sent);
        const output = session.scrub(mentionSent(result.output, told));
        const ms = Math.round(performance.now() - began.at);
        const measures = { ms, error: defaultError(result), precision: INITIAL_PRECISION };
        const step = { ...describeOrder(order), ...result, output, ...measures };
        await traceSteps(await getWaking()).onEvent({ type: "step", step });
      },
    });
  const passes = await session.marketClient.rpc.withOneHead(place);
  await tidy(session, "Why markets got no bet could not be noted.", () =>
    recordPasses(session, { passes, now: snapshot.head.time }),
  );
}

export function asReflex({ recorder }: Pick<WakingState, "recorder">): Caller {
  return { role: "brain", name: "reflex", waking: recorder.id };
}

function describeOrder({ market, outcome, stake, opinion }: Order<LiveMarket, RecordedOpinion>) {
  const { forecaster, probability, price, reasoning } = opinion.forecast;
  const view = `${forecaster} gives Yes ${probability.toFixed(2)} in ${market.handle}, against a price of ${price.toFixed(2)}, and has earned trust ${opinion.weight}.`;
  return {
    function: FUNCTIONS[outcome],
    args: { market: market.handle, amount: formatXdai(stake) },
    text: reasoning ? `${view} ${reasoning}` : view,
  };
}

function toResult(fill: PromiseSettledResult<Trade>): Result {
  if (fill.status === "rejected") {
    const failure = fill.reason instanceof RefusalError ? "refused" : "error";
    return { ok: false, output: describeError(fill.reason), data: null, failure };
  }
  const { market, outcome, amount, shares, held, hash } = fill.value;
  const { address, handle, question } = market;
  const sums = { amount: formatXdai(amount), shares: formatXdai(shares), held: formatXdai(held) };
  return {
    ok: true,
    output: `Bought ${showXdai(shares)} ${outcome === "yes" ? "Yes" : "No"} shares of ${handle} for ${showXdai(amount)} xDAI.`,
    data: { market: address, handle, question, outcome, ...sums, hash },
  };
}
