import type { Address } from "viem";
import { max, min } from "../amounts.js";
import type { Outcome, Position, SettledBet } from "../context.js";
import { onMarket } from "../store/onMarket.js";
import type { Store } from "../store/store.js";
import { type Account, worth } from "../wallet/account.js";
import { blankEntry } from "../wallet/audit.js";
import { DUST, type Entry, type Holding, moveShares, toHolding } from "../wallet/ledger.js";
import { selectMarkets } from "./catalogue.js";
import type { MarketRules, Omen } from "./omen.js";
import { isEmpty, quoteSell } from "./pool.js";
import { type LiveMarket, readMarkets } from "./readMarkets.js";
import { toView, whyNotSell } from "./vet.js";

export const OUTCOMES = ["yes", "no"] as const;

/** A market that the ledger has shares in, beside what the chain says of it. */
export type Stake = { market: LiveMarket; holding: Holding };

export async function readStakes(
  omen: Omen,
  { block, also = [] }: { block: number; also?: readonly Address[] },
): Promise<Stake[]> {
  const { store } = omen;
  const rows = await joinPositions(store)
    .where("open", "=", 1)
    .orderBy("closesAt")
    .orderBy("address")
    .execute();
  const extra = also.filter((address) => !rows.some((row) => row.address === address));
  const others =
    extra.length > 0 ? await selectMarkets(store).where("address", "in", extra).execute() : [];
  const markets = await readMarkets(omen, { markets: [...rows, ...others], block });
  return markets.map((market, index) => ({ market, holding: toHolding(rows[index]) }));
}

/** What the shares held of `outcome` pay under the market's answer, in its collateral. */
export function payoutOf({ answer, held }: LiveMarket, outcome: Outcome): bigint {
  // An invalid question is no refund: every share pays a half.
  if (answer === "invalid") return held[outcome] / 2n;
  // The oracle reports no other answer, and only a Yes and a No together are then worth anything.
  if (answer === "void") return min(held.yes, held.no) / 2n;
  return answer === outcome ? held[outcome] : 0n;
}

/**
 * What selling would bring, or redeeming once the answer is final. Shares that cannot be sold count
 * at their cost, or at less if the pool's last price or a provisional answer says so.
 */
function valueShares({ market, holding }: Stake, outcome: Outcome): bigint {
  const inXdai = (amount: bigint) => worth(amount, market.rate);
  if (market.isFinal) return inXdai(payoutOf(market, outcome));
  const quote = inXdai(quoteSell(market.pool, { outcome, shares: market.held[outcome] }));
  if (!whyNotSell(market)) return quote;
  const cost = holding[`${outcome}Cost`];
  if (market.answer) return min(cost, inXdai(payoutOf(market, outcome)));
  return isEmpty(market.pool) ? cost : min(cost, quote);
}

export function toPositions(stake: Stake, rules: MarketRules): Position[] {
  const { market, holding } = stake;
  const state = market.isFinal ? "resolved" : whyNotSell(market) ? "locked" : "open";
  return OUTCOMES.filter((outcome) => market.held[outcome] > DUST).map((outcome) => ({
    market: toView(market, rules),
    outcome,
    shares: market.held[outcome],
    cost: holding[`${outcome}Cost`],
    value: valueShares(stake, outcome),
    state,
  }));
}

/**
 * The entries for shares that came or went without a trade of ours, and the stake after them.
 * Those that came are a deposit at what they are worth, and those that went are unexplained.
 */
export function auditStake(stake: Stake, account: Account): { entries: Entry[]; stake: Stake } {
  const { market } = stake;
  const entries: Entry[] = [];
  let { holding } = stake;
  for (const outcome of OUTCOMES) {
    const change = market.held[outcome] - holding[outcome];
    if (max(change, -change) <= DUST) continue;
    const gained = { ...market, held: { ...market.held, [outcome]: change } };
    const unknownCost = { ...holding, [`${outcome}Cost`]: worth(change, market.rate) / 2n };
    const paid = change > 0n ? valueShares({ market: gained, holding: unknownCost }, outcome) : 0n;
    const moved = moveShares(holding, { yes: 0n, no: 0n, [outcome]: change, paid });
    const inKind = moved.yesCost + moved.noCost;
    entries.push({
      ...blankEntry(account, change > 0n ? "deposit" : "unexplained"),
      ...moved,
      inKind,
      market: market.address,
    });
    holding = addHolding(holding, moved);
  }
  return { entries, stake: { market, holding } };
}

export function addHolding(a: Holding, b: Holding): Holding {
  return {
    yes: a.yes + b.yes,
    no: a.no + b.no,
    yesCost: a.yesCost + b.yesCost,
    noCost: a.noCost + b.noCost,
  };
}

/** Bets that were held to their answer and settled at or after `since`, newest first. */
export async function getSettledBets(
  store: Store,
  { since, market }: { since: number; market?: Address },
): Promise<SettledBet[]> {
  const rows = await joinPositions(store)
    .where("open", "=", 0)
    .where("changedAt", ">=", since)
    .where("result", "is not", null)
    // Shares that were already worthless when a new store found them were no bet of its own.
    .where((row) => row.or([row("yesStaked", "!=", "0"), row("noStaked", "!=", "0")]))
    .$if(market !== undefined, (query) => query.where("market", "=", market as Address))
    .orderBy("changedAt", "desc")
    .execute();
  return rows.map((row) => ({
    address: row.address,
    handle: row.handle,
    question: row.title,
    outcome: BigInt(row.yesStaked) >= BigInt(row.noStaked) ? "yes" : "no",
    result: row.result as SettledBet["result"],
    staked: BigInt(row.yesStaked) + BigInt(row.noStaked),
    returned: BigInt(row.returned),
    settledAt: new Date(row.changedAt * 1000),
  }));
}

function joinPositions({ db, agent }: Store) {
  return db
    .selectFrom("positions")
    .innerJoin("markets", onMarket("positions"))
    .selectAll(["markets", "positions"])
    .where("positions.agent", "=", agent);
}
