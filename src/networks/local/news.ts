import type { Search } from "../../research/search.js";
import { logit, sigmoid } from "../../utils/probability.js";
import { normal, seededRandom } from "../../utils/random.js";
import { DAY } from "../../utils/time.js";
import { FIRST_MORNING, indexesOf } from "./calendar.js";
import { type GeneratedMarket, generateMarket, type Seed } from "./generateMarket.js";
import { generatePlanted } from "./patterns.js";

const FIRST_DAY = FIRST_MORNING - (FIRST_MORNING % DAY);
const LONGEST_MARKET_DAYS = 5;

/** Standard deviations in log-odds: of the error that all reports share, and of each one's own. */
const SHARED_ERROR = 0.15;
const REPORT_ERROR = 0.35;

const PAPERS = [
  { name: "The Moss Gazette", host: "moss-gazette.invalid", source: "A panel of owls" },
  { name: "The Daily Droplet", host: "daily-droplet.invalid", source: "The guild of soothsayers" },
  { name: "The Lichen Ledger", host: "lichen-ledger.invalid", source: "A well-placed badger" },
];

/** The local world's free, fictional press. It reports on that world's questions and nothing else. */
export function localNews(readSeed: () => Promise<Seed>): Search {
  let seed: Seed | undefined;
  return {
    name: "local news",
    cost: 0n,
    async search(query) {
      seed ??= await readSeed();
      const market = findMarket(seed, query);
      return { results: market ? report(seed, market) : [], cost: 0n };
    },
  };
}

/** A title can recur, so only its date tells which market it is. */
function findMarket(seed: Seed, query: string): GeneratedMarket | undefined {
  const words = query.toLowerCase().replace(/\s+/g, " ");
  const deadline = Date.parse(/by (\d{4}-\d\d-\d\d)/.exec(words)?.[1] ?? "") / 1000;
  if (Number.isNaN(deadline)) return undefined;
  const lastDay = (deadline - FIRST_DAY) / DAY;
  const isAsked = ({ title }: GeneratedMarket) =>
    words.includes(title.toLowerCase().replace(/^will |\?$/g, ""));
  for (let day = Math.max(0, lastDay - LONGEST_MARKET_DAYS); day <= lastDay; day++) {
    const { first, count } = indexesOf(day);
    for (let index = first; index < first + count; index++) {
      const market = generateMarket({ seed, index, time: FIRST_DAY + day * DAY });
      if (isAsked(market)) return market;
    }
  }
  return generatePlanted({ seed, day: lastDay }).find(isAsked);
}

/** Seeded by the question and not the query, so that rewording it draws no new sample. */
function report(
  seed: Seed,
  { title, hiddenProbability }: Pick<GeneratedMarket, "title" | "hiddenProbability">,
) {
  const random = seededRandom("news", seed, title);
  const rumour = logit(hiddenProbability) + SHARED_ERROR * normal(random);
  return PAPERS.map(({ name, host, source }) => {
    const percent = Math.round(100 * sigmoid(rumour + REPORT_ERROR * normal(random)));
    return {
      title: `${name} (fictional): ${title}`,
      url: `https://${host}/${Math.floor(random() * 1e6)}`,
      text: `${source} has looked into it, and puts the chance at about ${Math.min(99, Math.max(1, percent))}%.`,
    };
  });
}
