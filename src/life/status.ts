import type { Address } from "viem";
import { sum } from "../amounts.js";
import type { Position } from "../context.js";
import { type Books, closeBooks } from "../economy/books.js";
import { getThinking } from "../economy/thinking.js";
import type { Omen } from "../markets/omen.js";
import {
  addHolding,
  auditStake,
  readStakes,
  type Stake,
  toPositions,
} from "../markets/positions.js";
import { rebuildPositions } from "../markets/rebuild.js";
import { getActiveAlerts } from "../store/alerts.js";
import { type Account, cashOf, worth } from "../wallet/account.js";
import { gasPrices, reserveFor } from "../wallet/fees.js";
import { paused } from "../wallet/journal.js";
import { addEntry, type Totals } from "../wallet/ledger.js";
import { previewBooks } from "../wallet/reconcile.js";
import type { Life } from "./life.js";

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

/** The wallet, its positions and the ledger, all as of one block. */
export type Standing = { account: Account; totals: Totals; stakes: Stake[] };

/** Reads the chain, and counts in what the ledger has yet to book. Takes no lease. */
export async function readStanding(omen: Omen): Promise<Standing & { isBooked: boolean }> {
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

export async function toStatus(
  { store, settings }: Life,
  { account, totals, stakes }: Standing,
): Promise<Status> {
  const positions = stakes.flatMap((stake) => toPositions(stake, settings));
  const positionsValue = sum(positions.map(({ value }) => value));
  const thinking = await getThinking(store);
  const debt = thinking + totals.bill;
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
    reserve: reserveFor(stakes.length, {
      prices: gasPrices(account.head.baseFee, settings),
      limits: settings,
    }),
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
