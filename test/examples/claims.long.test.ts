import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  AgentFunction,
  type Args,
  type Brain,
  type ClaimState,
  type Context,
  contracts,
} from "tardigrade-agent";
import {
  erc20Abi,
  erc4626Abi,
  getAddress,
  type Hash,
  type Hex,
  maxUint256,
  numberToHex,
  parseAbi,
  parseEther as xdai,
} from "viem";
import { expect, onTestFinished, test, vi } from "vitest";
import SavingsVault from "../../contracts/SavingsVault.json" with { type: "json" };
import { CorrectAnswer } from "../../examples/correctAnswer.js";
import { SKILLS_FUNCTIONS } from "../../functions/skills.js";
import { sendAs, writeAs } from "../../src/networks/devchain/chainClient.js";
import { DAY } from "../../src/utils/time.js";
import { repeat } from "../agent/skillsFixture.js";
import { createShell } from "../cli/shell.js";
import { useChain } from "../support/chain.js";
import { createCli, createTempFolder } from "../support/cli.js";
import { onBroadcast, rpcError, STRANGER } from "../wallet/fixture.js";
import { OPERATOR, onFile } from "../wallet/recoveryFixture.js";
import {
  correction,
  Declare,
  expectIncome,
  readTaxed,
  setUpClaims,
  succeed,
} from "./claimsFixture.js";

const chain = useChain();

/** The example under its own name, with another `readClaim`. */
function reading(readClaim: (id: Hex, context: Context) => Promise<ClaimState>) {
  const Base = CorrectAnswer;
  return class CorrectAnswer extends Base {
    override readClaim = readClaim;
  };
}

async function listEnds(lines: AsyncIterable<string>): Promise<string[]> {
  const ends: string[] = [];
  for await (const line of lines) {
    const [, account, amount = ""] = line.split(",");
    if (account === "income" && !amount.startsWith("-")) ends.push(amount);
  }
  return ends;
}

test("a SIGKILL at each transaction, mined or not, changes neither result", async () => {
  const it = await setUpClaims(chain, { RECEIPT_SECONDS: "1" });
  const folder = createTempFolder();
  cpSync("examples/correctAnswer.ts", join(folder, "correctAnswer.ts"));
  const cli = createCli({ ...it.env, FUNCTIONS_DIR: folder });
  async function kill(
    args: string[],
    { isMined, after = 0 }: { isMined: boolean; after?: number },
  ) {
    const { child, ended } = cli.start(args);
    let count = 0;
    it.proxy.tamper = onBroadcast(async ({ forward }) => {
      if (count++ < after) return undefined;
      if (isMined) await forward();
      child.kill("SIGKILL");
      return "drop";
    });
    expect(await ended).toMatchObject({ code: null });
    it.proxy.tamper = undefined;
  }
  const [first, second, falls] = await it.answered(3);
  const agent = await it.open();
  await kill(["call", correction(first)], { isMined: true });
  await kill(["call", correction(falls)], { isMined: false });
  await agent.wake();
  await chain.answer(falls, "yes");
  await chain.travel(DAY / 2);
  await succeed(agent, correction(second));
  expect((await expectIncome(agent, "0")).claims).toHaveLength(3);

  await chain.travel(DAY / 2 + 60);
  await kill(["run"], { isMined: true });
  await expectIncome(agent, "-10");
  await kill(["run"], { isMined: true });
  await agent.wake();
  await expectIncome(agent, "-5.125");

  await chain.travel(DAY);
  await kill(["run"], { isMined: false });
  await kill(["run"], { isMined: false, after: 1 });
  await agent.wake();
  expect((await expectIncome(agent, "-0.25")).claims).toBeUndefined();
}, 300_000);

