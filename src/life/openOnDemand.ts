import type { Omen } from "../markets/omen.js";
import type { Access } from "./createContext.js";
import type { Life } from "./life.js";
import type { Thinker } from "./meter.js";
import { openReading, openSession, type Reading, type Session } from "./session.js";
import { takeStock } from "./takeStock.js";
import { catchUp } from "./upkeep.js";

export type OnDemand = Pick<Access, "getOmen" | "getSession"> & {
  /** Gives back whatever was opened, and throws what kept it from opening. */
  close(): Promise<void>;
};

type Options = {
  thinker: Thinker;
  signal: AbortSignal | undefined;
  /** Runs each time the chain is opened, before the Function sees it. */
  prepare?(omen: Omen): Promise<void>;
};

/** The chain for one call. It is opened only if asked for, and the lease is taken only to spend. */
export function openOnDemand(life: Life, { thinker, signal, prepare }: Options): OnDemand {
  let reading: Promise<Reading> | undefined;
  let session: Promise<Session> | undefined;
  let readable: Promise<unknown> | undefined;
  let spendable: Promise<unknown> | undefined;

  async function getSession(): Promise<Session> {
    session ??= openSession(life, { purpose: "spend", signal, thinker });
    spendable ??= session.then(async (held) => {
      await catchUp(held);
      await prepare?.(held.omen);
    });
    await spendable;
    return session;
  }
  return {
    getSession,
    async getOmen(effect) {
      if (effect === "spend") return (await getSession()).omen;
      reading ??= openReading(life, { signal });
      readable ??= reading.then(({ omen }) => prepare?.(omen));
      await readable;
      return (await reading).omen;
    },
    async close() {
      // Alerts are looked for again at every waking, so a look that fails here loses nothing.
      await session?.then((held) => takeStock(life, held)).catch(() => {});
      await Promise.all([session, reading].map(async (opening) => (await opening)?.close()));
    },
  };
}
