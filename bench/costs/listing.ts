import assert from "node:assert/strict";
import { startRpcProxy } from "../../test/support/rpcProxy.js";
import type { Row } from "../measure.js";
import { assertOk, createWallet, startMarkets, withAgent } from "./fixture.js";
import { report } from "./runApart.js";

async function countRoundTrips(count: number): Promise<number> {
  const { client, url, stop } = await startMarkets(count);
  const proxy = await startRpcProxy(url);
  const { env } = await createWallet({ client, url: proxy.url });
  const list = () => withAgent({ env }, (agent) => agent.call(`GetMarkets(limit=${count})`));
  assertOk(await list());
  // With a new block, the listing must also look for new markets.
  await client.mine({ blocks: 1 });

  proxy.roundTrips = 0;
  const { data } = await list();
  assert.equal((data as unknown[]).length, count);
  await stop();
  return proxy.roundTrips;
}

const [few, many] = [await countRoundTrips(100), await countRoundTrips(1000)];
report<Row[]>([
  {
    measure: "Listing 100 known markets with live prices",
    target: "at most 4 RPC round trips; 1,000 markets at most ten times that",
    ours: `${few} round trips; ${many} for 1,000`,
    met: few <= 4 && many <= 10 * few,
  },
]);
