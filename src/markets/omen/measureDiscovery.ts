import type { Head } from "../../chain/rpc.js";
import { findSpan, getStride } from "../../wallet/scanLogs.js";
import type { MarketClient } from "../client.js";
import { countBlocks, discoveryShare, findUnread } from "./followLogs.js";
import { readCreations, scanCreations } from "./logs.js";

export type DiscoveryMeasure = {
  /** The most blocks that the RPC took in one `eth_getLogs`, of up to 5,000. */
  span: number;
  /** Of the last `LOOKBACK_DAYS`. */
  unreadBlocks: number;
  /** How many of them one waking's share of time reads, at the pace just measured. */
  blocksPerWaking: number;
};

/** Tries the RPC's logs, and remembers the range that it takes. Throws if it takes none. */
export async function measureDiscovery(
  client: MarketClient,
  head: Head,
): Promise<DiscoveryMeasure> {
  const { rpc, rules } = client;
  const creators = rules.MARKET_CREATORS;
  const to = head.number;
  const span = await findSpan(client, {
    to,
    read: (range) => readCreations(rpc, { ...range, creators }),
  });
  const { unread } = await findUnread(client, { head, days: rules.LOOKBACK_DAYS });
  const unreadBlocks = countBlocks(unread);
  const stride = await getStride(client);

  // More than one stride, so that a rate limit's first burst does not set the pace.
  const sample = Math.max(1, Math.min(unreadBlocks, 3 * stride));
  const began = performance.now();
  await scanCreations(client, { from: to - sample + 1, to, creators });
  const blocksPerSecond = sample / ((performance.now() - began) / 1000);
  const blocksPerWaking = blocksPerSecond * discoveryShare.getSeconds(rules);
  return { span, unreadBlocks, blocksPerWaking };
}
