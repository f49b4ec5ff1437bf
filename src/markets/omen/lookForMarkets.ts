import { contains, validate } from "ox/Bloom";
import { type Address, pad } from "viem";
import { contracts } from "../../chain/gnosis.js";
import type { Head } from "../../chain/rpc.js";
import { getMarkets, type Market } from "../../store/catalogue.js";
import { getSpan, getStride } from "../../wallet/scanLogs.js";
import type { MarketClient } from "../client.js";
import { admitMarkets } from "./admit.js";
import { readCreations, scanCreations } from "./logs.js";

/**
 * Blocks that the next look reads again, since a node that is behind leaves their logs out. They
 * span 40 seconds at the least, and cost no more to ask for than one.
 */
const OVERLAP = 40;

/** Where a look ended. */
export type LookCursor = { block: number; seen: readonly Address[] };

type MarketsFound = {
  head: Head;
  markets: Market[];
  cursor: LookCursor;
  /** The head may hold a creation that the logs did not show, as they came from a node behind it. */
  isInDoubt: boolean;
};

/**
 * The sound markets that are new since `cursor`, or without one those of the newest few blocks.
 * It takes one round trip if there are none, and a second to admit any.
 */
export async function lookForMarkets(
  client: MarketClient,
  cursor?: LookCursor | undefined,
): Promise<MarketsFound> {
  const { rpc, store, rules } = client;
  const creators = rules.MARKET_CREATORS;
  const overlap = Math.min(OVERLAP, Math.ceil((await getSpan(client)) / 3));
  const from = Math.max(0, (cursor?.block ?? 0) - overlap + 1);
  const [head, quick] = await Promise.all([
    rpc.getHead(),
    cursor &&
      readCreations(rpc, { fromBlock: BigInt(from), toBlock: "latest", creators }).catch(
        () => undefined,
      ),
  ]);
  // After a long pause, what is more than a stride old is left to the next waking.
  const earliest = head.number - (cursor ? await getStride(client) : overlap) + 1;
  const creations =
    quick ??
    (await scanCreations(client, { from: Math.max(from, earliest), to: head.number, creators }));

  const seen = new Set(cursor?.seen);
  const fresh = creations.filter(({ address }) => !seen.has(address));
  await admitMarkets(client, { creations: fresh, now: head.time });
  const addresses = fresh.map(({ address }) => address);
  const admitted = await getMarkets(store, addresses);
  return {
    head,
    markets: admitted.filter(({ flaw }) => !flaw).sort((a, b) => a.block - b.block),
    isInDoubt: mayHoldCreation(head, creators) && !creations.some((it) => it.block >= head.number),
    cursor: {
      block: head.number,
      seen: [...seen, ...admitted.map(({ address }) => address)].slice(-1_000),
    },
  };
}

function mayHoldCreation({ logsBloom }: Head, creators: readonly Address[]): boolean {
  if (!logsBloom || !validate(logsBloom) || !contains(logsBloom, contracts.factory)) return false;
  return creators.some((creator) => contains(logsBloom, pad(creator)));
}
