import type { Context } from "../context.js";
import { RefusalError, UsageError } from "../errors.js";
import { createQueue } from "../utils/queue.js";

/** For each Function: its keys and values together, as JSON. */
const QUOTA_BYTES = 64 * 1024;

export type StateEntries = [key: string, value: unknown][];

/** Where one Function's state lies. */
type StateStorage = {
  read(): Promise<StateEntries | undefined>;
  write(entries: StateEntries): Promise<unknown>;
};

/** So that no other change comes between the read and the write of one. */
const inTurn = createQueue();

/** With no `storage`, it lasts as long as one task runs. */
export function createState(
  scrub: (text: string) => string,
  { read, write }: StateStorage = storeInMemory(),
): Context["state"] {
  return {
    get: async <value>(key: string) => new Map(await read()).get(scrub(`${key}`)) as value,
    async set(name, value) {
      const key = scrub(`${name}`);
      const added: StateEntries = value === undefined ? [] : [[key, toStorable(value, scrub)]];
      await inTurn(async () => {
        const others = (await read())?.filter(([other]) => other !== key) ?? [];
        await write(withinQuota([...others, ...added]));
      });
    },
  };
}

function storeInMemory(): StateStorage {
  let kept: StateEntries = [];
  return { read: async () => structuredClone(kept), write: async (entries) => (kept = entries) };
}

/** A copy without secrets. What would not come back as it went in is refused. */
function toStorable(value: unknown, scrub: (text: string) => string, depth = 0): unknown {
  if (typeof value === "string") return scrub(value);
  if (value === null || Number.isFinite(value) || ["boolean", "bigint"].includes(typeof value))
    return value;
  if (depth > 64) throw new UsageError("State cannot hold a value that is circular, or so deep.");
  const copy = (item: unknown) => toStorable(item, scrub, depth + 1);
  if (Array.isArray(value)) return Array.from(value, copy);
  const isPlain = value && [Object.prototype, null].includes(Object.getPrototypeOf(value));
  // The store writes a bigint as an object with this key.
  if (!isPlain || Object.hasOwn(value, "$bigint")) {
    throw new UsageError(
      "State holds JSON values and bigints. Turn a Date, a Map or the like into one of those first.",
    );
  }
  const fields = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(fields.map(([key, item]) => [scrub(key), copy(item)]));
}

function withinQuota(entries: StateEntries): StateEntries {
  const json = JSON.stringify(entries, (_, it) => (typeof it === "bigint" ? `${it}` : it));
  const bytes = Buffer.byteLength(json);
  if (bytes <= QUOTA_BYTES) return entries;
  throw new RefusalError(
    `This Function's state would take ${bytes} bytes, and its quota is ${QUOTA_BYTES}. Nothing was changed. Keep less, or set an old key to undefined.`,
  );
}
