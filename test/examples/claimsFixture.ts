import { parse } from "csv-parse/sync";
import type { Agent, Args, Brain, Context, FunctionClass } from "tardigrade-agent";
import { AgentFunction, contracts, xdaiAmount, z } from "tardigrade-agent";
import { scriptedBrain } from "tardigrade-agent/testing";
import { type Hash, parseAbi, parseAbiItem, parseEther as xdai, zeroHash } from "viem";
import { expect } from "vitest";
import { CorrectAnswer, GetPostedAnswers } from "../../examples/correctAnswer.js";
import { CORE_FUNCTIONS } from "../../functions/index.js";
import { writeAs } from "../../src/networks/devchain/chainClient.js";
import type { LocalMarket } from "../../src/networks/devchain/createMarket.js";
import type { LocalChain } from "../../src/networks/devchain/localChain.js";
import { createFixture, openMarket } from "../support/agent.js";
import { STRANGER, startProxy } from "../wallet/fixture.js";
import { expectBalanced, OPERATOR } from "../wallet/recoveryFixture.js";

/** An agent with 200 xDAI that may correct answers. */
export async function setUpClaims(chain: LocalChain, env: Record<string, string> = {}) {
  const proxy = await startProxy(chain);
  const fixture = await createFixture(chain, {
    xdai: "200",
    env: {
      RPC_URL: proxy.url,
      ALLOWED_CONTRACTS: contracts.realitio,
      OPERATOR_ADDRESS: OPERATOR,
      MAX_CLAIM_XDAI: "50",
      EXPLORE_SHARE: "0",
      ...env,
    },
  });
  return {
    ...fixture,
    proxy,
    open: ({
      own = [CorrectAnswer, GetPostedAnswers] as FunctionClass[],
      env = {},
      script = [] as string[],
      brain = scriptedBrain([...script, ...Array(20).fill("Stop()")]) as Brain,
    } = {}) =>
      fixture.open({
        env,
        functions: [...CORE_FUNCTIONS, ...own],
        brain,
      }),
    /** Markets that a stranger has just answered Yes, with a bond of 5. */
    async answered(count = 1) {
      const markets: LocalMarket[] = [];
      const closesAt = (await chain.now()) + 3600;
      while (markets.length < count) markets.push(await openMarket(chain, { closesAt }));
      for (const market of markets) await chain.answer(market, "yes", { bond: xdai("5") });
      return markets as [LocalMarket, LocalMarket, LocalMarket];
    },
    /** A stranger claims a final question's bonds, which credits each to its winner. */
    async claimAsStranger({ questionId: id }: LocalMarket) {
      const event = parseAbiItem(
        "event LogNewAnswer(bytes32 answer, bytes32 indexed id, bytes32 hash, address indexed user, uint256 bond, uint256 time, bool isCommitment)",
      );
      const logs = await chain.client.getLogs({ event, args: { id }, fromBlock: 0n, strict: true });
      const all = logs.map(({ args }) => args).reverse();
      await writeAs(chain.client, {
        from: STRANGER,
        to: contracts.realitio,
        abi: parseAbi([
          "function claimWinnings(bytes32, bytes32[], address[], uint256[], bytes32[])",
        ]),
        functionName: "claimWinnings",
        args: [
          id,
          [...all.slice(1).map((it) => it.hash), zeroHash],
          all.map((it) => it.user),
          all.map((it) => it.bond),
          all.map((it) => it.answer),
        ],
      });
    },
  };
}

export class Declare extends AgentFunction {
  readonly effect = "spend";
  description = "Declares income.";
  parameters = z.object({ hash: z.string(), amount: xdaiAmount.optional() });
  example = { hash: "0x" };
  call({ hash, amount }: Args<this>, { wallet }: Context) {
    return wallet.declareIncome({ hash: hash as Hash, amount });
  }
}

export function correction({ address }: LocalMarket, most = "10"): string {
  return `CorrectAnswer(${address}, "no", ${most})`;
}

export async function succeed(agent: Agent, text: string) {
  const result = await agent.call(text);
  expect(result.ok, result.output).toBe(true);
  return result.data;
}

/** The status, once the books have been seen to hold that income and nothing else but gas. */
export async function expectIncome(agent: Agent, income: string, deposits = "200") {
  const status = await agent.status();
  expect(status.books).toMatchObject({
    income: xdai(income),
    deposits: xdai(deposits),
    withdrawals: 0n,
    trading: 0n,
    unexplained: 0n,
  });
  expectBalanced(status);
  expect(status.stops).toEqual([]);
  return status;
}

/** The tax file's claims and income as `type cost proceeds`, once its sums have been checked against the books. */
export async function readTaxed(agent: Agent): Promise<string[]> {
  let text = "";
  for await (const line of agent.exportBets()) text += line;
  const rows: Record<string, string>[] = parse(text, { columns: true });
  const total = (of: typeof rows, column: string) =>
    of.reduce((sum, row) => sum + xdai(row[column]), 0n);
  const earned = rows.filter(({ type }) => type === "claim" || type === "income");
  const { books, netWorth } = await agent.status();
  expect(total(earned, "proceeds") - total(earned, "cost")).toBe(books.income);
  expect(total(rows, "gas")).toBe(books.gas);
  expect(total(rows, "gain")).toBe(netWorth - books.deposits);
  return earned
    .filter(({ cost, proceeds }) => cost !== "0" || proceeds !== "0")
    .map(({ type, cost, proceeds }) => `${type} ${cost} ${proceeds}`);
}
