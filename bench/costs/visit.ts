import assert from "node:assert/strict";
import type { Address } from "viem";
import { scriptedBrain } from "../../src/testing.js";
import { assertOk, type Env, withAgent } from "./fixture.js";

export type Visit = { kind: "status" | "waking"; env: Env; market: Address; turn: number };

/** Opens a stored agent, as a command would, for its status or for one waking with a bet. */
export async function visit({ kind, env, market, turn }: Visit): Promise<void> {
  const brain = scriptedBrain([
    "GetMarkets()",
    "GetResolvedBetsWithOutcomes()",
    'Recall("comet")',
    `GetKellyBet("${market}", 0.6)`,
    `BuyYes("${market}", "0.001${turn}1")`,
    `UpdateMySystemPrompt("${"Bet little, and only on what you have looked into. ".repeat(20)}Turn ${turn}.", true)`,
    "Stop()",
  ]);
  await withAgent({ env, brain }, async (agent) => {
    if (kind === "status") return assert.equal((await agent.status()).books.unexplained, 0n);
    const { steps, reason, outcome } = await agent.wake();
    assert.equal(outcome, "stopped", reason);
    assertOk(...steps);
  });
}
