import { worth } from "../chain/snapshot.js";
import type { Outcome } from "../context.js";
import { RevertedError } from "../errors.js";
import { type Pool, quoteBuy } from "../markets/pool.js";
import { min, ONE, scale } from "../utils/amounts.js";
import { edgeOn, type Opinion } from "./belief.js";
import { earnStake, suggestStake } from "./earnedStake.js";
import { explainFailure, explainNoEdge, explainNoStake, type Pass } from "./passes.js";
import type { SizingInputs } from "./stakes.js";

/** A market, and what the forecasters that may stake think of it. */
export type Lead<market, opinion> = {
  market: market;
  opinions: readonly opinion[];
  /** The stake of a buy here that was beaten. A retry stays within it, and so within its approval. */
  beaten?: bigint;
};

/** A bet that has been earned. `stake` is in wei, and `opinion` is the one that weighed most. */
export type Order<market, opinion> = {
  market: market;
  outcome: Outcome;
  stake: bigint;
  /** What it is expected to bring beyond the stake, in wei. */
  gain: bigint;
  opinion: opinion;
};

/** Guards and fills orders: on the chain, or on paper. */
export type Broker<market, opinion, fill> = {
  /** What a stake here is sized from, after the bets so far. `undefined` if none may be placed. */
  look(market: market): Promise<SizingInputs | undefined>;
  /** The market as it stands now, where others may trade while a bet is placed. */
  reread?(market: market): Promise<market>;
  /** Rejects if the guard refuses the order, or the trade fails. */
  place(order: Order<market, opinion>): Promise<fill>;
};

type PlaceEarnedBetsOptions<market, opinion, fill> = {
  ask(): Promise<Lead<market, opinion>[]>;
  broker: Broker<market, opinion, fill>;
  /** Default: every order may be placed. */
  allows?(order: Order<market, opinion>): boolean;
  onOrder?(order: Order<market, opinion>): Promise<void>;
  record?(order: Order<market, opinion>, fill: PromiseSettledResult<fill>): Promise<void>;
};

type Ranked = { pool: Pool; closesAt: number; title: string };

/** One pool can move, but whatever fails twice running will fail again. */
const MAX_FAILURES = 2;
const UNTRIED = "it was not tried, since the two bets before it did not go through";

/**
 * The one way from forecast to bet, for a waking, the watcher and a backtest: ask the forecasters,
 * weigh their opinions, size each stake, hand it to the broker, and record what came of it.
 * Returns why each of the other leads' markets got no bet.
 */
export async function placeEarnedBets<market extends Ranked, opinion extends Opinion, fill>({
  ask,
  broker,
  allows = () => true,
  onOrder,
  record,
}: PlaceEarnedBetsOptions<market, opinion, fill>): Promise<Map<market, Pass>> {
  const leads = await ask();
  const passes = new Map(leads.map(({ market, opinions }) => [market, explainNoEdge(opinions)]));
  let failures: Pass[] = [];
  let hasWaited = false;

  async function plan(lead: Lead<market, opinion>): Promise<Order<market, opinion> | Pass> {
    const inputs = await broker.look(lead.market);
    if (!inputs) return { reason: "limit", name: "a stop" };
    const order = size(lead, inputs);
    if (!order) return explainNoStake(inputs, lead.opinions);
    return allows(order) ? order : { reason: "limit", name: "FUNCTIONS" };
  }

  async function bet(lead: Lead<market, opinion>): Promise<Pass | undefined> {
    if (failures.length === MAX_FAILURES) return { ...(failures.at(-1) as Pass), detail: UNTRIED };
    let order = await plan(lead);
    // While the last bet was being mined, others may have moved this price.
    if ("stake" in order && hasWaited && broker.reread)
      order = await plan({ ...lead, market: await broker.reread(lead.market) });
    if (!("stake" in order)) return order;
    await onOrder?.(order);
    const [fill] = await Promise.allSettled([broker.place(order)]);
    hasWaited = true;
    await record?.(order, fill);
    const isBeaten = fill.status === "rejected" && fill.reason instanceof RevertedError;
    if (isBeaten && broker.reread && !lead.beaten) return bet({ ...lead, beaten: order.stake });
    failures = fill.status === "rejected" ? [...failures, explainFailure(fill.reason)] : [];
    return failures.at(-1);
  }

  for (const lead of weigh(leads)) {
    const pass = await bet(lead);
    if (pass) passes.set(lead.market, pass);
    else passes.delete(lead.market);
  }
  return passes;
}

/**
 * The leads in which trust leaves an edge, the best first, since each bet uses up limits. Of equals,
 * the one that frees its stake sooner. The order that they came in never decides.
 */
export function weigh<lead extends Lead<Ranked, Opinion>>(leads: readonly lead[]): lead[] {
  return leads
    .toSorted(
      ({ market: a }, { market: b }) =>
        a.closesAt - b.closesAt || a.title.localeCompare(b.title, "en"),
    )
    .map((lead) => ({ lead, edge: edgeOn(lead.market, lead.opinions) }))
    .filter(({ edge }) => edge > 0)
    .sort((a, b) => b.edge - a.edge)
    .map(({ lead }) => lead);
}

function size<market, opinion extends Opinion>(
  { market, opinions, beaten }: Lead<market, opinion>,
  inputs: SizingInputs,
): Order<market, opinion> | undefined {
  const earned = earnStake(inputs, opinions);
  if (!earned) return undefined;
  const suggested = suggestStake(inputs, earned);
  const stake = min(suggested, beaten ?? suggested);
  if (stake <= 0n) return undefined;
  const { outcome, probability, lead: opinion } = earned;
  const { pool, rate } = inputs.market;
  const shares = quoteBuy(pool, { outcome, amount: (stake * ONE) / rate });
  return { market, outcome, stake, gain: scale(worth(shares, rate), probability) - stake, opinion };
}
