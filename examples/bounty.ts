// A spending Function, end to end: the agent offers a bounty for answering a Realitio question.
import {
  AgentFunction,
  type Args,
  type Context,
  formatXdai,
  xdaiAmount,
  z,
} from "tardigrade-agent";
import { createTestAgent, scriptedBrain } from "tardigrade-agent/testing";
import { type Hex, parseAbi } from "viem";

const realitio = {
  address: "0x79e32aE03fb27B07C89c0c568F80287C01ca2E57",
  abi: parseAbi([
    "function fundAnswerBounty(bytes32 question) payable",
    "function getBounty(bytes32 question) view returns (uint256)",
  ]),
} as const;

class OfferBounty extends AgentFunction {
  readonly effect = "spend";
  description = "Offer amount xDAI to whoever answers a closed market's question.";
  parameters = z.object({ question: z.string().regex(/^0x[0-9a-f]{64}$/), amount: xdaiAmount });
  example = { question: `0x${"11".repeat(32)}`, amount: "0.05" };

  maxCost({ amount }: Args<this>) {
    return amount;
  }

  async call({ question, amount }: Args<this>, { chain, wallet }: Context) {
    const args = [question as Hex] as const;
    await wallet.writeContract({
      ...realitio,
      functionName: "fundAnswerBounty",
      args,
      value: amount,
    });
    const bounty = await chain.readContract({ ...realitio, functionName: "getBounty", args });
    return `The bounty is now ${formatXdai(bounty)} xDAI.`;
  }
}

const brain = scriptedBrain([
  () => `OfferBounty("${market.questionId}", 5)`,
  () => `OfferBounty("${market.questionId}", 0.05)`,
  "Stop()",
]);
const { agent, chain, close } = await createTestAgent({
  brain,
  functions: [OfferBounty],
  settings: { ALLOWED_CONTRACTS: realitio.address },
});
const market = await chain.createMarket({ title: "Will the ferry sail on Monday?" });
await chain.travel(6 * 24 * 60 * 60);

const { steps } = await agent.wake();
for (const step of steps) console.log(`${step.function}: ${step.output}`);
const { books } = await agent.status();
console.log(`Booked: ${formatXdai(books.trading)} xDAI. Unexplained: ${books.unexplained}.`);
await close();
