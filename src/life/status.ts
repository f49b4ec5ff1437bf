import type { Address } from "viem";
import { sum } from "../amounts.js";
import type { Position } from "../context.js";
import { type Books, closeBooks } from "../economy/books.js";
import type { Tier } from "../economy/metabolism.js";
import { breakEven } from "../economy/savings.js";
import type { Omen } from "../markets/omen.js";
import { addHolding, auditStake, readStakes, toPositions } from "../markets/positions.js";
import { rebuildPositions } from "../markets/rebuild.js";
import { getActiveAlerts } from "../store/alerts.js";
import { cashOf, worth } from "../wallet/account.js";
import { paused } from "../wallet/journal.js";
import { addEntry, getLatestEntries } from "../wallet/ledger.js";
import { previewBooks } from "../wallet/reconcile.js";
import type { Life } from "./life.js";
import { measureVitals, type Standing } from "./vitals.js";

/** Vital signs. Money is in wei. */
export type Status = {
  address: Address;
  network: string;
  /** The chain's time. */
  time: Date;
  alive: boolean;
  paused: boolean;
  xdai: bigint;
  wxdai: bigint;
  /** What its sDAI is worth. */
  savings: bigint;
  /** Owed to the operator for thinking. */
  debt: bigint;
  /** Cash, plus positions at their value, less debt. */
  netWorth: bigint;
  reserve: bigint;
  tier: Tier;
  /** What gas and thinking cost in a day. */
  burn: bigint;
  /** How long the cash above the reserve and the debt lasts. `undefined` while there is no burn. */
  runwayDays: number | undefined;
  /** The savings whose yield alone would cover the burn. `undefined` while sDAI yields nothing. */
  breakEven: bigint | undefined;
  positions: (Omit<Position, "market"> & {
    market: Address;
    handle: string;
    question: string;
    closesAt: Date;
  })[];
  books: Books;
  /** What needs the operator now. */
  alerts: string[];
};

/** Reads the chain, and counts in what the ledger has yet to book. Takes no lease. */
export async function readStanding(omen: Omen): Promise<Standing & { isBooked: boolean }> {
  const lastEntry = async () => (await getLatestEntries(omen.store, 1))[0]?.id;
  for (let tries = 1; ; tries++) {
    const before = await lastEntry();
    const standing = await previewStanding(omen);
    // A trade that the lease's holder booked meanwhile would be counted twice.
    if ((await lastEntry()) === before || tries === 5) return standing;
  }
}

async function previewStanding(omen: Omen): Promise<Standing & { isBooked: boolean }> {
  const { account, entries, ...preview } = await previewBooks(omen);
  await rebuildPositions(omen, account);
  const also = entries.flatMap(({ market }) => market ?? []);
  let { totals } = preview;
  const stakes = (await readStakes(omen, { block: account.head.number, also })).map(
    ({ market, holding }) => {
      const unbooked = entries.filter((entry) => entry.market === market.address);
      const stake = { market, holding: unbooked.reduce(addHolding, holding) };
      if (!preview.isClear) return stake;
      const audit = auditStake(stake, account);
      totals = audit.entries.reduce(addEntry, totals);
      return audit.stake;
    },
  );
  return {
    account,
    totals,
    stakes,
    isBooked: preview.isClear && totals === preview.totals && entries.length === 0,
  };
}

export async function toStatus(life: Life, standing: Standing): Promise<Status> {
  const { store, settings } = life;
  const { account, totals, stakes } = standing;
  const positions = stakes.flatMap((stake) => toPositions(stake, settings));
  const positionsValue = sum(positions.map(({ value }) => value));
  const { thinking, debt, reserve, tier, burn, runwayDays, yearly } = await measureVitals(
    life,
    standing,
  );
  return {
    address: store.address,
    network: settings.NETWORK,
    time: new Date(account.head.time * 1000),
    alive: account.xdai > 0n,
    paused: (await paused.get(store)) ?? false,
    xdai: account.xdai,
    wxdai: account.wxdai,
    savings: worth(account.sdai, account.sdaiRate),
    debt,
    netWorth: cashOf(account) + positionsValue - debt,
    reserve,
    tier,
    burn,
    runwayDays,
    breakEven: breakEven({ burn, yearly }),
    positions: positions.map(
      ({ market: { address, handle, question, closesAt }, ...position }) => ({
        market: address,
        handle,
        question,
        closesAt,
        ...position,
      }),
    ),
    books: closeBooks(totals, { account, positionsValue, thinking }),
    alerts: (await getActiveAlerts(store)).map(({ text }) => text),
  };
}
