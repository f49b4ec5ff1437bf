import { type Address, formatLog, getAddress, type Hash, type Log, numberToHex, pad } from "viem";
import { contracts } from "../../../chain/gnosis.js";
import { ALLOWANCE_MODULES } from "../../../chain/safe.js";
import { inChunks } from "../../../utils/inChunks.js";
import { getStride, scanLogs } from "../../../wallet/scanLogs.js";
import { readTransfers } from "../../../wallet/transactions/readTransfers.js";
import { describeTransaction } from "../../../wallet/transactions/traceTransaction.js";
import type { MarketClient } from "../../client.js";
import { addFound, type GapProgress, isUnread } from "./progress.js";

type MinedLog = Log<bigint, number, false>;

/** The contracts whose logs show a wallet's trades and savings. */
export const TOKENS: Address[] = [contracts.wxdai, contracts.sdai, contracts.conditionalTokens];

/** Reads one span of the tokens' and the allowed contracts' logs that name the wallet or its Safe. */
export async function readLogs(client: MarketClient, search: GapProgress): Promise<boolean> {
  const { rpc, store, rules } = client;
  const { gap, head, known } = search;
  const stretch = gap.stretches.find((it) => isUnread(it, search));
  if (!stretch) return false;
  const from = Math.max(stretch.from, stretch.nextBlock - (await getStride(client)) + 1);
  const self = pad(store.address).toLowerCase() as Hash;
  const filters = [[self], [null, self], [null, null, self]].map((topics) => ({
    address: [...new Set([...TOKENS, ...rules.ALLOWED_CONTRACTS])],
    topics,
  }));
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
  // A claim that is paid in xDAI leaves only its own contract's logs.
  const isAllowed = ({ address }: Log) => rules.ALLOWED_CONTRACTS.includes(getAddress(address));
  const candidates = [...byHash.values()]
    .map((logs) => [...logs.values()])
    .filter((logs) => mayBeOurs(logs, store.address) || logs.some(isAllowed));
  for (const chunk of inChunks(candidates, 10)) {
    const described = chunk.map(async (logs) => {
      const { transactionHash: hash, blockNumber, blockHash } = logs[0] as MinedLog;
      const place = { hash, block: Number(blockNumber), blockHash };
      const found = await describeTransaction(client, { ...place, logs, head });
      // A stranger's call of an allowed contract may name the wallet too.
      return found?.sent || mayBeOurs(logs, store.address) ? found : undefined;
    });
    for (const found of await Promise.all(described))
      if (found) await addFound(client, search, found);
  }

  // One that was traced by its nonce says nothing of the blocks between it and these.
  const hasFirst = gap.found.some(
    ({ sent, block }) => sent?.nonce === stretch.firstNonce && block >= from,
  );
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
