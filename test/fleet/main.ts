import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { keccak256, parseEther, toHex } from "viem";
import { privateKeyToAddress } from "viem/accounts";
import { contracts } from "../../src/chain/gnosis.js";
import { type ChainClient, sendAs } from "../../src/networks/devchain/chainClient.js";
import { startLocalChain } from "../../src/networks/devchain/localChain.js";
import { openDatabase } from "../../src/store/store.js";
import { DAY } from "../../src/utils/time.js";
import { count, createDice, type Dice, type Tally } from "../chaos/dice.js";
import { FRIEND, LIMITS, OPERATOR } from "../chaos/terms.js";
import type { WorldMarket } from "../chaos/world.js";
import { checkAgent, type Member } from "./checkAgent.js";
import { checkLeases, installWitness } from "./checkLeases.js";
import { startCluster } from "./cluster.js";
import { createFaults } from "./createFaults.js";
import { buildWorker, startWorker, type Worker } from "./startWorker.js";

const AGENTS = 20;
const WORKERS = 4;
/** How often a worker goes for an agent that another is at, beyond what chance brings. */
const RIVALRY = 0.2;
/** A waking that takes longer is that of the stalled process. */
const WAKING_MS = 10_000;

const { values } = parseArgs({
  options: { seed: { type: "string", default: "1" }, wakings: { type: "string", default: "80" } },
});
const [seed, target] = [Number(values.seed), Number(values.wakings)];
if (!Number.isInteger(seed) || !(target > 0)) {
  console.error("Usage: npm run fleet -- [--seed 1] [--wakings 80]");
  process.exit(2);
}

const startedAt = Date.now();
const directory = mkdtempSync(join(tmpdir(), "tardigrade-fleet-"));
const members = Array.from({ length: AGENTS }, (_, index): Member => {
  const key = keccak256(toHex(`fleet ${seed} ${index}`));
  const wallet = { key, address: privateKeyToAddress(key), toppedUp: parseEther("16") };
  return { name: `agent-${index + 1}`, ...wallet, spends: [], broadcasts: new Set() };
});
const named = (name: string) => members.find((member) => member.name === name);
const markets: WorldMarket[] = [];
const workers: Worker[] = [];
const wakings: Tally = {};
const reasons: Tally = {};
const problems: string[] = [];
let open: WorldMarket[] = [];
let orders = 0;
let isStorming = true;

const cluster = await startCluster();
const chain = await startLocalChain().catch((error) =>
  cluster.remove().then(() => Promise.reject(error)),
);
for (const signal of ["SIGINT", "SIGTERM"])
  process.on(signal, () => tidyUp().then(() => process.exit(1)));
try {
  await setUp();
  await storm();
  await wakeInPeace();
  await check();
} finally {
  await tidyUp();
}
for (const problem of problems) console.log(`VIOLATION ${problem}`);
console.log(
  `${problems.length > 0 ? "FAILED" : "PASSED"} in ${Math.round((Date.now() - startedAt) / 1000)} s`,
);
process.exit(problems.length > 0 ? 1 : 0);

async function setUp(): Promise<void> {
  await buildWorker(directory);
  await (await openDatabase(cluster.url)).destroy();
  await installWitness(cluster);
  for (const { address, toppedUp } of members)
    await sendAs(chain.client, { from: OPERATOR, to: address, value: toppedUp });
  await turnMarkets(createDice(seed, "genesis"));
  const env = {
    ...LIMITS,
    NETWORK: "gnosis",
    OPERATOR_ADDRESS: OPERATOR,
    ALLOWED_RECIPIENTS: FRIEND,
    EXPLORE_SHARE: "1",
    MAX_DRAWDOWN: "1",
  };
  const shared = { directory, env, chainUrl: chain.url, databaseUrl: cluster.url };
  for (let number = 1; number <= WORKERS; number++)
    workers.push(await startWorker({ ...shared, machine: `m${number}` }));
}

/** Resolves the open markets, and opens new ones. It also puts the chain ahead of the wall clock. */
async function turnMarkets(dice: Dice): Promise<void> {
  const closing = open;
  const closesAt = (closing[0]?.closesAt ?? (await chain.now())) + 6 * DAY;
  const opened: WorldMarket[] = [];
  for (const collateral of [contracts.wxdai, contracts.sdai]) {
    const title = `Will comet ${markets.length + opened.length} return?`;
    const market = await chain.createMarket({
      title,
      closesAt,
      collateral,
      liquidity: parseEther("200"),
    });
    opened.push({ ...market, flaw: undefined, due: market.closesAt });
  }
  markets.push(...opened);
  open = opened;
  for (const market of closing) {
    await chain.answer(market, dice.weighted({ yes: 4, no: 4, invalid: 1 }));
    market.finalAt = (await chain.now()) + market.timeout;
  }
  await chain.travel(DAY + 60);
}

