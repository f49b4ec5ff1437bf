import { readFileSync } from "node:fs";
import {
  AgentFunction,
  BusyError,
  type ClaimState,
  type Context,
  contracts,
} from "tardigrade-agent";
import {
  encodeEventTopics,
  encodeFunctionData,
  erc20Abi,
  type Hash,
  numberToHex,
  pad,
  parseAbi,
  parseEther as xdai,
} from "viem";
import { expect, test } from "vitest";
import { CorrectAnswer as Example } from "../../examples/correctAnswer.js";
import { measureRunway } from "../../src/ledger/runway.js";
import { sendAs } from "../../src/networks/devchain/chainClient.js";
import { DAY } from "../../src/utils/time.js";
import { appendTag, readTag } from "../../src/wallet/claimTag.js";
import { checkClaim } from "../../src/wallet/guard/checkClaim.js";
import { useChain } from "../support/chain.js";
import { STRANGER } from "../wallet/fixture.js";
import { OPERATOR } from "../wallet/recoveryFixture.js";
import { correction, Declare, expectIncome, setUpClaims, succeed } from "./claimsFixture.js";

const chain = useChain();

test("the example is under 100 lines", () => {
  const source = readFileSync(new URL("../../examples/correctAnswer.ts", import.meta.url), "utf8");
  expect(source.split("\n").length).toBeLessThan(100);
});

test("a model's correction that stands gains 4.875, and one that is overturned loses 10", async () => {
  const it = await setUpClaims(chain);
  const [stands, falls] = await it.answered(2);
  const agent = await it.open({ script: [correction(stands), correction(falls)] });
  const { steps } = await agent.wake();
  expect(steps.map(({ output }) => output).slice(0, 2)).toEqual(["Done.", "Done."]);
  expect((await expectIncome(agent, "0")).claims).toMatchObject([
    { function: "CorrectAnswer", id: stands.questionId, cost: xdai("10"), state: "locked" },
    { id: falls.questionId },
  ]);

  await chain.travel(DAY / 2);
  await chain.answer(falls, "yes");
  expect(await succeed(agent, "GetPostedAnswers()")).toMatchObject([
    { outcome: "no", bond: "10", isFinal: false },
    { outcome: "yes", bond: "20", deadline: new Date(((await chain.now()) + DAY) * 1000).toJSON() },
  ]);
  await chain.travel(DAY / 2);
  await agent.wake();
  expect((await expectIncome(agent, "4.875")).claims).toMatchObject([{ dueAt: expect.any(Date) }]);

  await chain.travel(DAY);
  await agent.wake();
  const { claims, alerts, xdai: balance, books } = await expectIncome(agent, "-5.125");
  expect([claims, alerts, balance + books.gas]).toEqual([undefined, [], xdai("194.875")]);
  expect(await succeed(agent, "GetPostedAnswers()")).toEqual([]);
  let taxFile = "";
  for await (const line of agent.exportBets()) taxFile += line;
  expect(taxFile).toMatch(/^claim,.*,ended,10,14\.875,/m);
  expect(taxFile).toMatch(/^claim,.*,ended,10,0,/m);
});

