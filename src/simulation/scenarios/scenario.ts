import { type Address, getAddress, keccak256, numberToHex, slice, stringToHex } from "viem";
import type { PastMarket } from "../../markets/pastMarket.js";
import { openPool } from "../../markets/pool.js";
import { type PlannedAnswer, WORLD } from "../../networks/devchain/miner.js";
import type { Fork } from "../../networks/fork/startFork.js";
import { generateMarket } from "../../networks/local/generateMarket.js";
import { answerTime, type PlannedMarket } from "../../networks/timeline.js";
import { ONE } from "../../utils/amounts.js";
import { logit, sigmoid } from "../../utils/probability.js";
import { normal, seededRandom } from "../../utils/random.js";
import { DAY } from "../../utils/time.js";

export type Resolution = "yes" | "no" | "invalid";

/** What a tool really said of a market. It was in hand `at`, and was made against `price` of `pricedAt`. */
export type RecordedForecast = {
  forecaster: string;
  probability: number;
  at: number;
  price: number;
  pricedAt: number;
};

/** A market's whole story. Times are in seconds and amounts in wei. */
export type ScenarioMarket = {
  /** What a dataset calls it, such as its address. */
  id?: string | undefined;
  question: string;
  asOf: number;
  closesAt: number;
  /** Nothing of `outcome` reaches the chain before this. */
  resolvedAt: number;
  /** Of Yes, at `asOf`. */
  price: number;
  outcome: Resolution;
  /** The one that was made against `price`. */
  forecast?: number | undefined;
  /** Each tool's first, oldest first. */
  forecasts?: readonly RecordedForecast[] | undefined;
  /** Who made the market: an address, or any label. */
  creator?: string | undefined;
  category?: string | undefined;
  liquidity: bigint;
  /** 10^18 is 100%. */
  fee: bigint;
};

/** All that will happen in one world. */
export type Scenario = {
  /** Where it came from, in a sentence for the report. */
  about: string;
  rows: readonly ScenarioMarket[];
  /** A chain that has markets already. Default: an empty one. */
  fork?: { start(): Promise<Fork>; time: number; answers: readonly PlannedAnswer[] };
};

/** What a dataset cannot say of itself. */
export type DatasetOptions = {
  /** The file's own name for a field, such as `{ marketProbability: "Price" }`. */
  columns?: Readonly<Record<string, string>> | undefined;
  /** The order in a date such as 01/02/2026. Default: as the file's other dates show. */
  dates?: "dmy" | "mdy" | undefined;
};

export const SKILLS = {
  noise: "knows nothing that the price does not",
  skilled: "knows more than the price",
  fading: "is skilled for the first half, and noise after it",
} as const;

export type Skill = keyof typeof SKILLS;

type GeneratedWorld = { seed: number; skill: Skill; markets: number };

export { WORLD };

/** From an answer until it is final, as on Omen. */
export const TIMEOUT = DAY;

/** As Omen's usual pools are. */
export const DEFAULT_POOL = { liquidity: 7n * ONE, fee: ONE / 100n };

const GENESIS = Date.UTC(2030, 0, 1) / 1000;
const MARKETS_A_DAY = 10;
const LIFESPAN = 4 * DAY;
/** Standard deviations in log-odds. */
const SPREAD = { noise: 1.5, truth: 0.9, skilled: 0.3 };

/** A fictional world with a forecaster of known skill. Pure. */
export function generateScenario({ seed, skill, markets }: GeneratedWorld): Scenario {
  const rows = Array.from({ length: markets }, (_, index): ScenarioMarket => {
    const asOf = GENESIS + (index * DAY) / MARKETS_A_DAY;
    const closesAt = asOf + LIFESPAN;
    const { title, price } = generateMarket({ seed, index, time: asOf });
    const random = seededRandom("lifetime", seed, index);
    const isSkilled =
      skill === "skilled" || (skill === "fading" && index < Math.floor(markets / 2));
    const truth = logit(price) + (isSkilled ? SPREAD.truth * normal(random) : 0);
    return {
      asOf,
      closesAt,
      price,
      ...DEFAULT_POOL,
      question: title.replace(/ by [\d-]+\?$/, " before this market closes?"),
      resolvedAt: closesAt,
      forecast: sigmoid(truth + (isSkilled ? SPREAD.skilled : SPREAD.noise) * normal(random)),
      outcome: random() < sigmoid(truth) ? "yes" : "no",
    };
  });
  return { rows, about: `${markets} generated markets, with a forecaster that ${SKILLS[skill]}.` };
}

/** The address that a row's creator has in a simulation. Not its own, whose key may be in use. */
export function creatorOf({ creator }: Pick<ScenarioMarket, "creator">): Address {
  if (creator === undefined) return WORLD;
  return getAddress(slice(keccak256(stringToHex(creator.toLowerCase())), 0, 20));
}

/** When a scenario begins, when half of its markets have appeared, and when all are final. */
export function measureSpan({ rows, fork }: Scenario): Record<"start" | "halfway" | "end", number> {
  const start = fork ? fork.time + 1 : (rows[0]?.asOf ?? 0);
  const finals = [
    ...rows.map(finalTime),
    ...(fork?.answers ?? []).map((it) => it.answerAt + it.timeout),
  ];
  const end = finals.reduce((a, b) => Math.max(a, b), -Infinity);
  return { start, end, halfway: rows[Math.floor(rows.length / 2)]?.asOf ?? (start + end) / 2 };
}

/** A scenario as a timeline takes it. The seed changes only the markets' addresses. */
export function planScenario(
  { rows, fork }: Scenario,
  seed: number,
): {
  markets: (PlannedMarket & Pick<ScenarioMarket, "forecast">)[];
  answers: readonly PlannedAnswer[] | undefined;
} {
  const markets = rows.map(({ question, category = "simulation", ...row }, index) => {
    const { yes, no } = openPool(row);
    return {
      ...row,
      title: question.replaceAll("␟", " "),
      category: category.replaceAll("␟", " "),
      creator: creatorOf(row),
      reserves: [yes, no],
      timeout: TIMEOUT,
      nonce: BigInt(index),
      saltNonce: seed,
    };
  });
  return { markets, answers: fork?.answers };
}

/** When a row's answer becomes final. */
export function finalTime(row: ScenarioMarket): number {
  return answerTime(row) + TIMEOUT;
}

/** A row as a chain's history would have it, with one price throughout. */
export function toPastMarket(row: ScenarioMarket, index: number): PastMarket {
  const { question, category = "", asOf, closesAt, liquidity, fee, price, outcome } = row;
  return {
    question,
    category,
    liquidity,
    fee,
    closesAt,
    address: numberToHex(index + 1, { size: 20 }),
    creator: creatorOf(row),
    createdAt: asOf,
    prices: [[0, price]],
    final: { outcome, at: finalTime(row) },
  };
}
