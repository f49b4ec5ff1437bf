import { type Hex, pad, toHex } from "viem";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectRpc } from "../../src/chain/rpc.js";
import { RpcReplyError } from "../../src/errors.js";
import { discoverMarkets } from "../../src/markets/omen/discover.js";
import { followLogs, getDiscoveryState } from "../../src/markets/omen/followLogs.js";
import { measureDiscovery } from "../../src/markets/omen/measureDiscovery.js";
import { DAY, HOUR } from "../../src/utils/time.js";
import { type Blocks, getSpan, mergeBlocks, scanLogs } from "../../src/wallet/scanLogs.js";
import { useChain } from "../support/chain.js";
import { createReader } from "./fixture.js";

const chain = useChain();
const BLOCK_SECONDS = 60;
const DAY_BLOCKS = DAY / BLOCK_SECONDS;

/** A long chain without markets, whose RPC takes `span` blocks and has no logs before `pruned`. */
async function serveLongChain({ span = 5_000, pruned = 0, env = {} }) {
  const reader = await createReader(chain, { env: { LOOKBACK_DAYS: "1", ...env } });
  const { proxy, notices } = reader;
  const node = { head: 1_000_000, span, read: [] as Blocks[], refused: 0, notices };
  proxy.tamper = ({ method, params: [first] }) => {
    if (method === "eth_getBlockByNumber") {
      const number = first === "latest" ? node.head : Number(first);
      const timestamp = toHex(BLOCK_SECONDS * number);
      return { result: { number: toHex(number), hash: pad(toHex(number)), timestamp } };
    }
    if (method !== "eth_getLogs") return undefined;
    const { fromBlock, toBlock } = first as Record<string, Hex>;
    const [from, to] = [Number(fromBlock), Number(toBlock)];
    if (from < pruned) return { error: { code: 4444, message: "pruned history unavailable" } };
    if (to - from >= node.span) {
      node.refused++;
      return { error: { code: -32602, message: `block range is over ${node.span}` } };
    }
    node.read.push([from, to]);
    return { result: [] };
  };
  /** Each waking has a connection of its own. */
  async function wake() {
    const rpc = connectRpc({ urls: [proxy.url] });
    return [{ ...reader, rpc }, await rpc.getHead()] as const;
  }
  return { node, wake };
}

test.for([5, 10, 37, 1_000])(
  "through %i blocks, reads newest first and once, and carries on in the next waking",
  async (span) => {
    const days = span < 1_000 ? 1 : 14;
    const { node, wake } = await serveLongChain({ span, env: { LOOKBACK_DAYS: `${days}` } });
    const first = await wake();
    expect(await followLogs(...first, { seconds: 0 })).toBe(false);
    expect(node.read.length).toBeLessThanOrEqual(20);
    expect(mergeBlocks(node.read)).toEqual([[expect.any(Number), node.head]]);
    expect(await getDiscoveryState(first[0])).toEqual({ isCaughtUp: false });

    node.refused = 0;
    while (!(await followLogs(...(await wake()), { seconds: 0.01 })));
    const [[from, to] = [0, 0], ...others] = mergeBlocks(node.read);
    expect(others).toEqual([]);
    expect(from).toBeLessThanOrEqual(node.head - days * DAY_BLOCKS);
    expect(node.read.reduce((sum, [a, b]) => sum + b - a + 1, 0)).toBe(to - from + 1);
    expect(await getDiscoveryState(first[0])).toEqual({ isCaughtUp: true });

    node.read.length = 0;
    node.head += 15;
    await followLogs(...(await wake()));
    expect(mergeBlocks(node.read)).toEqual([[to - 63, node.head]]);
    expect(node.refused).toBe(0);
  },
);

test("after a long sleep, the newest blocks come first again", async () => {
  const { node, wake } = await serveLongChain({ span: 10 });
  await followLogs(...(await wake()));
  node.head += 90 * DAY_BLOCKS;
  node.read.length = 0;
  await followLogs(...(await wake()), { seconds: 0 });
  expect(mergeBlocks(node.read)).toEqual([[node.head - 199, node.head]]);
  await followLogs(...(await wake()));
  expect(mergeBlocks(node.read)[0]?.[0]).toBeGreaterThan(node.head - 2 * DAY_BLOCKS);
});

test("all the listings of a waking have one share between them", async () => {
  const env = { LOOKBACK_DAYS: "365", MAX_SECONDS: "1" };
  const { node, wake } = await serveLongChain({ span: 5, env });
  const waking = await wake();
  await discoverMarkets(...waking);
  node.read.length = 0;
  await discoverMarkets(...waking);
  expect(node.read).toEqual([]);
  expect(node.notices).toEqual([expect.stringMatching(/still being looked for/)]);
});

test("old logs that are gone do not hide new ones, and no logs at all are a failure", async () => {
  const { node, wake } = await serveLongChain({ pruned: 998_765, env: { LOOKBACK_DAYS: "30" } });
  const [client, head] = await wake();
  expect(await followLogs(client, head)).toBe(false);
  expect(node.notices.join()).toMatch(/keeps old logs/);
  expect(mergeBlocks(node.read)).toEqual([[998_765, node.head]]);
  expect(await getSpan(client)).toBe(5_000);
  expect((await getDiscoveryState(client)).failure).toBeUndefined();

  node.span = 0;
  node.head++;
  await expect(followLogs(...(await wake()))).rejects.toThrow();
  expect((await getDiscoveryState(client)).failure).toMatch(/block range is over/);
});

test.for(["query returned more than 300 results", "request timed out"])(
  "%s narrows one search, and not the next",
  async (message) => {
    const [client] = await (await serveLongChain({})).wake();
    const blocks = await scanLogs(client, {
      from: 1,
      to: 3_000,
      async read({ fromBlock, toBlock }) {
        const length = Number(toBlock - fromBlock) + 1;
        if (length > 300) throw new RpcReplyError({ code: -32000, message });
        return Array.from({ length }, (_, index) => Number(fromBlock) + index);
      },
    });
    expect(blocks).toEqual(Array.from({ length: 3_000 }, (_, index) => index + 1));
    expect(await getSpan(client)).toBe(5_000);
  },
);

test("measures the range and the backlog, and tries a wider range again later", async () => {
  const { wake } = await serveLongChain({ span: 10 });
  const measure = await measureDiscovery(...(await wake()));
  expect(measure).toMatchObject({ span: 10 });
  expect(measure.unreadBlocks).toBeGreaterThanOrEqual(DAY_BLOCKS);
  expect(measure.blocksPerWaking).toBeGreaterThanOrEqual(measure.unreadBlocks);

  const [client] = await wake();
  expect(await getSpan(client)).toBe(10);
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 7 * HOUR * 1000);
  onTestFinished(() => clock.mockRestore());
  expect(await getSpan(client)).toBe(5_000);
});
