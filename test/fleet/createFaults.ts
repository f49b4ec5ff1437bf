import { setTimeout as sleep } from "node:timers/promises";
import { type Hash, keccak256 } from "viem";
import { count, type Dice, type Tally } from "../chaos/dice.js";
import type { Cluster } from "./cluster.js";
import type { Worker } from "./startWorker.js";

const KILLS = ["kill before broadcast", "kill after broadcast", "kill at any time"] as const;
/** In order. All but a kill at any time wait for a payment to be on its way to the chain. */
const PLAN = [
  "stall",
  ...KILLS,
  "fast",
  ...KILLS,
  "immediate",
  ...KILLS,
  "immediate",
  ...KILLS,
] as const;
/** The lease lasts 90 s. */
const STALL_MS = 100_000;

type Options = {
  cluster: Cluster;
  dice: Dice;
  onBroadcast(worker: Worker, hash: Hash): void;
  /** The stalled worker's lease has lapsed, and it is about to go on. */
  onLapsed(agent: string): Promise<void>;
};

export function createFaults(workers: Worker[], { cluster, dice, onBroadcast, onLapsed }: Options) {
  const tally: Tally = {};
  const killedAt = new Map<string, number>();
  let waiting: { fault: (typeof PLAN)[number]; done(): void } | undefined;
  let stall: Promise<void> | undefined;
  let stalled: Worker | undefined;

  function kill(worker: Worker): "drop" {
    killedAt.set(worker.process, Date.now());
    worker.signal("SIGKILL");
    return "drop";
  }

  async function freeze(worker: Worker): Promise<void> {
    stalled = worker;
    worker.signal("SIGSTOP");
    await sleep(STALL_MS);
    await onLapsed(worker.agent);
    worker.signal("SIGCONT");
  }

  for (const worker of workers) {
    worker.proxy.tamper = async ({ method, params }, forward) => {
      if (method !== "eth_sendRawTransaction") return undefined;
      onBroadcast(worker, keccak256(params[0] as Hash));
      if (!waiting) return undefined;
      const { fault, done } = waiting;
      waiting = undefined;
      if (fault === "fast" || fault === "immediate") {
        // The payment is mined while there is nowhere to book it.
        await cluster.stop(fault);
        void sleep(1_000).then(cluster.start).then(done);
        return undefined;
      }
      if (fault === "kill after broadcast") await forward();
      done();
      if (fault !== "stall") return kill(worker);
      stall = freeze(worker);
      return "drop";
    };
  }

  /** Spreads the plan over the run. `reach` waits until that share of the work is done. */
  async function run(reach: (share: number) => Promise<void>): Promise<void> {
    for (const [index, fault] of PLAN.entries()) {
      await reach((index + dice.between(0.2, 1)) / (PLAN.length + 1));
      await sleep(dice.between(0, 500));
      if (fault === "kill at any time") kill(dice.pick(workers.filter((it) => it !== stalled)));
      else
        await new Promise<void>((done) => {
          waiting = { fault, done };
        });
      count(tally, fault === "fast" || fault === "immediate" ? `${fault} restart` : fault);
    }
    await stall;
  }
  return { run, tally, killedAt };
}
