import type { Head } from "../chain/rpc.js";
import { describeError, TransientError } from "../errors.js";
import { watchPosition } from "../ledger/positions.js";
import { listOpenMarkets } from "../store/catalogue.js";
import { gasPrices } from "../wallet/fees.js";
import { backlog, type GapSearch, type LedgerGap } from "../wallet/transactions/gap.js";
import type { MarketClient } from "./client.js";
import { discoveryShare, followLogs } from "./omen/followLogs.js";
import { countUnread, idleBlocks } from "./omen/gapSearch/progress.js";
import { searchGap } from "./omen/gapSearch/searchGap.js";
import { isPruned } from "./omen/logs.js";
import { readMarkets } from "./omen/readMarkets.js";
import { mayRepayGas } from "./positions.js";
import { createTimeShare } from "./timeShare.js";

/** A snapshot must not age out of a pruned RPC's state meanwhile. */
const share = createTimeShare({ maxSeconds: 60 });

type GapSearchOptions = {
  /** How long it takes each time it is asked. Default: one share of the session in all. */
  seconds?: number | undefined;
  /** How many blocks it goes back from the oldest transaction found. Default: 90 days' worth. */
  reach?: number;
};

export function searchFor(
  client: MarketClient,
  { seconds, reach: given }: GapSearchOptions = {},
): GapSearch {
  return async (before, { head }) => {
    let [gap, reach] = [before, 0];
    async function work(until: number): Promise<boolean> {
      if (until <= performance.now()) return false;
      // The reach grows if what is found lies among blocks that came faster.
      do {
        const further = given ?? (await idleBlocks(client, { gap, head }));
        if (further <= reach) break;
        reach = further;
        gap = await searchGap(client, { gap, reach, head, until });
      } while (gap.isSearched);
      return true;
    }
    if (!(await share.spend(client, { seconds, work }))) return before;
    if (gap.failure) share.useUp(client.rpc);
    if (!gap.isSearched)
      client.notice(gap.failure ? describeFailure(gap) : describeProgress({ gap, reach }));
    if (gap.isSearched || gap.failure) await watchHoldings(client, head);
    return gap;
  };
}

/** Searches on, as far as the wallet's first transaction, for shares from before the books begin. */
export async function searchBacklog(
  client: MarketClient,
  { seconds }: Pick<GapSearchOptions, "seconds"> = {},
): Promise<void> {
  const before = await backlog.get(client.store);
  if (!before) return;
  const head = await client.rpc.getHead();
  const search = searchFor(client, { seconds, reach: Number.POSITIVE_INFINITY });
  const gap = await search(before, { head });
  if (gap === before) return;
  // The rest may take many runs, and what has been found need not wait for it.
  if (!gap.isSearched && !gap.failure) await watchHoldings(client, head);
  await backlog.set(client.store, gap.isSearched ? undefined : gap);
}

/** Looks in every vetted market for shares that the books do not have. */
export async function findGifts(
  client: MarketClient,
  { isUnused }: { isUnused: boolean },
): Promise<void> {
  const head = await client.rpc.getHead();
  const seconds = discoveryShare.getSeconds(client.rules);
  const endsAt = performance.now() + seconds * 1000;
  try {
    // Shares in a wallet that never traded are too unlikely to hold its cash up for.
    if (isUnused || (await followLogs(client, head, { seconds }))) return;
    // Another run helps only with a lack of time. Of logs that are gone, there has been a notice.
    if (performance.now() < endsAt && !client.signal?.aborted) return;
    throw new TransientError(
      "Not all recent markets have been searched for shares yet. Run withdraw again to carry on.",
    );
  } catch (error) {
    if (!isPruned(error)) throw error;
    client.notice(`Older markets could not be searched for gifts: ${describeError(error)}`);
  } finally {
    await watchHoldings(client, head);
  }
}

export function describeFailure({ failure = "it was interrupted" }: LedgerGap): string {
  return `Positions that this store lacks may be missing: the search for them failed (${failure}). It carries on next time. If it keeps failing, use an RPC that keeps old logs.`;
}

function describeProgress(bounds: { gap: LedgerGap; reach: number }): string {
  return `Searching the chain for transactions that this store lacks: ${bounds.gap.found.length} found, and up to ${countUnread(bounds)} blocks to go. Until then, positions may be missing.`;
}

/** Watches every known market in which the wallet holds shares that could pay, however they came. It needs no logs. */
async function watchHoldings(client: MarketClient, head: Head): Promise<void> {
  const { store, rules } = client;
  const prices = gasPrices(head.baseFee, rules);
  const markets = await listOpenMarkets(store, { now: 0 });
  for (const market of await readMarkets(client, { markets })) {
    if (mayRepayGas(market, prices))
      await watchPosition(store, { market: market.address, at: head.time });
  }
}
