import { type Address, getAddress, isAddress } from "viem";
import type { Head } from "../../chain/rpc.js";
import { findFirstBlock } from "../../chain/searchChain.js";
import { RefusalError, TardigradeError } from "../../errors.js";
import { findInCatalogue, type Market } from "../../store/catalogue.js";
import type { MarketClient } from "../client.js";
import { admitMarkets } from "./admit.js";
import { discoverMarkets } from "./discover.js";
import { followLogs } from "./followLogs.js";
import { scanCreations } from "./logs.js";

/** The sound market with this address or handle. Any other is refused, with the reason. */
export async function findMarket(client: MarketClient, name: string): Promise<Market> {
  const given = name.trim().toLowerCase();
  const address = isAddress(given, { strict: false }) ? getAddress(given) : undefined;
  if (!address && !/^m[0-9a-f]{6,40}$/.test(given)) {
    throw new TardigradeError(
      `${JSON.stringify(name.slice(0, 60))} is not a market. Give an address, or a handle from GetMarkets.`,
    );
  }
  const lookUp = () => findInCatalogue(client.store, address ? { address } : { handle: given });

  let market = await lookUp();
  if (!market) {
    const head = await client.rpc.getHead();
    await (address ? followLogs : discoverMarkets)(client, head);
    if (address && !(await lookUp())) await locate(client, { address, head });
    market = await lookUp();
  }
  if (!market) {
    throw new RefusalError(
      `${address ?? given} is not a market that Omen's factory made for one of MARKET_CREATORS, as far as the logs show. Pick one from GetMarkets.`,
    );
  }
  if (market.flaw)
    throw new RefusalError(
      `${market.address} cannot be traded: ${market.flaw}. Pick another from GetMarkets.`,
    );
  return market;
}

/** Finds a market from before the look-back, where the RPC still knows when its code appeared. */
async function locate(
  client: MarketClient,
  { address, head }: { address: Address; head: Head },
): Promise<void> {
  const holds = async (blockNumber: bigint) =>
    (await client.rpc.client.getCode({ address, blockNumber })) !== undefined;
  if (!(await holds(BigInt(head.number)))) return;
  const born = await findFirstBlock({ from: 0, to: head.number, holds });
  const creators = client.rules.MARKET_CREATORS;
  const creations = await scanCreations(client, { from: born, to: born, creators });
  await admitMarkets(client, { creations, now: head.time });
}