test("claims have their own cap, and count in MAX_EXPOSURE and MAX_DRAWDOWN", async () => {
  const it = await setUpClaims(chain, { MAX_DAILY_XDAI: "1" });
  const [first, second] = await it.answered(2);
  const refusal = async (env: Record<string, string>) =>
    (await (await it.open({ env })).call(correction(second))).output;
  expect(await refusal({ MAX_CLAIM_XDAI: "" })).toMatch(/over MAX_CLAIM_XDAI \(0\)/);
  await succeed(await it.open(), correction(first));
  expect(await refusal({ MAX_CLAIM_XDAI: "15" })).toMatch(
    /MAX_CLAIM_XDAI.*10 is locked.*lock is 5/,
  );
  expect(await refusal({ MAX_EXPOSURE: "0.09" })).toMatch(/MAX_EXPOSURE/);
  expect(await refusal({ MAX_DRAWDOWN: "0.09" })).toMatch(/10 that is open, pass MAX_DRAWDOWN/);
  expect((await (await it.open()).call(correction(second, "9"))).output).toMatch(/maxCost/);

  class Tip extends AgentFunction {
    readonly effect = "spend";
    description = "Sends a little.";
    call(_: Args<this>, { wallet }: Context) {
      return wallet.send({ to: OPERATOR, amount: xdai("0.9") });
    }
  }
  await succeed(await it.open({ own: [Tip] }), "Tip()");
});

test("bonds that a stranger has claimed for us share one payout, and each shows its own gain", async () => {
  const it = await setUpClaims(chain, { MAX_CLAIM_XDAI: "70", MAX_DRAWDOWN: "0.4" });
  const markets = await it.answered(3);
  const agent = await it.open();
  for (const market of markets) await succeed(agent, correction(market));
  await chain.answer(markets[0], "yes");
  await succeed(agent, correction(markets[0], "40"));
  await chain.travel(DAY + 60);
  for (const market of markets.slice(1)) await it.claimAsStranger(market);
  await agent.wake();
  expect((await expectIncome(agent, "33.875")).claims).toBeUndefined();
  expect(await listEnds(agent.exportBooks())).toEqual(["14.875", "14.875", "74.125"]);
  expect(await readTaxed(agent)).toEqual(["claim 10 14.875", "claim 10 14.875", "claim 50 74.125"]);
});

