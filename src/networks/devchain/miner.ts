import {
  type Address,
  numberToHex,
  parseEventLogs,
  type RpcLog,
  type RpcTransactionReceipt,
} from "viem";
import { factoryAbi } from "../../chain/abis.js";
import { createEndpoint } from "../../chain/endpoint.js";
import { contracts } from "../../chain/gnosis.js";
import { TardigradeError } from "../../errors.js";
import { ONE } from "../../utils/amounts.js";
import { type ChainClient, fund, type PlannedCall, sendAs } from "./chainClient.js";
import { now, travelTo } from "./clock.js";
import { createMarket, type LocalMarket, type PlanOptions, planMarket } from "./createMarket.js";
import { answerFirst, planAnswer, planDrain } from "./marketActions.js";
import { provideCollateral } from "./provideCollateral.js";

/** A market that is on chain, and the answer in store for it, which may be given at `answerAt`. */
export type PlannedAnswer = Pick<LocalMarket, "address" | "questionId" | "outcomes" | "timeout"> & {
  outcome: "yes" | "no" | "invalid";
  answerAt: number;
};

/** Questions to answer, pools to empty and markets to open, in that order. */
export type Due<market> = {
  answers: PlannedAnswer[];
  drains: (market & LocalMarket)[];
  markets: market[];
};

/** Puts what is due by `time` on the chain, and gives the new markets. Throws if any of it fails. */
export type Miner = <market extends PlanOptions & { asOf: number }>(
  due: Due<market>,
  time: number,
) => Promise<(market & LocalMarket)[]>;

/** Asks and answers the questions of every market that a batch miner opens. */
export const WORLD: Address = "0x0000000000000000000000000000000000000104";

const CALL_GAS = numberToHex(3_000_000);

/** Mines each transaction alone, at its own time, and gives way to whoever else uses the chain. */
export function createMiner(client: ChainClient): Miner {
  return async ({ answers, drains, markets }) => {
    for (const answer of answers) {
      await travelTo(client, answer.answerAt);
      await answerFirst(client, answer, answer.outcome);
    }
    for (const drain of drains) await sendAs(client, planEmptying(drain));
    const opened: typeof drains = [];
    for (const market of markets) {
      await travelTo(client, market.asOf);
      opened.push({ ...market, ...(await createMarket(client, market)) });
    }
    return opened;
  };
}

/**
 * Mines all that is due in one block, at `time` or a moment later. It counts the nonces of `WORLD`
 * and `creators` itself, so nobody else may use them. On a fork they get no collateral.
 */
export async function createBatchMiner(
  { client, url }: { client: ChainClient; url: string },
  { creators, isFork = false }: { creators: readonly Address[]; isFork?: boolean },
): Promise<Miner> {
  const endpoint = createEndpoint(url, {});
  const ask = (method: string, ...params: unknown[]) => endpoint.request({ method, params });
  const nonces = new Map<Address, number>();
  for (const owner of new Set([WORLD, ...creators])) {
    await Promise.all([
      client.impersonateAccount({ address: owner }),
      fund(client, owner, 10n ** 9n * ONE),
    ]);
    if (!isFork)
      await provideCollateral(client, {
        token: contracts.wxdai,
        owner,
        spender: contracts.factory,
        amount: 10n ** 14n * ONE,
      });
    nonces.set(owner, await client.getTransactionCount({ address: owner }));
  }

  async function mineBlock(calls: readonly PlannedCall[], time: number): Promise<RpcLog[]> {
    if (calls.length === 0) return ask("evm_mine", time).then(() => []);
    await ask("evm_setAutomine", false);
    const sends = calls.map(({ from, to, data, value = 0n }) => {
      const nonce = nonces.get(from) ?? 0;
      nonces.set(from, nonce + 1);
      // Anvil mines the higher fee first, and a pool needs the condition that `WORLD` prepares.
      const maxFeePerGas = numberToHex(from === WORLD ? 10n ** 12n : 10n ** 11n);
      const fees = { gas: CALL_GAS, maxFeePerGas, maxPriorityFeePerGas: "0x1" };
      const amounts = { value: numberToHex(value), nonce: numberToHex(nonce) };
      return ask("eth_sendTransaction", { from, to, data, ...amounts, ...fees });
    });
    await Promise.all(sends);
    await ask("evm_mine", time);
    const [mined] = await Promise.all([
      ask("eth_getBlockReceipts", "latest"),
      ask("evm_setAutomine", true),
    ]);
    const receipts = (mined as RpcTransactionReceipt[]).filter(({ status }) => status === "0x1");
    if (receipts.length !== calls.length)
      throw new TardigradeError(
        `${calls.length - receipts.length} of the simulated world's own transactions failed.`,
      );
    return receipts.flatMap(({ logs }) => logs);
  }

  return async ({ answers, drains, markets }, time) => {
    const plans = markets.map((row) => ({ row, ...planMarket({ ...row, asker: WORLD }) }));
    const calls = [
      ...answers.map((it) => ({ ...planAnswer(it, it.outcome), from: WORLD })),
      ...drains.map(planEmptying),
      ...plans.flatMap((it) => [it.ask, it.prepare, it.create(it.row.saltNonce ?? 0)]),
    ];
    const logs = await mineBlock(calls, Math.max(time, (await now(client)) + 1));
    const created = parseEventLogs({ abi: factoryAbi, logs }).map(({ args }) => args);
    return plans.map(({ row, market }) => {
      const creation = created.find((it) => it.conditionIds[0] === market.conditionId);
      return { ...row, ...market, address: creation?.fixedProductMarketMaker as Address };
    });
  };
}

/** A pool's first funder gets one share for each wei. */
function planEmptying(market: PlanOptions & LocalMarket): PlannedCall {
  return planDrain(market, planMarket(market).funds);
}
