import type { Address } from "viem";
import { ONE } from "../../utils/amounts.js";
import { closeOnError } from "../../utils/closeOnError.js";
import { DAY, HOUR } from "../../utils/time.js";
import { type LocalChain, startLocalChain } from "../devchain/localChain.js";
import { createBatchMiner } from "../devchain/miner.js";
import { type ServedWorld, serveWorld, toWorldChain } from "../devchain/serveWorld.js";
import { createTimeline, type PlannedMarket } from "../timeline.js";
import { FIRST_MORNING, indexesOf, morningOf, PAST_DAYS } from "./calendar.js";
import { dumpChain, restoreChain } from "./chainState.js";
import { planMarkets, type Seed, toPlanned } from "./generateMarket.js";
import { drawPatterns, generatePlanted } from "./patterns.js";
import { type Checkpoint, readWorld, writeCheckpoint, writeRecent } from "./worldFiles.js";

export type LocalWorld = Pick<ServedWorld, "url" | "close"> & {
  /** Moves on one day: answers the markets that close, opens new ones, and saves. */
  advance(): Promise<void>;
  /** Moves on to a chain time within the day, and saves. */
  travelTo(time: number): Promise<void>;
};

type LocalWorldOptions = {
  /** Only one process at a time may open it for writing. The caller sees to that. */
  directory: string;
  /** Gets 10 xDAI when the world is new. */
  address: Address;
  /** Default 1. A saved world keeps its own. */
  seed?: Seed | undefined;
  /** Works on a private copy, and writes nothing. Default false. */
  readOnly?: boolean | undefined;
};

type Calendar = Pick<Checkpoint, "seed" | "genesis" | "day" | "unanswered">;

/** Leaves time to set the chain up before the first day of its past. */
const GENESIS = FIRST_MORNING - PAST_DAYS * DAY - HOUR;

/** Opens the fictional world that is kept in `directory`, creating it if there is none. */
export async function openLocalWorld(options: LocalWorldOptions): Promise<LocalWorld> {
  const { directory, address, seed = 1, readOnly = false } = options;
  const saved = await readWorld(directory);
  const chain = saved
    ? await restoreChain(directory, saved)
    : await startLocalChain({ timestamp: GENESIS });
  const { client } = chain;
  let calendar: Calendar = saved?.checkpoint ?? { seed, genesis: GENESIS, day: 0, unanswered: [] };
  let recent = saved?.recent ?? [];

  async function save(): Promise<void> {
    if (readOnly) return;
    await writeCheckpoint(directory, { ...calendar, version: 2, ...(await dumpChain(client)) });
    recent = [];
  }

  return closeOnError(chain.stop, async () => {
    if (!saved) {
      await playPast(chain, seed);
      await chain.fund(address, 10n * ONE);
      calendar = await playDay(chain, calendar);
      await save();
    }
    const { url, change, close } = await serveWorld(toWorldChain(chain), {
      name: "local world",
      async save(transaction) {
        recent.push(transaction);
        if (!readOnly) await writeRecent(directory, recent);
      },
    });
    return {
      url,
      advance: () =>
        change(async () => {
          calendar = await playDay(chain, { ...calendar, day: calendar.day + 1 });
          await save();
        }),
      travelTo: (time) => change(() => chain.travelTo(time).then(save)),
      async close() {
        // All is on disk already. A checkpoint only spares the next start from mining it again.
        await change(async () => recent.length > 0 && save()).catch(() => {});
        await close();
      },
    };
  });
}

/** Brings a new chain to the first morning. Each day is one block, which answers the day before. */
async function playPast(chain: LocalChain, seed: Seed): Promise<void> {
  const days = Array.from({ length: PAST_DAYS + 1 }, (_, index) => index - PAST_DAYS);
  const mine = await createBatchMiner(chain, { creators: [drawPatterns(seed).creator] });
  const markets = days.flatMap((day) =>
    planPlanted(seed, day).map((market, index) => ({
      ...market,
      resolvedAt: morningOf(day + 1),
      nonce: BigInt(index),
    })),
  );
  const timeline = createTimeline({ ...chain, mine }, { markets });
  for (const day of days) await timeline.advanceTo(morningOf(day));
}

/** Answers the markets that have closed by the morning of `day`, and opens that day's. */
async function playDay(chain: LocalChain, calendar: Calendar): Promise<Calendar> {
  const { seed, genesis, day, unanswered: answers } = calendar;
  const time = morningOf(day);
  const markets = planMarkets({ seed, time, ...indexesOf(day) });
  // Without a past to learn them from, a world has no patterns.
  if (genesis < FIRST_MORNING) markets.push(...planPlanted(seed, day));
  const timeline = createTimeline(chain, { markets, answers });
  await timeline.advanceTo(time);
  return { ...calendar, unanswered: timeline.listUnanswered() };
}

function planPlanted(seed: Seed, day: number): PlannedMarket[] {
  const { creator } = drawPatterns(seed);
  return generatePlanted({ seed, day }).map((it) => ({
    ...toPlanned(it, morningOf(day)),
    creator,
  }));
}
