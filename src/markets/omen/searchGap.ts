import {
  type Address,
  formatLog,
  type Hash,
  type Log,
  numberToHex,
  pad,
  type Transaction,
} from "viem";
import { BLOCK_SECONDS, contracts } from "../../chain/gnosis.js";
import type { Head } from "../../chain/rpc.js";
import { ALLOWANCE_MODULES } from "../../chain/safe.js";
import { findByNonce } from "../../chain/searchChain.js";
import { describeError, TransientError } from "../../errors.js";
import { getHashesSince } from "../../ledger/ledger.js";
import { findUnknown } from "../../store/catalogue.js";
import { inChunks } from "../../utils/inChunks.js";
import { DAY } from "../../utils/time.js";
import { unlessForgotten } from "../../wallet/transactions/findOutcome.js";
import type { FoundTransaction, LedgerGap, Stretch } from "../../wallet/transactions/gap.js";
import { readTransfers } from "../../wallet/transactions/readTransfers.js";
import { describeTransaction, findNearEnds } from "../../wallet/transactions/traceTransaction.js";
import { admitMarkets } from "./admit.js";
import type { MarketClient } from "./client.js";
import { getStride, scanCreations, scanLogs } from "./logs.js";

/** The books of a new store wait for a search of this many idle days, or `LOOKBACK_DAYS`. */
const MIN_IDLE_DAYS = 90;

/** `reach` is how many blocks a search goes back from the oldest transaction that it knows. */
type Bounds = { gap: LedgerGap; reach: number };

type GapProgress = Bounds & { head: Head /** In the ledger, or found. */; known: Set<Hash> };

/**
 * Looks for the wallet's own transactions in a gap, newest first, and for the markets that they
 * traded in. It takes at least one step, stops at the wall-clock time `until`, and never throws.
 */
export async function searchGap(
  client: MarketClient,
  options: Bounds & { head: Head; until: number },
): Promise<LedgerGap> {
  const { head, reach, until } = options;
  const gap: LedgerGap = { ...structuredClone(options.gap), failure: undefined };
  const booked = await getHashesSince(client.store, { block: gap.stretches.at(-1)?.from ?? 0 });
  const known = new Set([...booked, ...gap.found.map(({ hash }) => hash)]);
  const search = { gap, reach, head, known };

  // Each way goes on when another fails: an RPC may have kept its blocks and not its logs.
  const ways = new Set([findPools, readLogs, traceNonces]);
  const failures = new Map<unknown, string>();
  searching: do {
    for (const way of ways) {
      try {
        if (await way(client, search)) continue searching;
      } catch (error) {
        ways.delete(way);
        failures.set(way, describeError(error));
      }
    }
    if (countUnread(search) === 0) failures.delete(readLogs);
    const whole = { gap, reach: Number.POSITIVE_INFINITY };
    return {
      ...gap,
      isSearched: failures.size === 0,
      hasBacklog: countUnread(whole) > 0 || (await listSought(client, whole)).size > 0,
      failure: [...failures.values()][0],
    };
  } while (Date.now() < until && !client.signal?.aborted);
  return gap;
}

/** The `reach` of a search that the books wait for. */
export function idleBlocks({ LOOKBACK_DAYS }: MarketClient["rules"]): number {
  return Math.ceil((Math.max(MIN_IDLE_DAYS, LOOKBACK_DAYS) * DAY) / BLOCK_SECONDS);
}

/** How many blocks' logs are still to be read, at most. */
export function countUnread(bounds: Bounds): number {
  const unread = bounds.gap.stretches.map((it) => it.nextBlock - floorOf(it, bounds) + 1);
  return unread.reduce((total, blocks) => total + Math.max(0, blocks), 0);
}

function isUnread(stretch: Stretch, bounds: Bounds): boolean {
  return stretch.nextBlock >= floorOf(stretch, bounds);
}

function floorOf({ from, to }: Stretch, { gap, reach }: Bounds): number {
  if (from > 0 || gap.afterId > 0) return from;
  const oldest = gap.found.reduce((block, it) => Math.min(block, it.block), to);
  return Math.max(0, oldest - reach);
}

/** Reads one span of the tokens' logs that name the wallet or its Safe. Like the other ways, it returns whether it had work. */
async function readLogs(client: MarketClient, search: GapProgress): Promise<boolean> {
  const { rpc, store, rules } = client;
  const { gap, known } = search;
  const stretch = gap.stretches.find((it) => isUnread(it, search));
  if (!stretch) return false;
  const from = Math.max(stretch.from, stretch.nextBlock - (await getStride(client)) + 1);
  const self = pad(store.address).toLowerCase() as Hash;
  const address: Address[] = [contracts.wxdai, contracts.sdai, contracts.conditionalTokens];
  const filters = [[self], [null, self], [null, null, self]].map((topics) => ({ address, topics }));
  const safe = rules.SAFE_ADDRESS && (pad(rules.SAFE_ADDRESS).toLowerCase() as Hash);
  if (safe)
    filters.push(
      { address: [...ALLOWANCE_MODULES], topics: [safe] },
      { address: [contracts.sdai], topics: [null, safe] },
    );
  const logs = await scanLogs(client, {
    from,
    to: stretch.nextBlock,
    async read(range) {
      const [fromBlock, toBlock] = [numberToHex(range.fromBlock), numberToHex(range.toBlock)];
      const replies = filters.map(({ address, topics }) =>
        rpc.client.request({
          method: "eth_getLogs",
          params: [{ address, fromBlock, toBlock, topics: [null, ...topics] }],
        }),
      );
      return (await Promise.all(replies)).flat().map((log) => formatLog(log));
    },
  });

  const byHash = new Map<Hash, Map<number | null, Log>>();
  for (const log of logs) {
    const hash = log.transactionHash;
    if (!hash || log.removed || known.has(hash)) continue;
    byHash.set(hash, (byHash.get(hash) ?? new Map()).set(log.logIndex, log));
  }
  const candidates = [...byHash.values()]
    .map((logs) => [...logs.values()])
    .filter((logs) => mayBeOurs(logs, store.address));
  for (const chunk of inChunks(candidates, 10)) {
    const described = chunk.map((logs) => {
      const {
        transactionHash: hash,
        blockNumber,
        blockHash,
      } = logs[0] as Log<bigint, number, false>;
      return describeTransaction(client, {
        hash,
        block: Number(blockNumber),
        blockHash,
        logs,
        head: search.head,
      });
    });
    for (const found of await Promise.all(described)) if (found) add(search, found);
  }

  const hasFirst = gap.found.some(({ sent }) => sent?.nonce === stretch.firstNonce);
  stretch.nextBlock = hasFirst ? -1 : from - 1;
  // Tracing that went ahead while the logs failed now has more to start from.
  stretch.nextNonce = stretch.lastNonce;
  return true;
}