onFile.each([
  { store: "restored", state: "kept" },
  { store: "restored", state: "pruned" },
  { store: "lost", state: "pruned" },
])("a $store store finds its claims where old state is $state", async ({ store, state }) => {
  const it = await setUpClaims(chain);
  const [known, collected, open] = await it.answered(3);
  let agent = await it.open();
  await succeed(agent, correction(known));
  await agent.close();
  const copy = createTempFolder();
  if (store === "restored") cpSync(it.directory, copy, { recursive: true });

  agent = await it.open();
  await chain.client.mine({ blocks: 400, interval: 0 });
  await succeed(agent, correction(collected));
  await chain.travel(DAY / 2);
  await succeed(agent, correction(open));
  await chain.travel(DAY / 2 + 60);
  await agent.wake();
  await agent.close();
  rmSync(it.directory, { recursive: true });
  cpSync(copy, it.directory, { recursive: true });
  // Another machine, which has no note of the store that the wallet belonged to.
  if (store === "lost") vi.stubEnv("HOME", createTempFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  await chain.client.mine({ blocks: 400, interval: 0 });
  const oldest = Number(await chain.client.getBlockNumber()) - 128;
  it.proxy.tamper = ({ method, params }) => {
    const isState = /eth_(call|getTransactionCount|getBalance|getCode)/.test(method);
    const isPruned = state === "pruned" && isState && Number(params[1]) < oldest;
    return isPruned ? rpcError("missing trie node") : undefined;
  };

  agent = await it.open();
  await agent.wake();
  const { claims } = await expectIncome(agent, "9.75");
  expect(claims).toMatchObject([{ id: open.questionId, cost: xdai("10"), state: "locked" }]);
  await chain.travel(DAY);
  await agent.wake();
  await expectIncome(agent, "14.625");
  expect(await readTaxed(agent)).toEqual(Array(3).fill("claim 10 14.875"));
});

test("a reorg takes back a write-off, and a collection", async () => {
  const it = await setUpClaims(chain);
  const [market] = await it.answered();
  let isLost = true;
  const { readClaim } = new CorrectAnswer();
  const own = reading(async (...args) => (isLost ? { state: "ended" } : readClaim(...args)));
  const agent = await it.open({ own: [own] });
  await succeed(agent, correction(market));
  for (const income of ["-10", "4.875"]) {
    await chain.travel(isLost ? 1 : DAY);
    const before = await chain.snapshot();
    await chain.travel(1);
    await agent.wake();
    await expectIncome(agent, income);
    await chain.revert(before);
    await chain.travel(30);
    isLost = false;
    await agent.wake();
    await expectIncome(agent, income === "-10" ? "0" : income);
  }
});

test("a claim that cannot be read is unknown, and the rest is still withdrawn", async () => {
  const it = await setUpClaims(chain);
  const [market] = await it.answered();
  await succeed(await it.open(), correction(market));
  const broken = [
    [[], /No Function CorrectAnswer/],
    [[reading(() => Promise.reject(new Error("No idea.")))], /No idea/],
    [[reading(async () => ({ state: "lost" }) as never)], /readClaim must give/],
  ] as const;
  for (const [own, problem] of broken) {
    const { problems, status } = await (await it.open({ own: [...own] })).withdraw();
    expect(problems).toEqual([expect.stringContaining(`${market.questionId} of CorrectAnswer`)]);
    expect(problems[0]).toMatch(problem);
    expect(status).toMatchObject({ claims: [{ cost: xdai("10"), state: "unknown" }] });
    expect(status.books.withdrawals).toBeGreaterThan(xdai("189.9"));
  }
  const { stdout } = await createCli(it.env).run(["withdraw", "--dry-run"]);
  expect(stdout).toMatch(new RegExp(`CorrectAnswer +10 +unknown +${market.questionId}`));
  await chain.travel(DAY + 60);
  const { sent, problems } = await (await it.open()).withdraw();
  expect([problems, sent > xdai("14.87")]).toEqual([[], true]);
});

test("withdraw names a claim before it asks, and a winding down waits for it", async () => {
  const it = await setUpClaims(chain);
  const [market] = await it.answered();
  const agent = await it.open();
  await succeed(agent, correction(market));
  const { run, terminal } = createShell(it.env);
  terminal.readLine = async () => "n";
  expect((await run("withdraw")).stdout).toMatch(/CorrectAnswer +10 +locked.*\[y\/N\]/s);
  const { problems, status } = await agent.withdraw({ whenSettled: true });
  expect([problems, status.alerts, status.claims?.length]).toEqual([[], [], 1]);
  await chain.travel(DAY + 60);
  await agent.wake();
  const { books, alerts } = await agent.status();
  expect(books.withdrawals).toBeGreaterThan(xdai("204.8"));
  expect(alerts.join()).toMatch(/All is out/);
});

test("a claim that someone else pays out is no deposit, and leaves no false peak", async () => {
  const it = await setUpClaims(chain, { MAX_DRAWDOWN: "0.06" });
  const [market, next] = await it.answered(2);
  let state: ClaimState = { state: "locked" };
  const agent = await it.open({ own: [reading(async () => state)] });
  await succeed(agent, correction(market));

  // Logs its 64 bytes of calldata, and passes its value on to the address in the first 32.
  const payer = "0x6666666666666666666666666666666666666666";
  const bytecode = "0x6040600060003760406000a06000600060006000346000355af100";
  await chain.client.setCode({ address: payer, bytecode });
  const amount = xdai("12");
  const words = [BigInt(it.address), amount].map((it) => numberToHex(it, { size: 32 }).slice(2));
  const call = { from: STRANGER, to: payer, value: amount, data: `0x${words.join("")}` } as const;
  const { transactionHash: hash } = await sendAs(chain.client, call);

  state = { state: "ended", paid: { hash, amount: xdai("11") } };
  await agent.wake();
  expect((await expectIncome(agent, "0", "212")).claims).toMatchObject([{ state: "unknown" }]);
  state = { state: "ended", paid: { hash, amount } };
  await agent.wake();
  expect((await expectIncome(agent, "2")).claims).toBeUndefined();
  await succeed(agent, correction(next));
  expect(await readTaxed(agent)).toEqual(["claim 10 12"]);
});

test("income in wxDAI counts, unless the agent or its operator paid it", async () => {
  const it = await setUpClaims(chain);
  const agent = await it.open({ own: [Declare] });
  const abi = parseAbi(["function deposit() payable", "function transfer(address, uint256)"]);
  const declare = async (hash: Hash) => (await agent.call(`Declare("${hash}")`)).output;
  for (const from of [STRANGER, OPERATOR]) {
    const call = { from, to: contracts.wxdai, abi };
    await writeAs(chain.client, { ...call, functionName: "deposit", value: xdai("2") });
    const args = [it.address, xdai("2")] as const;
    const paid = await writeAs(chain.client, { ...call, functionName: "transfer", args });
    expect(await declare(paid.transactionHash)).toMatch(from === STRANGER ? /^20{18}$/ : /own/);
  }
  await expectIncome(agent, "2", "202");
  const { hashes } = await agent.withdraw({ amount: xdai("1") });
  expect(await declare(hashes[0] as Hash)).toMatch(/own/);
});

test("the example's own test, with a timer and a claim, passes in a folder outside the checkout", async () => {
  const folder = createTempFolder();
  for (const name of ["correctAnswer.ts", "correctAnswer.test.ts"])
    cpSync(join("examples", name), join(folder, name));
  const cli = createCli({ FUNCTIONS_DIR: folder, PATH: `${process.env.PATH}`, HOME: folder });
  expect(await cli.run(["test"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/pass 1/),
  });
});

test("a node that lags does not have a fresh claim written off", async () => {
  const it = await setUpClaims(chain);
  const [market] = await it.answered();
  const abi = parseAbi(["function getBond(bytes32) view returns (uint256)"]);
  const own = reading(async (id, { chain }) => {
    const bond = await chain.readContract({ address: contracts.realitio, abi, args: [id] });
    return { state: bond === xdai("10") ? "locked" : "ended" };
  });
  const agent = await it.open({ own: [own] });
  const before = numberToHex(await chain.client.getBlockNumber());
  await succeed(agent, correction(market));
  it.proxy.tamper = ({ method, params }, forward) =>
    method === "eth_call" && params[1] === "latest"
      ? forward({ params: [params[0], before] })
      : undefined;
  await agent.wake();
  expect((await expectIncome(agent, "0")).claims).toMatchObject([{ state: "locked" }]);
});

onFile(
  "a claim in wxDAI that mints a token is found as a claim, and not as a holding",
  async () => {
    await chain.fund(STRANGER, xdai("1"));
    await chain.client.impersonateAccount({ address: STRANGER });
    const params = [{ from: STRANGER, data: SavingsVault.bytecode }];
    const deployed = await chain.client.request({
      method: "eth_sendTransactionSync",
      params,
    } as never);
    const vault = { address: getAddress(Object(deployed).contractAddress), abi: erc4626Abi };
    const wxdai = {
      address: contracts.wxdai,
      abi: [...erc20Abi, ...parseAbi(["function deposit()"])],
    };
    const amount = xdai("10");
    const interest = { ...wxdai, from: STRANGER, to: contracts.wxdai };
    await writeAs(chain.client, { ...interest, functionName: "deposit", value: amount });
    const args = [vault.address, amount] as const;
    await writeAs(chain.client, { ...interest, functionName: "transfer", args });
    let isDue = false;
    class Park extends AgentFunction {
      readonly effect = "spend";
      description = "Locks 10 xDAI in a vault.";
      override maxCost = () => amount;
      async call(_: Args<this>, { wallet }: Context) {
        const calls = [
          { ...wxdai, functionName: "deposit", value: amount },
          { ...wxdai, functionName: "approve", args: [vault.address, amount] },
          { ...vault, functionName: "deposit", args: [amount, wallet.address] },
        ];
        await wallet.writeContracts({ calls, locks: "vault" });
      }
      async readClaim(_: string, { chain, wallet: { address } }: Context): Promise<ClaimState> {
        const held = await chain.readContract({
          ...vault,
          functionName: "balanceOf",
          args: [address],
        });
        const calls = [{ ...vault, functionName: "redeem", args: [held, address, address] }];
        return isDue ? { state: "due", calls } : { state: "locked" };
      }
    }
    const it = await setUpClaims(chain, { ALLOWED_CONTRACTS: vault.address });
    await succeed(await it.open({ own: [Park] }), "Park()");
    vi.stubEnv("HOME", createTempFolder());
    onTestFinished(() => void vi.unstubAllEnvs());
    const agent = await it.open({ own: [Park], env: { DATA_DIR: createTempFolder() } });
    await agent.wake();
    const { claims, holdings } = await expectIncome(agent, "0");
    expect([claims, holdings]).toMatchObject([[{ id: "vault", cost: amount }], undefined]);
    isDue = true;
    await agent.wake();
    const { books, ...status } = await agent.status();
    expect([status.claims, books.trading, books.deposits]).toEqual([undefined, 0n, xdai("200")]);
    expect(books.income).toBeGreaterThan(0n);
  },
);

test("income that is named late hides no fall from the peak", async () => {
  const it = await setUpClaims(chain, { MAX_DRAWDOWN: "0.06" });
  const [lost, next] = await it.answered(2);
  const agent = await it.open({ own: [Declare, reading(async () => ({ state: "ended" }))] });
  await agent.wake();
  const paid = await sendAs(chain.client, { from: STRANGER, to: it.address, value: xdai("20") });
  await agent.wake();
  await succeed(agent, correction(lost));
  await agent.wake();
  await succeed(agent, `Declare("${paid.transactionHash}")`);
  await expectIncome(agent, "10");
  expect(await readTaxed(agent)).toEqual(["claim 10 0", "income 0 20"]);
  expect((await agent.call(correction(next))).output).toMatch(/MAX_DRAWDOWN.*peak of 220/);
});

test("the model's timers lock no claim, which no allowance would bound", async () => {
  const it = await setUpClaims(chain, { TIMERS_SPEND: "on" });
  const [market] = await it.answered();
  const agent = await it.open({ own: [CorrectAnswer, ...SKILLS_FUNCTIONS] });
  await succeed(agent, repeat(correction(market)));
  expect((await agent.wake()).steps[0].output).toMatch(/cannot lock a claim/);
  expect((await agent.status()).claims).toBeUndefined();
});

test("a model cannot name a payment as income, and a Function that it calls can", async () => {
  const it = await setUpClaims(chain);
  const paid = await sendAs(chain.client, { from: STRANGER, to: it.address, value: xdai("3") });
  const hash = paid.transactionHash;
  class CountTips extends AgentFunction {
    readonly effect = "spend";
    description = "Finds what was earned.";
    call = (_: unknown, { wallet }: Context) => wallet.declareIncome({ hash });
  }
  const script = [`Declare("0x${hash.slice(2).toUpperCase()}")`, "CountTips()"];
  const agent = await it.open({ own: [Declare, CountTips], script });
  const [named, found] = (await agent.wake()).steps;
  expect([named.failure, found.data]).toEqual(["refused", `${xdai("3")}`]);
  await expectIncome(agent, "3");
});

test("an action that locks may not also collect, which would count that money twice", async () => {
  const it = await setUpClaims(chain);
  const [won] = await it.answered();
  const abi = parseAbi([
    "function withdraw()",
    "function submitAnswer(bytes32, bytes32, uint256) payable",
  ]);
  class RollOver extends CorrectAnswer {
    override async call({ market }: Args<this>, { markets, wallet }: Context) {
      const { questionId, answers } = await markets.get(market);
      const realitio = { address: contracts.realitio, abi };
      const args = [questionId, answers.no, 0n];
      const answer = { ...realitio, functionName: "submitAnswer", args, value: xdai("10") };
      const calls = [{ ...realitio, functionName: "withdraw" }, answer];
      await wallet.writeContracts({ calls, locks: questionId });
    }
  }
  const agent = await it.open({ own: [CorrectAnswer, RollOver] });
  await succeed(agent, correction(won));
  await chain.travel(DAY + 60);
  await it.claimAsStranger(won);
  const [fresh] = await it.answered();
  const { output } = await agent.call(`RollOver(${fresh.address}, "no", 10)`);
  await expectIncome(agent, "0");
  expect(output).toMatch(/readClaim/);
});

test("an amount that a contract only credits is no income, though a top-up has come since", async () => {
  const it = await setUpClaims(chain);
  const [market] = await it.answered();
  const agent = await it.open({ own: [CorrectAnswer, Declare] });
  await succeed(agent, correction(market));
  await chain.travel(DAY + 60);
  await it.claimAsStranger(market);
  const [credit] = (await chain.client.getBlock()).transactions;
  await sendAs(chain.client, { from: OPERATOR, to: it.address, value: xdai("20") });
  expect((await agent.call(`Declare("${credit}", 14.875)`)).output).toMatch(/shows 0 xDAI/);
  await expectIncome(agent, "0", "220");
});

test("after a panic, a claim is collected and sent home with no false alarm", async () => {
  const it = await setUpClaims(chain);
  const [market] = await it.answered();
  const agent = await it.open();
  await succeed(agent, correction(market));
  expect((await agent.panic()).atRisk.join()).toMatch(/1 claim, which cost 10/);
  await chain.travel(DAY + 60);
  await agent.wake();
  const { books, alerts } = await agent.status();
  expect(books.withdrawals).toBeGreaterThan(xdai("204.8"));
  expect(alerts.join()).toMatch(/All is out/);
  expect(alerts.join()).not.toMatch(/cannot look after/);
});

test("one transaction pays the claims of two Functions, which have the same id", async () => {
  const it = await setUpClaims(chain);
  const [market] = await it.answered();
  let state: ClaimState = { state: "locked" };
  class First extends reading(async () => state) {}
  class Second extends First {}
  const agent = await it.open({ own: [First, Second] });
  await succeed(agent, `First(${market.address}, "no", 10)`);
  await succeed(agent, `Second(${market.address}, "yes", 20)`);
  const paid = await sendAs(chain.client, { from: STRANGER, to: it.address, value: xdai("32") });
  state = { state: "ended", paid: { hash: paid.transactionHash, amount: xdai("16") } };
  await agent.wake();
  await expectIncome(agent, "2");
});

test("the model hears how its claims ended, also against an answer of too soon", async () => {
  const it = await setUpClaims(chain);
  const [stands, falls] = await it.answered(2);
  const briefings: string[] = [];
  const brain: Brain = {
    name: "listener",
    start: () => async (view) => {
      briefings.push(view.briefing);
      return { type: "calls", calls: [{ name: "Stop", args: {} }] };
    },
  };
  const abi = parseAbi(["function submitAnswer(bytes32, bytes32, uint256) payable"]);
  const sayTooSoon = ({ questionId }: typeof stands, value: bigint) =>
    writeAs(chain.client, {
      ...{ from: STRANGER, to: contracts.realitio, abi, functionName: "submitAnswer", value },
      args: [questionId, numberToHex(maxUint256 - 1n), 0n],
    });
  const agent = await it.open({ brain });
  await sayTooSoon(stands, xdai("10"));
  await succeed(agent, correction(stands, "20"));
  await succeed(agent, correction(falls));
  await sayTooSoon(falls, xdai("20"));
  await chain.travel(DAY + 60);
  await agent.wake();
  await expectIncome(agent, "4.625");
  expect(briefings[0]).toMatch(/cost 20 xDAI, brought back 34.625/);
  expect(briefings[0]).toMatch(/cost 10 xDAI, has ended with nothing/);
});

test("income outlasts a reorg for as long as its payment does", async () => {
  const it = await setUpClaims(chain, { MAX_DRAWDOWN: "0.07" });
  const agent = await it.open({ own: [Declare] });
  await agent.wake();
  const pay = (amount: string) =>
    sendAs(chain.client, { from: STRANGER, to: it.address, value: xdai(amount) });
  const stands = await pay("20");
  const before = await chain.snapshot();
  for (const { transactionHash } of [stands, await pay("1")])
    await succeed(agent, `Declare("${transactionHash}")`);
  await agent.wake();
  await expectIncome(agent, "21");
  await chain.revert(before);
  await chain.travel(30);
  await agent.wake();
  await expectIncome(agent, "20");
  expect(await succeed(agent, `Declare("${stands.transactionHash}")`)).toBe("0");
});
