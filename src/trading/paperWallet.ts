import { setTimeout as sleep } from "node:timers/promises";
import { contracts, PROPAGATION_MS } from "../chain/gnosis.js";
import type { Head } from "../chain/rpc.js";
import { readSnapshot, worth } from "../chain/snapshot.js";
import { describeError, TransientError } from "../errors.js";
import type { MarketClient } from "../markets/client.js";
import {
  fillInMarket,
  isMarketStep,
  type MarketInBlock,
  type PaperPool,
  readInBlock,
  savePaperPool,
} from "../markets/venue.js";
import { getMarket } from "../store/catalogue.js";
import { min, ONE } from "../utils/amounts.js";
import type { WalletDeps } from "../wallet/deps.js";
import { typicalGas } from "../wallet/fees.js";
import { type PaperFiller, type PaperOrder, refuseOnPaper } from "../wallet/paper.js";
import type { TransactionStep } from "../wallet/steps.js";
import { signAndJournal } from "../wallet/transactions/journal.js";
import { bookReceipt } from "../wallet/transactions/readReceipt.js";
import type { Transfers } from "../wallet/transactions/readTransfers.js";
import type { Settlement } from "../wallet/transactions/settle.js";

const NO_TRANSFERS: Transfers = { wrapped: 0n, unwrapped: 0n, wxdai: 0n, sdai: 0n, shares: {} };

/** What a step moves, and the pool that a trade leaves. */
type Fill = Transfers & { pool?: PaperPool | undefined };
type ChainState = { sdaiRate: bigint; inMarket: MarketInBlock | undefined };

/** Does by arithmetic what the chain would do with a transaction. It only ever reads the chain. */
export function createPaperFiller(client: MarketClient): PaperFiller {
  const { rpc, store } = client;
  return async (deps, orders) => {
    const address = orders.find(({ step }) => isMarketStep(step))?.notes.market;
    const market = address ? await getMarket(store, address) : undefined;
    const head = await awaitLanding(deps, orders);
    const [{ sdaiRate }, inMarket] = await Promise.all([
      readSnapshot(rpc, { address: store.address, head }),
      market && readInBlock(client, { market, block: head.number }),
    ]);
    // All or nothing, so a kill leaves no fill half booked, and none to be finished later.
    return store.transaction(async (store) => {
      const settlements: Settlement[] = [];
      for (const order of orders) {
        const fill = fillStep(order.step, { sdaiRate, inMarket });
        settlements.push(await record({ ...deps, store }, { ...order, fill, head }));
        // Also after a failure, so that the next quote has what others did in between.
        const pool = fill?.pool ?? inMarket?.states.at(-1);
        if (inMarket && pool)
          await savePaperPool(store, inMarket.market, { ...pool, block: head.number });
      }
      return settlements;
    });
  };
}

/**
 * The first block that could hold transactions sent now: one that the RPC does not have yet, and
 * whose slot has not begun. Orders that have not seen it in time lapse, and are never filled later.
 */
async function awaitLanding(
  { rpc, limits, signal }: WalletDeps,
  orders: readonly PaperOrder[],
): Promise<Head> {
  // This round trip stands for the broadcast's, so a slow RPC delays a fill as it would a real one.
  let seen = await rpc.getHead();
  const arrivesAt = Date.now() + PROPAGATION_MS;
  const until = arrivesAt + limits.RECEIPT_SECONDS * 1000;
  const nextBlock = seen.number + 1;

  function fits({ number, time, baseFee }: Head): boolean {
    // A block that is seen before its own time shows that the clock is behind, by no telling how
    // much. The slot of the next one may then have begun already.
    if (number === nextBlock && time * 1000 > Date.now()) return false;
    return time * 1000 >= arrivesAt && orders.every((it) => baseFee <= it.transaction.maxFeePerGas);
  }

  async function readNext(): Promise<Head | undefined> {
    const [head, number] = [await rpc.getHead(), seen.number + 1];
    if (head.number <= number) return head.number === number ? head : undefined;
    const { hash, timestamp, baseFeePerGas } = await rpc.client.getBlock({
      blockNumber: BigInt(number),
    });
    return { number, hash, time: Number(timestamp), baseFee: baseFeePerGas ?? 0n };
  }

  let trouble = "no block came that would have taken it";
  for (let round = 0; !signal?.aborted; round++) {
    const next = await readNext().catch((error): undefined => {
      trouble = describeError(error);
    });
    if (Date.now() > until) break;
    if (next && fits(next)) return next;
    if (next) seen = next;
    else await sleep(Math.min(2 * 3 ** round, 1_000));
  }
  throw new TransientError(
    `The paper ${orders.at(-1)?.step.type} was not filled in time (${trouble}), and nothing was booked.`,
  );
}

/** `undefined` if it would revert. */
function fillStep(step: TransactionStep, { sdaiRate, inMarket }: ChainState): Fill | undefined {
  if (isMarketStep(step)) {
    const fill = inMarket && fillInMarket(step, inMarket);
    if (!fill) return undefined;
    const { collateral, yesId, noId } = inMarket.market;
    const shares = { [yesId]: fill.yes, [noId]: fill.no };
    const token = collateral === contracts.sdai ? "sdai" : "wxdai";
    return { ...NO_TRANSFERS, [token]: fill.collateral, shares, pool: fill.pool };
  }
  switch (step.type) {
    case "send":
    case "approve":
    case "revoke":
    case "approveShares":
      return NO_TRANSFERS;
    case "wrap":
      return { ...NO_TRANSFERS, wxdai: step.amount };
    case "unwrap":
      return { ...NO_TRANSFERS, wxdai: -step.amount, unwrapped: step.amount };
    case "save":
      // The rate was rounded down, which would give more shares than the vault does.
      return { ...NO_TRANSFERS, sdai: (step.amount * ONE) / (sdaiRate + 1n) };
    case "unsave":
      return { ...NO_TRANSFERS, sdai: -step.shares, unwrapped: worth(step.shares, sdaiRate) };
    default:
      throw refuseOnPaper();
  }
}

/** Signs the order, and books the receipt that it would have had. */
async function record(
  deps: WalletDeps,
  { step, fill, head, ...signing }: PaperOrder & { fill: Fill | undefined; head: Head },
): Promise<Settlement> {
  const { maxFeePerGas, maxPriorityFeePerGas } = signing.transaction;
  const attempt = await signAndJournal(deps, signing);
  const gas = typicalGas(step.type) * min(maxFeePerGas, head.baseFee + maxPriorityFeePerGas);
  const status = fill ? "confirmed" : "reverted";
  const block = { blockNumber: BigInt(head.number), blockHash: head.hash, logs: [] };
  const receipt = { ...block, status: fill ? ("success" as const) : ("reverted" as const) };
  const mined = { attempt, receipt, gas, at: head.time, transfers: fill };
  return { attempt, status, entry: await bookReceipt(deps.store, { ...mined, status }) };
}