/** Anyone can send the wallet a token, or log a transfer of nothing from it. That is not worth a request. */
function mayBeOurs(logs: readonly Log[], self: Address): boolean {
  const { wrapped, unwrapped, wxdai, sdai, shares, elsewhere } = readTransfers(logs, self);
  const isOutflow = [wxdai, sdai, ...Object.values(shares)].some((amount) => amount < 0n);
  const isApproval = logs.some(
    ({ topics, data }) => topics[1] === pad(self).toLowerCase() && /[1-9a-f]/.test(data),
  );
  return isOutflow || isApproval || wrapped + unwrapped > 0n || Boolean(elsewhere?.sdai);
}

/** Looks for the transactions that left no log, such as sends, between two that are known. */
async function traceNonces(client: MarketClient, search: GapProgress): Promise<boolean> {
  const { gap, head, known } = search;
  const stretch = gap.stretches.find((it) => it.nextNonce >= it.firstNonce);
  if (!stretch) return false;
  const nonces = new Set(gap.found.map(({ sent }) => sent?.nonce));
  while (nonces.has(stretch.nextNonce)) stretch.nextNonce--;
  const nonce = stretch.nextNonce;
  if (nonce < stretch.firstNonce) {
    const { firstNonce, lastNonce } = stretch;
    const inStretch = [...nonces].filter((it = -1) => it >= firstNonce && it <= lastNonce);
    if (inStretch.length > lastNonce - firstNonce) stretch.nextBlock = -1;
    return true;
  }

  let { from, to } = stretch;
  let below = stretch.firstNonce - 1;
  for (const { sent, block } of gap.found) {
    if (sent && sent.nonce > nonce) to = Math.min(to, block);
    else if (sent) [from, below] = [Math.max(from, block), Math.max(below, sent.nonce)];
  }
  const query = { address: client.store.address, nonce, from, to };
  const traced = await findByNonce(client.rpc, query).catch(unlessForgotten);
  const seen = traced ? [traced] : await findNearEnds(client.rpc, { ...query, below });
  let isNews = false;
  for (const sent of seen) {
    const { hash, blockHash, blockNumber } = sent as Transaction<bigint, number, false>;
    const logged = gap.found.find((it) => it.hash === hash);
    if (known.has(hash) && (!logged || logged.sent)) continue;
    const found = await describeTransaction(client, {
      hash,
      blockHash,
      block: Number(blockNumber),
      head,
      logs: [],
      sent,
    });
    // Without its receipt, only the logs can tell what a call did.
    if (!found || (found.gas === undefined && isUnread(stretch, search))) return false;
    if (logged) logged.sent = found.sent;
    else add(search, found);
    isNews = true;
  }
  if (!isNews) stretch.nextNonce = below;
  return true;
}

/** Reads one span of the factory's logs, back from the first trade in a pool that the catalogue lacks. */
async function findPools(client: MarketClient, search: GapProgress): Promise<boolean> {
  const { store } = client;
  const { gap, head } = search;
  const sought = await listSought(client, search);
  if (sought.size === 0) return false;
  const to = Math.max(...[...sought].map((pool) => gap.pools[pool] ?? -1));
  const from = Math.max(0, to - (await getStride(client)) + 1);
  const creations = (await scanCreations(client, { from, to })).filter((it) =>
    sought.has(it.address),
  );
  await admitMarkets(client, { creations, now: head.time });
  const [unread] = await findUnknown(
    store,
    creations.map(({ address }) => address),
  );
  if (unread) throw new TransientError(`the RPC does not show the question of market ${unread}`);

  for (const pool of sought) gap.pools[pool] = Math.min(gap.pools[pool] ?? -1, from - 1);
  return true;
}

/** The pools that the catalogue lacks, and whose creation is still within reach. */
function listSought({ store }: MarketClient, { gap, reach }: Bounds): Promise<Set<Address>> {
  const pools = (Object.keys(gap.pools) as Address[]).filter((pool) => {
    const traded = gap.found.findLast(({ counterparty }) => counterparty === pool)?.block ?? 0;
    return (gap.pools[pool] ?? -1) >= Math.max(0, traded - reach);
  });
  return findUnknown(store, pools);
}

function add({ gap, known }: GapProgress, found: FoundTransaction): void {
  known.add(found.hash);
  gap.found.push(found);
  const { counterparty: pool, block, wxdai, sdai } = found;
  if (pool && wxdai + sdai !== 0n) gap.pools[pool] = Math.min(gap.pools[pool] ?? block, block);
}