test("a payment is income once, and only if a stranger made it", async () => {
  const it = await setUpClaims(chain);
  const agent = await it.open({ own: [Declare] });
  const pay = async (from: Hash, to: Hash) =>
    (await sendAs(chain.client, { from, to, value: xdai("3") })).transactionHash;
  const [earned, topUp] = [await pay(STRANGER, it.address), await pay(OPERATOR, it.address)];
  await agent.wake();
  await expectIncome(agent, "0", "206");

  for (const [args, problem] of [
    [`"${topUp}"`, /operator's own/],
    [`"${await pay(STRANGER, "0x5555555555555555555555555555555555555555")}"`, /shows 0 xDAI/],
    [`"${earned}", 4`, /shows 3 xDAI.*not 4/],
    [`"0x${"ab".repeat(32)}"`, /no mined transaction/],
    ['"soon"', /its transaction's hash/],
  ] as const)
    expect((await agent.call(`Declare(${args})`)).output).toMatch(problem);
  expect(await succeed(agent, `Declare("${earned}")`)).toBe(`${xdai("3")}`);
  expect(await succeed(agent, `Declare("0x${earned.slice(2).toUpperCase()}")`)).toBe("0");
  await expectIncome(agent, "3", "203");
});

test("the wallet holds claims to their cap and their word, and one payment ends one claim", async () => {
  const it = await setUpClaims(chain, { MAX_CLAIM_XDAI: "25" });
  const [first, second, third] = await it.answered(3);
  const abi = parseAbi(["function withdraw()"]);
  const calls = [{ address: contracts.realitio, abi, functionName: "withdraw" }];
  let state: ClaimState = { state: "due", calls };
  class CorrectAnswer extends Example {
    override readClaim = async () => state;
  }
  class LockNothing extends AgentFunction {
    readonly effect = "spend";
    description = "Pays nothing.";
    override maxCost = () => 1n;
    override readClaim = () => state;
    call = (_: unknown, { wallet }: Context) => wallet.writeContracts({ calls, locks: "nothing" });
  }
  const agent = await it.open({ own: [CorrectAnswer, LockNothing] });
  expect((await agent.call("LockNothing()")).output).toMatch(/locks nothing/);
  for (const market of [first, second]) await succeed(agent, correction(market));
  expect((await agent.call(correction(third))).output).toMatch(/MAX_CLAIM_XDAI.*20 is locked/);

  await agent.wake();
  expect((await agent.status()).alerts.join()).toMatch(/could not be collected.*last call/);
  // A payout that is there at the first look, and gone at signing.
  it.proxy.tamper = async ({ method }, forward) => {
    if (method !== "eth_simulateV1") return undefined;
    it.proxy.tamper = undefined;
    const reply = await forward();
    const args = { from: contracts.realitio, to: it.address };
    const topics = encodeEventTopics({ abi: erc20Abi, eventName: "Transfer", args });
    const data = numberToHex(xdai("1"), { size: 32 });
    reply.result[0].calls[0].logs.push({ address: contracts.wxdai, topics, data });
    return reply;
  };
  await agent.wake();
  expect(await chain.client.getTransactionCount({ address: it.address })).toBe(2);

  const amount = xdai("12");
  const paid = await sendAs(chain.client, { from: STRANGER, to: it.address, value: amount });
  state = { state: "ended", paid: { hash: paid.transactionHash, amount } };
  await agent.wake();
  const { claims } = await expectIncome(agent, "2");
  expect(claims).toMatchObject([{ id: second.questionId, cost: xdai("10"), state: "unknown" }]);
});

test("a claim whose Function says that it is busy is unknown, and stops no withdrawal", async () => {
  const it = await setUpClaims(chain);
  const [market] = await it.answered();
  class CorrectAnswer extends Example {
    override readClaim = () => Promise.reject(new BusyError("The oracle is busy."));
  }
  const agent = await it.open({ own: [CorrectAnswer] });
  await succeed(agent, correction(market));
  const { sent, problems, status } = await agent.withdraw();
  expect(problems).toEqual([expect.stringContaining("is unknown. The oracle is busy.")]);
  expect(sent).toBeGreaterThan(xdai("189.9"));
  expect(status.claims).toMatchObject([{ state: "unknown", cost: xdai("10") }]);
  expect(status.netWorth).toBeGreaterThan(xdai("10"));
});

test("no argument of a call can pass for a claim's tag", () => {
  const abi = parseAbi(["function note(bytes text)"]);
  const data = encodeFunctionData({ abi, args: ["0xff"] });
  for (let length = 1; length <= 64; length++) {
    const tag = { action: "lock", source: "Own", ids: ["a".repeat(length)], paidOut: 7n } as const;
    expect(readTag(appendTag(data, tag))).toEqual(tag);
    const forged = pad(appendTag("0x", tag), { size: 128 });
    expect(readTag(encodeFunctionData({ abi, args: [forged] }))).toBeUndefined();
  }
});

test("a lock must pay, and a collection must be paid by its last call alone", () => {
  const none = { spent: 0n, approved: 0n, wrapped: 0n, cash: 0n, value: 0n };
  const check = (action: "lock" | "collect", ...calls: object[]) =>
    checkClaim(calls.map((it) => ({ ...none, ...it })) as never, { action });
  expect(() => check("lock", { wrapped: 1n })).toThrow(/locks nothing/);
  expect(() => check("lock", { spent: 2n, value: 2n, cash: 2n })).toThrow(/bring money in/);
  expect(() => check("lock", { spent: 2n, value: 2n, cash: 1n })).not.toThrow();
  for (const outflow of ["spent", "approved", "wrapped"])
    expect(() => check("collect", { [outflow]: 1n }, { cash: 2n })).toThrow(/may not spend/);
  expect(() => check("collect", { cash: 1n }, { cash: 2n })).toThrow(/last call/);
  expect(() => check("collect", {})).toThrow(/last call/);
  expect(() => check("collect", {}, { cash: 2n })).not.toThrow();
});

test("income lengthens the runway, and does not put hibernation off", () => {
  const now = { time: 0, burnt: 0n, model: "m", spare: xdai("10") };
  const { burnSample } = measureRunway(undefined, now);
  const after = (income: string, spare = now.spare) =>
    measureRunway(burnSample, { ...now, spare, burnt: xdai("1"), income: xdai(income) });
  expect(["-5", "0", "0.5", "2"].map((it) => after(it).runwayDays)).toEqual([
    10,
    10,
    20,
    undefined,
  ]);
  expect(after("2", xdai("2")).tier).toBe("hibernating");
});
