import { type Address, getAddress, isAddress } from "viem";
import { RefusalError, TardigradeError } from "../errors.js";
import { findFirstBlock } from "../wallet/searchChain.js";
import { admitMarkets } from "./admit.js";
import { type Market, selectMarkets } from "./catalogue.js";
import { discoverMarkets, followLogs } from "./discover.js";
import { scanCreations } from "./logs.js";
import type { Omen } from "./omen.js";

/** The sound market with this address or handle. Any other is refused, with the reason. */
export async function findMarket(omen: Omen, name: string): Promise<Market> {
  const given = name.trim().toLowerCase();
  const address = isAddress(given, { strict: false }) ? getAddress(given) : undefined;
  if (!address && !/^m[0-9a-f]{6,40}$/.test(given)) {
    throw new TardigradeError(
      `${JSON.stringify(name.slice(0, 60))} is not a market. Give an address, or a handle from GetMarkets.`,
    );
  }
  const lookUp = () =>
    selectMarkets(omen.store)
      .where(address ? "address" : "handle", "=", address ?? given)
      .executeTakeFirst();

  let market = await lookUp();
  if (!market) {
    const head = await omen.rpc.getHead();
    await (address ? followLogs : discoverMarkets)(omen, head);
    if (address && !(await lookUp()))
      await locate(omen, { address, block: head.number, now: head.time });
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
  omen: Omen,
  { address, block, now }: { address: Address; block: number; now: number },
): Promise<void> {
  const holds = async (blockNumber: bigint) =>
    (await omen.rpc.client.getCode({ address, blockNumber })) !== undefined;
  if (!(await holds(BigInt(block)))) return;
  const born = await findFirstBlock({ from: 0, to: block, holds });
  const creations = await scanCreations(omen, {
    from: born,
    to: born,
    creators: omen.rules.MARKET_CREATORS,
  });
  await admitMarkets(omen, { creations, now });
}
