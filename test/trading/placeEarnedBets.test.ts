import { parseEther as xdai } from "viem";
import { expect, test } from "vitest";
import { RevertedError } from "../../src/errors.js";
import { parseSettings } from "../../src/index.js";
import { placeEarnedBets } from "../../src/trading/placeEarnedBets.js";
import { ONE } from "../../src/utils/amounts.js";

const settings = parseSettings({ MAX_BET_XDAI: "5", MAX_MARKET_XDAI: "5" });
const cash = xdai("1000");
const facts = {
  snapshot: { head: { baseFee: 7n } },
  caller: { role: "upkeep" },
  sheet: { cash, openCost: 0n, atRisk: 0n, debt: 0n, netWorthAtCost: cash },
  stakedToday: 0n,
  marketCost: 0n,
  openPositions: 0,
  peak: cash,
};
const none = { yes: 0n, no: 0n };
const opinions = [{ forecast: { probability: 0.9, price: 0.5 }, weight: 1, invalidShare: 0 }];

function marketWith(liquidity: bigint) {
  const pool = { yes: liquidity, no: liquidity, fee: ONE / 50n };
  return { title: "Rain?", pool, rate: ONE, held: none, now: 0, closesAt: 1000, timeout: 0 };
}

async function listStakes({ first, second }: Record<"first" | "second", bigint>) {
  const stakes: bigint[] = [];
  await placeEarnedBets({
    ask: async () => [{ market: marketWith(first), opinions }],
    broker: {
      look: async (market) => ({ market, facts, settings, burn: 0n, sold: none }),
      reread: async () => marketWith(second),
      async place({ stake }) {
        stakes.push(stake);
        throw new RevertedError("Beaten.");
      },
    },
  });
  return stakes;
}

test("a beaten bet is tried once more, and never with a larger stake", async () => {
  const [large, smaller] = await listStakes({ first: xdai("14"), second: xdai("7") });
  expect(smaller).toBeLessThan(large);
  expect(await listStakes({ first: xdai("7"), second: xdai("14") })).toEqual([smaller, smaller]);
});