async function storm(): Promise<void> {
  const faults = createFaults(workers, {
    cluster,
    dice: createDice(seed, "faults"),
    onBroadcast: ({ agent }, hash) => named(agent)?.broadcasts.add(hash),
    async onLapsed(agent) {
      // Another machine must have used the wallet before the stalled one comes back to it.
      wanted = named(agent);
      while (wanted) await sleep(200);
    },
  });
  let wanted: Member | undefined;
  let turning: Promise<void> | undefined;
  const underWay = new Map<Worker, Promise<unknown>>();
  // Going by work done, and not by the clock, makes a slow machine's run as hard as a fast one's.
  async function reach(share: number): Promise<void> {
    while ((wakings.stopped ?? 0) < share * target) await sleep(100);
  }

  async function work(worker: Worker, index: number): Promise<void> {
    const dice = createDice(seed, "worker", index);
    while (isStorming) {
      await turning;
      const rival =
        dice.chance(RIVALRY) && named(dice.pick(workers.filter((it) => it !== worker)).agent);
      const member = wanted ?? (rival || dice.pick(leastAsked()));
      const waking = worker.wake(member, [order(member, dice)]);
      underWay.set(worker, waking);
      const { outcome, reason } = await waking;
      count(wakings, outcome);
      if (outcome === "stopped" && member === wanted) wanted = undefined;
      if (outcome === "crashed") problems.push(`${worker.process} crashed`);
      if (outcome === "failed" || outcome === "threw")
        count(reasons, `${reason}`.replace(/0x\w+|\d+/g, "#").slice(0, 130));
      if (outcome !== "stopped") await sleep(200);
    }
  }
  async function turn(): Promise<void> {
    for (const round of [1, 2, 3]) {
      await reach(round / 4);
      console.error(`${wakings.stopped} of ${target} wakings`);
      // A turn moves the clock by days, which on no chain pass between a signature and its broadcast.
      const lull = Promise.race([Promise.all(underWay.values()), sleep(WAKING_MS)]);
      turning = lull.then(() => turnMarkets(createDice(seed, "markets", round)));
      await turning;
    }
  }
  const working = workers.map(work);
  await Promise.all([faults.run(reach), turn(), reach(1)]);
  isStorming = false;
  await Promise.all(working);

  const leases = await checkLeases(cluster, faults);
  problems.push(...leases.problems);
  if (!wakings.busy) problems.push("no wallet was ever found busy, so the run proves nothing");
  print(`seed ${seed}, faults`, faults.tally);
  print("wakings", wakings);
  print("leases", leases.figures);
  for (const [reason, times] of Object.entries(reasons)) console.log(`  ${times} times: ${reason}`);
}

/** So that even a short run comes to every agent. */
function leastAsked(): Member[] {
  return members.toSorted((a, b) => a.spends.length - b.spends.length).slice(0, AGENTS / 2);
}

/** A bet or a send. Its amount is unique, by a margin that sDAI's drift cannot bridge. */
function order({ spends }: Member, dice: Dice): string {
  const amount = (0.02 + ++orders * 0.00005).toFixed(5);
  const to = dice.chance(0.6) ? dice.pick(open).address : FRIEND;
  const terms = { limits: LIMITS, ban: undefined, epoch: 0 };
  spends.push({ to, amount: parseEther(amount), terms });
  return `${to === FRIEND ? "SendXDAI" : dice.pick(["BuyYes", "BuyNo"])}(${to}, ${amount})`;
}

/** Each agent once more, with no faults. Only the machine that left a lease behind can take it early. */
async function wakeInPeace(): Promise<void> {
  for (let round = 0; round < WORKERS; round++) {
    const shifts = workers.map(async (worker, number) => {
      for (const [index, member] of members.entries()) {
        if (member.status || (index + round) % WORKERS !== number) continue;
        const { outcome, status } = await worker.wake(member, []);
        if (outcome === "stopped") member.status = status;
      }
    });
    await Promise.all(shifts);
  }
}

async function check(): Promise<void> {
  // Each agent's replay reads every block.
  const blocks = new Map<bigint, unknown>();
  const getBlock = (options: { blockNumber: bigint }) => {
    const { blockNumber } = options;
    if (!blocks.has(blockNumber)) blocks.set(blockNumber, chain.client.getBlock(options));
    return blocks.get(blockNumber);
  };
  const client = { ...chain.client, getBlock } as ChainClient;
  const figures = { agents: AGENTS, balanced: 0, transactions: 0, payments: 0 };
  const purposes: Tally = {};
  for (const member of members) {
    const checked = await checkAgent(member, { client, cluster, markets });
    problems.push(...checked.problems);
    if (checked.transactions === 0) problems.push(`${member.name} never used its wallet`);
    figures.balanced += Number(checked.problems.length === 0);
    figures.transactions += checked.transactions;
    figures.payments += checked.payments;
    for (const purpose of checked.purposes) count(purposes, purpose);
  }
  print("chain", { ...figures, resolved: markets.length - open.length });
  print("transactions by purpose", purposes);
}

async function tidyUp(): Promise<void> {
  isStorming = false;
  for (const worker of workers) worker.stop();
  await Promise.all([cluster.remove(), chain.stop()]);
  rmSync(directory, { recursive: true, force: true });
}

function print(name: string, tally: Tally): void {
  const figures = Object.entries(tally).map((entry) => entry.join(" "));
  console.log(`${name}: ${figures.join(", ")}`);
}
