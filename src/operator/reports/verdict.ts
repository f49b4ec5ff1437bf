import { contracts } from "../../chain/gnosis.js";
import { worth } from "../../chain/snapshot.js";
import { costsOf, profitOf } from "../../ledger/books.js";
import { boundReturn, growthNeeded, toBettingDays, type Wager } from "../../ledger/confidence.js";
import { sumSharesBought } from "../../ledger/ledger.js";
import { findPeriodStart, sampleWorth, type WorthPoint } from "../../ledger/netWorth.js";
import { listStakedSums } from "../../ledger/positions.js";
import { getForgiven } from "../../ledger/thinkingCosts.js";
import type { Store } from "../../store/store.js";
import { max, min, ONE, ratio, scale, sum } from "../../utils/amounts.js";
import { DAY } from "../../utils/time.js";
import { getLastStatus } from "./lastStatus.js";
import { type ForecasterProfit, reportProfits } from "./profits.js";

/** Whether the agent beats leaving its money in sDAI. Money is in wei. */
export type ProfitVerdict = {
  answer: "earns" | "loses" | "too-early";
  network: string;
  /** How long a time it covers, up to `time`, when the agent last looked. */
  days: number;
  time: Date;
  /** After gas and thinking, with open bets at their value. */
  profit: bigint;
  /** What the same deposits would have made in sDAI. */
  savingsAlone: bigint;
  /** How far ahead of that it is, allowing for luck. `undefined` while no bet has settled. */
  interval: [bigint, bigint] | undefined;
  /** Those that have settled, and the others. */
  bets: number;
  open: number;
  /** The most that was in bets at one time, and its share of the most that the agent was given. */
  atWork: { most: bigint; share: number };
  /** While it is too early, about how many more it needs. `undefined` if the result is too close to tell. */
  daysLeft: number | undefined;
  forecasters: ForecasterProfit[];
};

type HeldWager = Wager & { endedAt: number };

/** What a good record usually takes. An agent that bets on nothing has this long to earn trust. */
export const USUAL_DAYS = 42;
/** Fewer days of settled bets give no pace to go by. */
const WEEK = 7;

/** Over the last `days`, or the whole life. It asks the chain nothing, and reads every bet of that time. */
export async function reportVerdict(
  store: Store,
  options: { days?: number | undefined } = {},
): Promise<ProfitVerdict | undefined> {
  const seen = await getLastStatus(store);
  if (!seen) return undefined;
  const now = seen.time.getTime() / 1000;
  const start = options.days ? await findPeriodStart(store, now - options.days * DAY) : undefined;
  const since = start?.at ?? 0;
  const points = await sampleWorth(store, { from: start?.id });
  const given = (it: WorthPoint) => max(0n, it.netWorth - it.profit + (start?.profit ?? 0n));
  const savingsAlone = accrue(points, given);
  // A debt that the operator wrote off was still paid to the model's provider.
  const forgiven = await getForgiven(store, { since: since * 1000 });
  const profit = profitOf(seen) - (start?.profit ?? 0n) - forgiven;
  const costs = costsOf(seen.books) - (start?.costs ?? 0n) + forgiven;

  const wagers = await listWagers(store, { since, sdaiRate: points.at(-1)?.sdaiRate ?? ONE });
  const open = wagers.filter(({ isOpen }) => isOpen).length;
  const days = (now - (points[0]?.at ?? now)) / DAY;
  const most = findMostStaked(wagers);
  const ahead = profit - savingsAlone;
  return {
    ...judge(wagers, { hurdle: max(0n, costs + savingsAlone), ahead, days }),
    ...{ network: seen.network, days, time: seen.time, profit, savingsAlone },
    bets: wagers.length - open,
    open,
    atWork: { most, share: ratio(most, max(1n, most, ...points.map(given))) },
    forecasters: await reportProfits(store, { since: start?.at }),
  };
}

/**
 * Costs are certain, and only the bets are luck. `hurdle` is what those must gain to match savings
 * alone, and `ahead` how the books stand against that.
 */
function judge(
  wagers: readonly Wager[],
  { hurdle, ahead, days }: { hurdle: bigint; ahead: bigint; days: number },
): Pick<ProfitVerdict, "answer" | "interval" | "daysLeft"> {
  const settled = wagers.filter(({ isOpen }) => !isOpen);
  if (settled.length === 0 && days < USUAL_DAYS)
    return { answer: "too-early", interval: undefined, daysLeft: USUAL_DAYS };

  const record = toBettingDays(wagers);
  const staked = sum(wagers.map(({ stake }) => stake));
  const [low, high] = staked > 0n ? boundReturn(record) : [0, 0];
  // No answer may contradict the books.
  const interval: [bigint, bigint] = [
    min(ahead, scale(staked, low) - hurdle),
    max(ahead, scale(staked, high) - hurdle),
  ];
  if (interval[0] > 0n) return { answer: "earns", interval, daysLeft: 0 };
  if (interval[1] < 0n) return { answer: "loses", interval, daysLeft: 0 };

  const span = ((settled.at(-1)?.at ?? 0) - (settled[0]?.at ?? 0)) / DAY + 1;
  if (span < WEEK) return { answer: "too-early", interval, daysLeft: Math.ceil(USUAL_DAYS - span) };
  const times = growthNeeded(record, ratio(hurdle, staked));
  const daysLeft = times && Math.max(1, Math.ceil((times - 1) * span));
  return { answer: "too-early", interval, daysLeft };
}

/** The bets begun after `since`, oldest first. */
async function listWagers(
  store: Store,
  { since, sdaiRate }: { since: number; sdaiRate: bigint },
): Promise<HeldWager[]> {
  const rows = (await listStakedSums(store, { since })).filter((it) => it.openedAt > since);
  const shares = await sumSharesBought(store);
  return rows
    .map((row) => {
      const stake = BigInt(row.yesStaked) + BigInt(row.noStaked);
      const returned = BigInt(row.returned);
      const isOpen = row.open === 1;
      const rate = row.collateral === contracts.sdai ? sdaiRate : ONE;
      const most = max(returned, worth(shares.get(row.market) ?? 0n, rate));
      const endedAt = isOpen ? Infinity : row.changedAt;
      return { at: row.openedAt, stake, most, returned, isOpen, endedAt };
    })
    .sort((a, b) => a.at - b.at);
}

/** The yield of what had been `given` at each point, up to the next. */
function accrue(points: readonly WorthPoint[], given: (point: WorthPoint) => bigint): bigint {
  let [earned, rate, held] = [0n, 0n, 0n];
  for (const point of points) {
    const { sdaiRate = rate } = point;
    if (rate > 0n) earned += ((held + earned) * (sdaiRate - rate)) / rate;
    [rate, held] = [sdaiRate, given(point)];
  }
  return earned;
}

function findMostStaked(wagers: readonly HeldWager[]): bigint {
  const changes = wagers.flatMap(({ at, endedAt, stake }) => [
    { at, stake },
    { at: endedAt, stake: -stake },
  ]);
  let [staked, most] = [0n, 0n];
  for (const { stake } of changes.sort((a, b) => a.at - b.at)) {
    staked += stake;
    most = max(most, staked);
  }
  return most;
}
