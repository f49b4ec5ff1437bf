import type { Address } from "viem";
import { inChunks } from "../utils/inChunks.js";
import type { ChainClient } from "./devchain/chainClient.js";
import { now } from "./devchain/clock.js";
import type { LocalMarket, PlanOptions } from "./devchain/createMarket.js";
import { createMiner, type Due, type Miner, type PlannedAnswer } from "./devchain/miner.js";

/** A market that appears at `asOf`. Nothing of its `outcome` reaches the chain before `resolvedAt`. */
export type PlannedMarket = PlanOptions &
  Pick<PlannedAnswer, "outcome"> & { asOf: number; resolvedAt: number };

/** Plays a plan out on a chain. Its caller is the clock, and times are in seconds. */
export type Timeline<market> = {
  /** Those that have appeared, oldest first. */
  opened: Map<Address, market & LocalMarket>;
  listUnanswered(): PlannedAnswer[];
  /** When a market next appears or an answer becomes final. `Infinity` if none will. */
  nextEvent(): number;
  /** Does all that is due by `time`. After a failure, the next call tries again. */
  advanceTo(time: number): Promise<void>;
  /** No more markets appear. For when nobody would look at them. */
  stopCreating(): void;
};

const MARKETS_A_BLOCK = 50;

/** `markets` come in order of time. `answers` are for markets that the chain has already. */
export function createTimeline<market extends PlannedMarket>(
  { client, mine = createMiner(client) }: { client: ChainClient; mine?: Miner },
  plan: { markets?: readonly market[]; answers?: readonly PlannedAnswer[] | undefined },
): Timeline<market> {
  const opened: Timeline<market>["opened"] = new Map();
  const coming = new Set(plan.markets);
  const unanswered = new Set(plan.answers);
  const draining = new Set<market & LocalMarket>();
  let finals: number[] = [];
  let clock = 0;

  async function play(time: number, due: Due<market>): Promise<void> {
    const markets = await mine(due, time);
    clock = await now(client);
    finals.push(...due.answers.map(({ timeout }) => clock + timeout));
    for (const answer of due.answers) unanswered.delete(answer);
    for (const drain of due.drains) draining.delete(drain);
    for (const market of due.markets) coming.delete(market);
    for (const market of markets) {
      const { address, questionId, outcomes, timeout, outcome } = market;
      const answerAt = answerTime(market);
      opened.set(address, market);
      unanswered.add({ address, questionId, outcomes, timeout, outcome, answerAt });
      // An earlier close would hint at the outcome, so the pool is emptied without warning instead.
      if (market.resolvedAt < market.closesAt) draining.add(market);
    }
  }

  /** Answers that were due long enough ago are given back then, so that they are final by `time`. */
  async function backdateAnswers(time: number): Promise<void> {
    const timeouts = new Set([...unanswered].map(({ timeout }) => timeout));
    for (const timeout of [...timeouts].sort((a, b) => b - a)) {
      const at = time - timeout;
      const answers = [...unanswered].filter((it) => it.timeout === timeout && it.answerAt <= at);
      if (at > clock && answers.length > 0) await play(at, { answers, drains: [], markets: [] });
    }
  }

  async function advanceTo(time: number): Promise<void> {
    clock = await now(client);
    await backdateAnswers(time);
    // A market that came and went while the agent slept need not exist.
    for (const it of coming) if (Math.min(it.closesAt, it.resolvedAt) <= time) coming.delete(it);
    const fresh = [...coming].filter(({ asOf }) => asOf <= time);
    const [first = [], ...others] = inChunks(fresh, MARKETS_A_BLOCK);
    await play(time, {
      answers: [...unanswered].filter(({ answerAt }) => answerAt <= time),
      drains: [...draining].filter(({ resolvedAt }) => resolvedAt <= time),
      markets: first,
    });
    for (const markets of others) await play(time, { answers: [], drains: [], markets });
    finals = finals.filter((at) => at > clock);
  }

  return {
    opened,
    advanceTo,
    listUnanswered: () => [...unanswered],
    nextEvent() {
      const [next] = coming;
      const answers = [...unanswered].map((it) => it.answerAt + it.timeout);
      return Math.min(next?.asOf ?? Infinity, ...finals, ...answers);
    },
    stopCreating: () => coming.clear(),
  };
}

/** Realitio takes no answer before the close, and shows one as soon as it is given. */
export function answerTime({
  closesAt,
  resolvedAt,
}: Record<"closesAt" | "resolvedAt", number>): number {
  return Math.max(closesAt, resolvedAt);
}
