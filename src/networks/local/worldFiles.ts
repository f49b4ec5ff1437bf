import { mkdir, open, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { type Address, type Hex, isAddress, isHex } from "viem";
import { z } from "zod";
import { describeError, TardigradeError } from "../../errors.js";
import { DAY, HOUR } from "../../utils/time.js";
import { FIRST_MORNING } from "./calendar.js";

const CHECKPOINT = "world.json.gz";
const RECENT = "world-recent.json.gz";

const hex = z.custom<Hex>((value) => isHex(value));

const marketSchema = z.object({
  address: z.custom<Address>((value) => isAddress(`${value}`)),
  questionId: hex,
  outcomes: z.array(z.string()).readonly(),
  outcome: z.enum(["yes", "no", "invalid"]),
});

const checkpointSchema = z.object({
  version: z.literal(2),
  seed: z.union([z.string(), z.number()]),
  /** The first block's time. */
  genesis: z.int(),
  day: z.int().nonnegative(),
  unanswered: z.array(marketSchema.extend({ answerAt: z.int(), timeout: z.int() })),
  head: z.object({ number: z.int(), hash: hex }),
  /** Anvil's own format. */
  chain: z.looseObject({}),
});

/** A world of 0.1.0 began on the first morning. One of 0.2.0 has `hasOmens`, and a past before it. */
const version1Schema = checkpointSchema
  .omit({ genesis: true })
  .extend({
    version: z.literal(1),
    hasOmens: z.boolean().optional(),
    pastDays: z.int().default(8),
    unanswered: z.array(marketSchema.extend({ closesAt: z.int() })),
  })
  .transform(
    ({ hasOmens, pastDays, unanswered, ...world }): Checkpoint => ({
      ...world,
      version: 2,
      genesis: hasOmens ? FIRST_MORNING - pastDays * DAY - HOUR : FIRST_MORNING,
      unanswered: unanswered.map(({ closesAt, ...it }) => ({
        ...it,
        answerAt: closesAt,
        timeout: DAY,
      })),
    }),
  );

const recentSchema = z.array(z.object({ raw: hex, blockNumber: z.int(), blockHash: hex }));

/** The whole world at one block. */
export type Checkpoint = z.infer<typeof checkpointSchema>;

/** The signed transactions mined since the checkpoint, one to a block. */
export type Recent = z.infer<typeof recentSchema>;

export type SavedWorld = { checkpoint: Checkpoint; recent: Recent };

/** Gives `undefined` where no world was ever saved. Safe while another process writes. */
export async function readWorld(directory: string): Promise<SavedWorld | undefined> {
  // In this order, a checkpoint written between the two reads holds all that the first one saw.
  const recent = await read(directory, RECENT, recentSchema);
  const checkpoint = await read(directory, CHECKPOINT, checkpointSchema.or(version1Schema));
  if (!checkpoint && recent) throw damagedWorld(directory, `${CHECKPOINT} is missing`);
  if (!checkpoint) return undefined;
  const isNewer = ({ blockNumber }: Recent[number]) => blockNumber > checkpoint.head.number;
  return { checkpoint, recent: recent?.filter(isNewer) ?? [] };
}

export async function writeCheckpoint(directory: string, checkpoint: Checkpoint): Promise<void> {
  await write(join(directory, CHECKPOINT), checkpoint);
  await rm(join(directory, RECENT), { force: true });
}

export function writeRecent(directory: string, recent: Recent): Promise<void> {
  return write(join(directory, RECENT), recent);
}

export function damagedWorld(directory: string, reason: string): TardigradeError {
  return new TardigradeError(
    `The local world in ${directory} cannot be loaded, and was left as it is. Restore ${CHECKPOINT} from a backup, or start anew with another DATA_DIR.`,
    { details: [reason] },
  );
}

async function read<T>(
  directory: string,
  name: string,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  try {
    return schema.parse(JSON.parse(gunzipSync(await readFile(join(directory, name))).toString()));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    const reason = error instanceof z.ZodError ? "unknown format" : describeError(error);
    throw damagedWorld(directory, `${name}: ${reason}`);
  }
}

/** All or nothing, a power cut included. Gzip's checksum shows any later damage. */
async function write(path: string, value: unknown): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.tmp`, gzipSync(JSON.stringify(value), { level: 1 }), { flush: true });
  await rename(`${path}.tmp`, path);
  // The rename lasts only once its folder is flushed, which Windows has no way to do.
  if (process.platform === "win32") return;
  const folder = await open(dirname(path));
  await folder.sync().finally(() => folder.close());
}
