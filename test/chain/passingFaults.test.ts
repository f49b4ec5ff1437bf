import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { erc20Abi, numberToHex, zeroAddress } from "viem";
import { describe, expect, onTestFinished, test } from "vitest";
import { createEndpoint } from "../../src/chain/endpoint.js";
import { contracts } from "../../src/chain/gnosis.js";
import { connectRpc, findRpcReply } from "../../src/chain/rpc.js";
import { rpcFault } from "../../src/chain/rpcFault.js";
import { describeError, RpcReplyError } from "../../src/errors.js";
import { describeRedirect } from "../../src/utils/http.js";
import { useChain } from "../support/chain.js";
import { FRIEND, rpcError, startProxy } from "../wallet/fixture.js";

const chain = useChain();

test.for([
  ["behind", -32000, "header not found"],
  ["behind", -32001, "8633830 could not be found"],
  ["behind", -32000, "block not found: 0x2a"],
  ["behind", 26, "Unknown block"],
  ["behind", -32602, "block range extends beyond current head block"],
  ["behind", -32000, "block 100 is not executed (last executed: 99)"],
  ["behind", -32000, "requested block range [1, 80] is beyond latest executed block 79"],
  ["passing", 19, "Temporary internal error. Please retry"],
  ["passing", -32603, "request timed out"],
  ["pruned", 4444, "Pruned history unavailable"],
  ["pruned", -32002, "No state available for block 0x2a"],
  ["pruned", -32000, "missing trie node 5f (path ) state 0x5f is not available"],
  ["pruned", -32001, "Receipt not available for 'From' block '1273020'."],
  ["pruned", -32000, "seek with txNum=19 but data before txNum=26 is not available"],
  ["range", -32005, "query returned more than 10000 results"],
  ["range", -32602, "exceed maximum block range: 1000"],
  ["range", -32614, "eth_getLogs is limited to a 10,000 range"],
  ["range", -32602, "Log response size exceeded."],
  ["rate", -32005, "limit exceeded"],
  ["rate", -32005, "Too many requests"],
  ["rate", -32007, "15/second request limit reached"],
  ["rate", 429, "Your app has exceeded its compute units per second capacity."],
  ["batch", -32005, "Batch size limit exceeded"],
  ["batch", -32600, "batch too large"],
  [undefined, 3, "execution reverted: rate limit, block not found"],
  [undefined, -32601, "the method eth_simulateV1 does not exist/is not available"],
  [undefined, -32000, "nonce too low"],
] as const)("%s: %i %s", ([fault, code, message]) => {
  const cause = new RpcReplyError({ code, message });
  expect(rpcFault(new Error("wrapped", { cause }))).toBe(fault);
});

type Call = { id: number; params: unknown[] };
type Refuse = (calls: Call[], response: ServerResponse) => unknown;

