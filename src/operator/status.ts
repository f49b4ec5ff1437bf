import type { Address } from "viem";
import { drawableOf } from "../chain/safe.js";
import { worth } from "../chain/snapshot.js";
import type { Position } from "../context.js";
import { netWorthOf } from "../ledger/balanceSheet.js";
import { type Books, closeBooks } from "../ledger/books.js";
import { type Claim, listClaims } from "../ledger/claims.js";
import { listHeldTokens, quoteOf } from "../ledger/holdings.js";
import { addEntry, getLatestEntries } from "../ledger/ledger.js";
import { addHolding } from "../ledger/positions.js";
import type { Tier } from "../ledger/runway.js";
import { getWorstCase, type WorstCase } from "../ledger/worstCase.js";
import type { MarketClient } from "../markets/client.js";
import { measureFinances, type Portfolio } from "../markets/finances.js";
import { auditShares, isHeld, readHeldMarkets, toPositions } from "../markets/positions.js";
import { searchFor } from "../markets/recoverStore.js";
import type { Runtime } from "../runtime.js";
import { getActiveAlerts } from "../store/alerts.js";
import { sum } from "../utils/amounts.js";
import { gasPrices } from "../wallet/fees.js";
import { breakEven } from "../wallet/savings.js";
import { getStops, paused, type Stop, windingDown } from "../wallet/stops.js";
import { previewBooks } from "../wallet/transactions/reconcile.js";

/** How the agent stands. Money is in wei. */
export type Status = {
  address: Address;
  network: string;
  /** The chain's time. */
  time: Date;
  alive: boolean;
  paused: boolean;
  /** Present from `withdraw --when-settled` until `resume --wind-down`. */
  windingDown?: true;
  /** All that keeps it from betting until the operator lifts it, the gravest first. */
  stops: Stop[];
  xdai: bigint;
  wxdai: bigint;
  /** What its sDAI is worth, that in its Safe included. */
  savings: bigint;
  /** Once the Safe at `SAFE_ADDRESS` has given it a limit: the savings there, and how much of them it can draw now. */
  safe?: { address: Address; savings: bigint; drawable: bigint };
  /** Owed to the operator for thinking. */
  debt: bigint;
  /** Cash, plus positions at their value and holdings and claims at cost, less debt. */
  netWorth: bigint;
  reserve: bigint;
  tier: Tier;
  /** What gas and thinking cost in a day. */
  burn: bigint;
  /** How long the cash above the reserve and the debt lasts. `undefined` while there is no burn, or income covers it. */
  runwayDays: number | undefined;
  /** The savings whose yield alone would cover the burn. `undefined` while sDAI yields nothing. */
  breakEven: bigint | undefined;
  positions: (Omit<Position, "market"> & {
    market: Address;
    handle: string;
    question: string;
    closesAt: Date;
  })[];
  /**
   * Present while its Functions hold tokens. `amount` is digits, in the token's own units. `value` is
   * the word of that Function when it was last asked, and `undefined` if it could not say.
   */
  holdings?: {
    token: Address;
    function: string;
    amount: string;
    cost: bigint;
    value: bigint | undefined;
  }[];
  /** Present while its Functions have money locked. */
  claims?: (Omit<Claim, "dueAt"> & { dueAt: Date | undefined })[];
  books: Books;
  worstCase: WorstCase;
  /** What needs the operator now. */
  alerts: string[];
};

type PreviewedPortfolio = Portfolio & { isBooked: boolean };

/** Reads the chain, and counts in what the ledger has yet to book. Takes no lease. */
export async function readPortfolio(client: MarketClient): Promise<PreviewedPortfolio> {
  const lastEntry = async () => (await getLatestEntries(client.store, 1))[0]?.id;
  for (let tries = 1; ; tries++) {
    const before = await lastEntry();
    const portfolio = await previewPortfolio(client);
    // A trade that the lease's holder booked meanwhile would be counted twice.
    if ((await lastEntry()) === before || tries === 5) return portfolio;
  }
}

async function previewPortfolio(client: MarketClient): Promise<PreviewedPortfolio> {
  const { snapshot, entries, ...preview } = await previewBooks(client, searchFor(client));
  const also = [...new Set(entries.flatMap(({ market }) => market ?? []))];
  const prices = gasPrices(snapshot.head.baseFee, client.rules);
  let { totals } = preview;
  const heldMarkets = (await readHeldMarkets(client, { block: snapshot.head.number, also })).map(
    ({ market, holding }) => {
      const unbooked = entries.filter((entry) => entry.market === market.address);
      const position = { market, holding: unbooked.reduce(addHolding, holding) };
      if (!preview.isClear) return position;
      const audit = auditShares(position, snapshot);
      totals = audit.entries.reduce(addEntry, totals);
      return audit.position;
    },
  );
  return {
    snapshot,
    totals,
    heldMarkets: heldMarkets.filter((it) => isHeld(it, prices)),
    showsTheft: preview.showsTheft,
    isBooked: preview.isClear && totals === preview.totals && entries.length === 0,
  };
}

export async function toStatus(
  runtime: Pick<Runtime, "settings" | "store">,
  portfolio: Portfolio,
): Promise<Status> {
  const { store, settings } = runtime;
  const { snapshot, totals, heldMarkets } = portfolio;
  const { safe, sdaiRate } = snapshot;
  const positions = heldMarkets.flatMap((position) => toPositions(position, settings));
  const positionsValue = sum(positions.map(({ value }) => value));
  const { sheet, reserve, tier, burn, runwayDays, yearly } = await measureFinances(
    runtime,
    portfolio,
  );
  const holdings = (await listHeldTokens(store)).map((held) => ({
    token: held.token,
    function: held.function,
    amount: `${held.amount}`,
    cost: held.cost,
    value: held.isUnknown ? undefined : quoteOf(held),
  }));
  const claims = (await listClaims(store)).map(({ dueAt, ...claim }) => ({
    ...claim,
    dueAt: dueAt ? new Date(dueAt * 1000) : undefined,
  }));
  return {
    address: store.address,
    network: settings.NETWORK,
    time: new Date(snapshot.head.time * 1000),
    alive: snapshot.xdai > 0n,
    paused: (await paused.get(store)) ?? false,
    ...((await windingDown.get(store)) && { windingDown: true }),
    stops: await getStops(store, portfolio),
    xdai: snapshot.xdai,
    wxdai: snapshot.wxdai,
    savings: worth(snapshot.sdai + (safe?.sdai ?? 0n), sdaiRate),
    ...(safe?.isGranted && {
      safe: {
        address: safe.address,
        savings: worth(safe.sdai, sdaiRate),
        drawable: worth(drawableOf(safe), sdaiRate),
      },
    }),
    debt: sheet.debt,
    netWorth: netWorthOf(sheet, positionsValue),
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
    ...(holdings.length > 0 && { holdings }),
    ...(claims.length > 0 && { claims }),
    books: closeBooks(totals, { snapshot, positionsValue, thinking: sheet.thinking }),
    worstCase: await getWorstCase(runtime, sheet),
    alerts: (await getActiveAlerts(store)).map(({ text }) => text),
  };
}
