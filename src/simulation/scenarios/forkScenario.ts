import { realitioAbi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import { connectRpc } from "../../chain/rpc.js";
import { UsageError } from "../../errors.js";
import { priceOf } from "../../markets/pool.js";
import { searchMarkets } from "../../markets/search.js";
import { type LiveMarket, readMarkets } from "../../markets/venue.js";
import { openAgentStore } from "../../networks/agentStore.js";
import { type PlannedAnswer, WORLD } from "../../networks/devchain/miner.js";
import { startFork } from "../../networks/fork/startFork.js";
import { findPinnedBlock, findUpstream } from "../../networks/fork/upstream.js";
import type { Settings } from "../../settings/load.js";
import { seededRandom } from "../../utils/random.js";
import type { Scenario } from "./scenario.js";

type ForkAnswer = Pick<PlannedAnswer, "outcome" | "answerAt">;

/** The markets that are open on `RPC_URL`, at `FORK_BLOCK` or now, as a scenario for each seed. */
export async function readForkScenario(settings: Settings): Promise<(seed: number) => Scenario> {
  const { RPC_URL, FORK_BLOCK } = settings;
  if (RPC_URL.length === 0)
    throw new UsageError("--fork needs RPC_URL, the address of a Gnosis Chain node.");
  const upstream = await findUpstream(RPC_URL);
  const block = await findPinnedBlock(upstream, FORK_BLOCK);
  const start = () => startFork(upstream.rpc, { block });

  const fork = await start();
  const store = await openAgentStore(settings, { location: ":memory:", address: WORLD });
  try {
    const rules = { ...settings, SUBGRAPH_URL: undefined };
    const rpc = connectRpc({ urls: [fork.url] });
    const markets = await searchMarkets({ rpc, store, rules, notice() {} });
    if (markets.length === 0)
      throw new UsageError(
        `No market can be bought at block ${block.number}. Try another FORK_BLOCK, or other MARKET_CREATORS.`,
      );

    const known = new Map<string, ForkAnswer>();
    const later =
      FORK_BLOCK === undefined ? [] : await readMarkets({ rpc: upstream.rpc, store }, { markets });
    for (const { address, questionId, answer, isFinal, closesAt, timeout } of later) {
      if (!isFinal || !answer || answer === "void") continue;
      const finalAt = await upstream.rpc.client.readContract({
        address: contracts.realitio,
        abi: realitioAbi,
        functionName: "getFinalizeTS",
        args: [questionId],
      });
      known.set(address, { outcome: answer, answerAt: Math.max(closesAt, finalAt - timeout) });
    }

    const about = `${markets.length} markets on a fork of block ${block.number}. Outcomes: ${known.size} as the chain later resolved them, ${markets.length - known.size} by a seeded draw from the price.`;
    return (seed) => {
      const answers = markets.map((market): PlannedAnswer => {
        const { address, questionId, yesIndex, timeout } = market;
        const outcomes: PlannedAnswer["outcomes"] = yesIndex === 0 ? ["Yes", "No"] : ["No", "Yes"];
        const answer = known.get(address) ?? draw(market, seed);
        return { address, questionId, outcomes, timeout, ...answer };
      });
      return { about, rows: [], fork: { start, answers, time: block.time } };
    };
  } finally {
    await Promise.all([fork.stop(), store.close()]);
  }
}

function draw({ address, pool, closesAt }: LiveMarket, seed: number): ForkAnswer {
  const isYes = seededRandom("outcome", seed, address)() < priceOf(pool, "yes");
  return { outcome: isYes ? "yes" : "no", answerAt: closesAt };
}