/** Echoes each call's parameter, unless `refuse` has answered. `sizes` are those that it echoed. */
async function serve(refuse: Refuse, options = {}) {
  const sizes: number[] = [];
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as Call | Call[];
    const calls = [body].flat();
    if (refuse(calls, response)) return;
    sizes.push(calls.length);
    const replies = calls.map(({ id, params }) => ({ id, result: params[0] }));
    response.end(JSON.stringify(Array.isArray(body) ? replies.reverse() : replies[0]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const endpoint = createEndpoint(url, options);
  async function echo(count: number) {
    const numbers = Array.from({ length: count }, (_, index) => index);
    const asked = numbers.map((it) => endpoint.request({ method: "eth_echo", params: [it] }));
    expect(await Promise.all(asked)).toEqual(numbers);
  }
  return { echo, sizes };
}

const say = (response: ServerResponse, body: unknown) => response.end(JSON.stringify(body));
const each = (calls: Call[], error: object) => calls.map(({ id }) => ({ id, error }));

describe("a rate limit", () => {
  const limit = { code: -32005, message: "limit exceeded" };
  test.for<[string, Refuse]>([
    ["HTTP 429", (_, response) => response.writeHead(429, { "retry-after": "0.05" }).end()],
    ["HTTP 503", (_, response) => response.writeHead(503, { "retry-after": "0.05" }).end()],
    ["an error for each call", (calls, response) => say(response, each(calls, limit))],
    ["one error for a batch", (_, response) => say(response, { id: null, error: limit })],
  ])("told by %s is waited out, in batches that fit it", async ([, refuse]) => {
    let period = { began: 0, calls: 0 };
    const { echo, sizes } = await serve((calls, response) => {
      if (Date.now() - period.began > 40) period = { began: Date.now(), calls: 0 };
      if (period.calls + calls.length > 10) return refuse(calls, response);
      period.calls += calls.length;
      return false;
    });
    await echo(14);
    expect(Math.max(...sizes)).toBeGreaterThan(2);
  });

  test("holds every call for as long as it asks, and leaves batching on", async () => {
    const times: number[] = [];
    const { echo, sizes } = await serve(
      (_, response) =>
        times.push(performance.now()) === 1 &&
        response.writeHead(429, { "retry-after": "0.4" }).end(),
    );
    await echo(5);
    expect(Number(times[1]) - Number(times[0])).toBeGreaterThan(390);
    expect(sizes).toEqual([5]);
  });

  test.for(["0.01", "3600"])("that stays, at %s s, ends with the node's words", async (wait) => {
    const error = { code: 429, message: "Monthly quota used up" };
    const { echo } = await serve(
      (_, response) => say(response.writeHead(429, { "retry-after": wait }), { error }),
      { patienceMs: 50 },
    );
    const failure = await echo(3).catch((it) => it);
    expect(failure.message).toMatch(/slow down.*Monthly quota used up/s);
    expect([rpcFault(failure), findRpcReply(failure)]).toEqual(["rate", undefined]);
  });
});

describe("a batch limit", () => {
  const error = { code: -32600, message: "batch too large" };
  const vague = { code: -32600, message: "Invalid request" };
  test.for<[string, Refuse]>([
    ["hanging up", (_, response) => response.destroy()],
    ["HTTP 413", (_, response) => response.writeHead(413).end()],
    ["an error for the first call", (calls, to) => say(to, each(calls.slice(0, 1), error))],
    ["any error for each call", (calls, response) => say(response, each(calls, vague))],
  ])("told by %s is found, and kept to", async ([, refuse]) => {
    let refusals = 0;
    const { echo, sizes } = await serve(
      (calls, response) => calls.length > 2 && ++refusals && refuse(calls, response),
    );
    await echo(20);
    [refusals, sizes.length] = [0, 0];
    await echo(6);
    expect({ refusals, sizes }).toEqual({ refusals: 0, sizes: [2, 2, 2] });
  });

  test("is not read into one lost connection, at a size that has passed", async () => {
    let exchanges = 0;
    const { echo, sizes } = await serve((_, response) => ++exchanges === 2 && response.destroy());
    for (let round = 0; round < 3; round++) await echo(8);
    expect(sizes).toEqual([8, 4, 4, 8]);
  });
});

describe("a 429 that asks for a long pause", () => {
  const pause = (response: ServerResponse, seconds: number) =>
    response.writeHead(429, { "retry-after": `${seconds}` }).end();

  // The pause is longer than the test may take, or than the client would wait.
  test.for([
    [3, 59],
    [1, 3600],
  ] as const)("for a batch over %i splits it at once, and keeps to that", async ([most, wait]) => {
    let refusals = 0;
    const { echo } = await serve(
      (calls, response) => calls.length > most && ++refusals && pause(response, wait),
    );
    await echo(20);
    refusals = 0;
    await echo(20);
    expect(refusals).toBe(0);
  });

  test("for any call is obeyed after one more", async () => {
    const asked: number[] = [];
    const { echo, sizes } = await serve(
      (calls, response) => asked.push(calls.length) <= 2 && pause(response, 1.1),
    );
    await echo(8);
    expect({ asked, sizes }).toEqual({ asked: [8, 1, 8], sizes: [8] });
  });
});

test.for([
  [308, "https://new.example/gnosis/v2", "https://new.example/gnosis/v2"],
  [301, "/v1/Zk81hQp0Lw?key=abcdef", "http://old.example/v1/…?…"],
  [307, "https://me:hunter2@new.example", "https://new.example/"],
] as const)("HTTP %i says where the RPC has moved, with no key", ([status, location, words]) => {
  const headers = new Headers({ location });
  expect(describeRedirect({ status, headers }, "http://old.example")).toBe(words);
});

test("a redirect is reported, and not followed", async () => {
  const moved = await startProxy(chain);
  const { echo } = await serve((_, response) =>
    response.writeHead(308, { location: `${moved.url}/rpc` }).end(),
  );
  await expect(echo(3)).rejects.toThrow(`has moved to ${moved.url}/rpc (HTTP 308)`);
  expect(moved.calls).toEqual([]);
});

describe("a node that is behind", () => {
  async function connect() {
    const proxy = await startProxy(chain);
    const rpc = connectRpc({ urls: [proxy.url], slotMs: 200 });
    const blockNumber = BigInt((await rpc.getHead()).number);
    return { proxy, rpc, blockNumber };
  }

  test.for([rpcError("header not found"), rpcError("No state available"), { result: null }])(
    "and says %j of a block that was seen is asked again",
    async (answer) => {
      const { proxy, rpc, blockNumber } = await connect();
      let asked = 0;
      proxy.tamper = () => (++asked % 4 ? answer : undefined);
      expect((await rpc.client.getBlock({ blockNumber })).number).toBe(blockNumber);
      expect(await rpc.client.getBalance({ address: FRIEND, blockNumber })).toBe(0n);
    },
  );

  test.for([
    rpcError("Temporary internal error. Please retry"),
    rpcError("Internal error"),
    { result: "0x" },
  ])("or in passing trouble, and says %j to a read, is asked again", async (answer) => {
    const { proxy, rpc, blockNumber } = await connect();
    let asked = 0;
    proxy.tamper = () => (++asked % 3 ? answer : undefined);
    const read = {
      address: contracts.wxdai,
      abi: erc20Abi,
      functionName: "decimals",
      blockNumber,
    } as const;
    expect(await rpc.client.readContract(read)).toBe(18);
  });

  test("is given up after a slot in its own words, and an old block at once", async () => {
    await chain.client.mine({ blocks: 140 });
    const { proxy, rpc, blockNumber } = await connect();
    proxy.tamper = () => rpcError("header not found");
    const read = (blockNumber: bigint) =>
      rpc.client.call({ to: zeroAddress, blockNumber }).catch((error) => error);
    const before = proxy.calls.length;
    expect(rpcFault(await read(1n))).toBe("pruned");
    expect(proxy.calls.length).toBe(before + 1);
    const failure = await read(blockNumber);
    expect(rpcFault(failure)).toBe("behind");
    expect(describeError(failure)).toMatch(/has not caught up.*header not found/);
  });

  test("does not take the head, or the newest state, back before a mined transaction", async () => {
    const { proxy, rpc, blockNumber } = await connect();
    const [account] = (await chain.client.request({ method: "eth_accounts" } as never)) as [string];
    const hash = await chain.client
      .request({
        method: "eth_sendTransactionSync",
        params: [{ from: account, to: FRIEND, value: "0x7" }],
      } as never)
      .then((receipt) => (receipt as { transactionHash: `0x${string}` }).transactionHash);
    await rpc.client.getTransactionReceipt({ hash });

    let lagging = 0;
    const old = numberToHex(blockNumber);
    proxy.tamper = ({ method, params }, forward) => {
      if (lagging-- <= 0) return undefined;
      if (method === "eth_blockNumber") return { result: old };
      return forward({ params: params.map((it) => (it === "latest" ? old : it)) });
    };
    lagging = 3;
    expect(await rpc.client.getBalance({ address: FRIEND })).toBe(7n);
    lagging = 3;
    expect((await rpc.getHead()).number).toBe(Number(blockNumber) + 1);
  });
});
