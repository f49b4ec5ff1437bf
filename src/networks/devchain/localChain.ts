import { type Address, erc20Abi, type Hex } from "viem";
import { marketAbi } from "../../chain/abis.js";
import type { Outcome } from "../../context.js";
import { TardigradeError, UsageError } from "../../errors.js";
import { closeOnError } from "../../utils/closeOnError.js";
import { type Anvil, type AnvilOptions, startAnvil } from "./anvil.js";
import {
  type ChainClient,
  cheat,
  createChainClient,
  fund,
  sendAs,
  writeAs,
} from "./chainClient.js";
import { detachClock, now, travelTo, wallTime } from "./clock.js";
import {
  createMarket,
  type LocalMarket,
  type MarketOptions,
  outcomeIndex,
} from "./createMarket.js";
import { installContracts } from "./installContracts.js";
import { answer, type OracleAnswer, planDrain } from "./marketActions.js";
import { provideCollateral } from "./provideCollateral.js";

const STRANGER: Address = "0x000000000000000000000000000000000000de03";

/** An anvil with Omen on it. Times are in seconds and amounts in wei. */
export type LocalChain = Anvil & {
  client: ChainClient;
  /** Adds to the native balance. */
  fund(address: Address, wei: bigint): Promise<void>;
  /** The latest block's time. */
  now(): Promise<number>;
  travel(seconds: number): Promise<void>;
  /** Does nothing if the time has already come. */
  travelTo(time: number): Promise<void>;
  snapshot(): Promise<Hex>;
  /** Goes back to a snapshot, clock included. That uses up the snapshot and all later ones. */
  revert(id: Hex): Promise<void>;
  createMarket(options: MarketOptions): Promise<LocalMarket>;
  /** Answers on Realitio, after travelling to the close if it is still ahead. Default `bond`: the least. */
  answer(market: LocalMarket, result: OracleAnswer, options?: { bond?: bigint }): Promise<void>;
  /** Answers, and travels until the answer is final. Does not resolve the condition. */
  finalize(market: LocalMarket, result: OracleAnswer): Promise<void>;
  /** A stranger buys, for `amount` of collateral with the fee. */
  trade(market: LocalMarket, order: { outcome: Outcome; amount: bigint }): Promise<void>;
  /** The creator empties the pool. */
  removeFunding(market: LocalMarket): Promise<void>;
};

export type LocalChainOptions = AnvilOptions & {
  /** The first block's time, in seconds. Default: the wall clock's. */
  timestamp?: number | undefined;
};

/**
 * Starts a fresh Gnosis with no markets. Each block comes one second after the last unless you
 * travel, so the same calls from the same `timestamp` give the same chain.
 */
export async function startLocalChain(options: LocalChainOptions = {}): Promise<LocalChain> {
  const { port, args = [], timestamp = wallTime() } = options;
  const chain = connectChain(
    await startAnvil({ port, args: ["--timestamp", `${timestamp}`, ...args] }),
  );
  return closeOnError(chain.stop, async () => {
    await Promise.all([chain.client.setLoggingEnabled(false), detachClock(chain.client)]);
    await installContracts(chain.client);
    return chain;
  });
}

/** The controls for an anvil that already has Omen: a saved chain, or a fork. */
export function connectChain(
  anvil: Anvil,
  client: ChainClient = createChainClient(anvil.url),
): LocalChain {
  async function travel(seconds: number): Promise<void> {
    if (seconds < 0)
      throw new UsageError("Chain time cannot go back. Revert to a snapshot instead.");
    await travelTo(client, (await now(client)) + seconds);
  }

  return {
    ...anvil,
    client,
    fund: (address, wei) => fund(client, address, wei),
    now: () => now(client),
    travel,
    travelTo: (time) => travelTo(client, time),
    snapshot: () => client.snapshot(),
    async revert(id) {
      if (await cheat<boolean>(client, "evm_revert", id)) return;
      throw new TardigradeError(`Snapshot ${id} is unknown or used up. Take one for each revert.`);
    },
    createMarket: (options) => createMarket(client, options),
    answer: (market, result, options) => answer(client, market, result, options),
    async finalize(market, result) {
      await answer(client, market, result);
      await travel(market.timeout + 1);
    },
    async trade({ address: to, collateral: token, outcomes }, { outcome, amount }) {
      await provideCollateral(client, { token, owner: STRANGER, spender: to, amount });
      const args = [amount, BigInt(outcomeIndex(outcomes, outcome)), 0n] as const;
      await writeAs(client, { from: STRANGER, to, abi: marketAbi, functionName: "buy", args });
    },
    async removeFunding(market) {
      const balanceOf = {
        address: market.address,
        abi: erc20Abi,
        functionName: "balanceOf",
      } as const;
      const shares = await client.readContract({ ...balanceOf, args: [market.creator] });
      await sendAs(client, planDrain(market, shares));
    },
  };
}
