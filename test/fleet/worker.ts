// One long-lived process, which wakes whichever agent it is told to and keeps it open afterwards.
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { formatEther } from "viem";
import { FAMILIES } from "../../functions/index.js";
import { describeError } from "../../src/errors.js";
import { type Agent, BusyError, createAgent, parseSettings } from "../../src/index.js";
import { scriptedBrain } from "../../src/testing.js";
import type { Status } from "../chaos/checkRecords.js";

export type Order = { name: string; key: string; spends: string[] };
export type Reply = { outcome: string; reason?: string | undefined; status?: Status };

// To the lease, each worker is a machine, which cannot see whether another's processes live.
os.hostname = () => `${process.env.MACHINE}`;
syncBuiltinESMExports();

const agents = new Map<string, Agent>();
let script = scriptedBrain([]);
const brain = { name: "scripted", start: () => script.start() };

async function wake({ name, key, spends }: Order): Promise<Reply> {
  // Like a model, it asks again for whatever seems to have failed.
  script = scriptedBrain([
    ...spends.flatMap((call) => [call, ({ ok }: { ok: boolean }) => (ok ? "Sum(1, 1)" : call)]),
    "Stop()",
  ]);
  const settings = parseSettings({ ...process.env, AGENT_NAME: name, PRIVATE_KEY: key });
  const agent = agents.get(name) ?? (await createAgent({ settings, functions: FAMILIES, brain }));
  agents.set(name, agent);
  const { outcome, reason, status } = await agent.wake();
  const text = JSON.stringify({ outcome, reason, status }, (_, it) =>
    typeof it === "bigint" ? formatEther(it) : it,
  );
  return JSON.parse(text);
}

process.on("disconnect", () => process.exit());
process.on("message", async (order: Order) => {
  const reply = await wake(order).catch((error) => ({
    outcome: error instanceof BusyError ? "busy" : "threw",
    reason: describeError(error),
  }));
  process.send?.(reply);
});
