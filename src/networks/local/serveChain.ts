import { type Address, erc4626Abi, type Hex } from "viem";
import { generatePrivateKey, privateKeyToAddress } from "viem/accounts";
import { contracts } from "../../chain/gnosis.js";
import { UsageError } from "../../errors.js";
import { ONE } from "../../utils/amounts.js";
import { closeOnError } from "../../utils/closeOnError.js";
import { MINUTE } from "../../utils/time.js";
import type { ChainClient } from "../devchain/chainClient.js";
import { wallTime } from "../devchain/clock.js";
import { createSafe } from "../devchain/createSafe.js";
import { keepTicking } from "../devchain/keepTicking.js";
import { type LocalChain, startLocalChain } from "../devchain/localChain.js";
import type { PlannedAnswer } from "../devchain/miner.js";
import { createTimeline } from "../timeline.js";
import { planMarkets } from "./generateMarket.js";
import { type RoughOptions, startRoughChain } from "./roughChain.js";

export type ServedChain = {
  rpcUrl: string;
  /** Made for this chain alone. Holds 10 xDAI. */
  privateKey: Hex;
  markets: Address[];
  /** If one was asked for. It holds 200 xDAI as sDAI, and gives the key a limit worth 5 a day. */
  safe?: Address | undefined;
  stop(): Promise<void>;
};

type ServeChainOptions = {
  /** Default 0, which picks a free one. */
  port?: number | undefined;
  /** How many to open. Default 8. */
  markets?: number | undefined;
  /** Milliseconds between idle blocks. Default 5000, as on Gnosis. */
  interval?: number | undefined;
  /** Serves it as a public RPC would. */
  rough?: RoughOptions | undefined;
  withSafe?: boolean | undefined;
};

/** Serves a fresh local Gnosis that follows the wall clock, and keeps the process alive until stopped. */
export async function serveChain(options: ServeChainOptions = {}): Promise<ServedChain> {
  const { port, markets: count = 8, rough, withSafe } = options;
  if (!Number.isInteger(count) || count < 0) {
    throw new UsageError(`Cannot open ${count} markets. Give a whole number, 0 or more.`);
  }
  const privateKey = generatePrivateKey();
  const address = privateKeyToAddress(privateKey);
  const chain = rough
    ? await startRoughChain({ ...rough, port, markets: count })
    : await startSmoothChain(count, options);
  return closeOnError(chain.stop, async () => {
    await chain.fund(address, 10n * ONE);
    const safe = withSafe ? await openSafe(chain.client, address) : undefined;
    const markets = chain.markets.map((market) => market.address);
    return { rpcUrl: chain.url, privateKey, safe, markets, stop: chain.stop };
  });
}

/** Anvil as it is, with idle blocks and answers that come by themselves. */
async function startSmoothChain(
  count: number,
  { port, interval = 5000 }: ServeChainOptions,
): Promise<LocalChain & { markets: PlannedAnswer[] }> {
  const chain = await startLocalChain({
    port,
    timestamp: wallTime() - MINUTE,
    // A fork of this chain reads the state of the block that it started from.
    args: ["--prune-history", "2048"],
  });
  return closeOnError(chain.stop, async () => {
    const { client } = chain;
    await client.removeBlockTimestampInterval();
    const time = wallTime();
    await chain.travelTo(time);
    const markets = planMarkets({ seed: 1, first: 0, count, time });
    const timeline = createTimeline(chain, { markets });
    await timeline.advanceTo(time);
    const answers = timeline.listUnanswered();

    const stopTicking = keepTicking(async () => {
      if (!(await client.getAutomine())) return;
      await client.request({ method: "evm_mine", params: undefined });
      // A new timeline each time, since a user's revert may have undone any answer.
      await createTimeline(chain, { answers }).advanceTo(await chain.now());
    }, interval);

    return {
      ...chain,
      markets: answers,
      stop() {
        stopTicking();
        return chain.stop();
      },
    };
  });
}

async function openSafe(client: ChainClient, delegate: Address): Promise<Address> {
  const safe = await createSafe(client);
  await safe.deposit(200n * ONE);
  const shares = await client.readContract({
    address: contracts.sdai,
    abi: erc4626Abi,
    functionName: "convertToShares",
    args: [5n * ONE],
  });
  await safe.setLimit({ delegate, shares });
  return safe.address;
}
