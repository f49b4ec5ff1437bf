import { erc20Abi, parseAbi, parseEther } from "viem";
import { expect, onTestFinished, test, vi } from "vitest";
import { MARKET_FUNCTIONS } from "../../functions/index.js";
import { listFunctions } from "../../src/authoring/selectFunctions.js";
import { wxdaiAbi } from "../../src/chain/abis.js";
import { contracts } from "../../src/chain/gnosis.js";
import { functionsFromAbi, parseSettings } from "../../src/index.js";
import { readBytecode } from "../../src/networks/devchain/bytecode.js";
import { createTestAgent, startTestChain } from "../../src/testing.js";
import { useChain } from "../support/chain.js";

const upstream = useChain();

test("on a fork, a snapshot takes back the chain and the books together", async () => {
  const { agent, chain, close } = await createTestAgent({
    functions: MARKET_FUNCTIONS,
    fork: upstream.url,
  });
  onTestFinished(close);
  const market = await chain.createMarket({ title: "Will it rain?" });
  const before = await chain.snapshot();
  expect(await agent.call(`BuyYes(${market.address}, 0.5)`)).toMatchObject({ ok: true });
  await chain.revert(before);
  expect(await agent.status()).toMatchObject({ positions: [], netWorth: parseEther("10") });
  expect(await agent.call(`BuyNo(${market.address}, 0.5)`)).toMatchObject({ ok: true });
  expect(await upstream.client.getBalance({ address: agent.identity.address })).toBe(0n);
});

test("an ABI's views and named writes become Functions", async () => {
  const chain = await startTestChain();
  onTestFinished(chain.stop);
  const address = await chain.deploy({ bytecode: readBytecode().wxdai });
  const writes = { deposit: { maxCost: parseEther("0.5") }, transfer: { maxCost: 0n } };
  const token = functionsFromAbi({
    address,
    abi: [...erc20Abi, ...wxdaiAbi],
    prefix: "Token",
    writes,
  });
  const multicall = functionsFromAbi({
    address: contracts.multicall3,
    abi: parseAbi([
      "function aggregate((address target, bytes)[] calls) view returns (uint256 block, bytes[])",
      "function aggregate3((address, bool, bytes)[]) view returns ((bool success, bytes data)[])",
    ]),
  });
  const settings = { ALLOWED_CONTRACTS: address };
  const { agent, close } = await createTestAgent({
    chain,
    settings,
    functions: [...token, ...multicall],
  });
  onTestFinished(close);
  const data = async (text: string) => (await agent.call(text)).data;
  const output = async (text: string) => (await agent.call(text)).output;

  expect(await output('TokenDeposit("0.400000000000000001")')).toMatch(/hash/);
  expect(await output("TokenDeposit(0.6)")).toMatch(/maxCost/);
  expect(await data(`TokenBalanceOf(${agent.identity.address})`)).toBe("400000000000000001");
  expect(await data("TokenDecimals()")).toBe("18");
  expect(await output("TokenDecimals()")).toBe("18");
  expect(await output("TokenSymbol()")).toBe(JSON.stringify(await data("TokenSymbol()")));
  expect(await output(`TokenTransfer("0x${"11".repeat(20)}", 1)`)).toMatch(/Your own address/);
  expect(await output(`TokenTransfer(${address}, -1)`)).toMatch(/fits uint256/);
  expect(await output(`TokenTransfer(${address}, 1e30)`)).toMatch(/fits uint256/);
  const eighteen = `0x${"12".padStart(64, "0")}`;
  expect(await data(`Aggregate([{"target": "${address}", "arg1": "0x313ce567"}])`)).toEqual({
    block: expect.stringMatching(/^\d+$/),
    arg1: [eighteen],
  });
  expect(
    await data(`Aggregate3([{"arg0": "${address}", "arg1": true, "arg2": "0x313ce567"}])`),
  ).toEqual([{ success: true, data: eighteen }]);
});

test("overloads get their own names, and writes are offered only for a listed contract", () => {
  const address = contracts.sdai;
  const abi = parseAbi([
    "function get(int8[2][] _a, string a) view",
    "function get(bytes4, (uint8 x, bool)[3]) view",
    "function set(uint256 xdai) payable",
    "function wipe()",
  ]);
  const functions = functionsFromAbi({ address, abi, writes: { set: { maxCost: 1n } } });
  const names = (env = {}) =>
    listFunctions({ settings: parseSettings(env), functions }).map(({ name }) => name);
  expect(names()).toEqual(["Get", "Get2"]);
  expect(names({ ALLOWED_CONTRACTS: address.toLowerCase() })).toEqual(["Get", "Get2", "Set"]);
  expect(() => functionsFromAbi({ address, abi, writes: { get: { maxCost: 1n } } })).toThrow(
    /names get/,
  );
});

test("the bounty example is refused over the limit, then pays and books it", async () => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  await import("../../examples/bounty.js");
  expect(log.mock.calls.join("\n")).toMatch(
    /MAX_BET_XDAI.*\n.*now 0.05 xDAI.*\n.*\nBooked: -0.05 xDAI. Unexplained: 0/,
  );
});
