import { parseCall } from "../engine/parseCall.js";
import type { Result } from "../engine/registry.js";
import { createLifeRegistry } from "./createContext.js";
import type { Life } from "./life.js";
import { createThinker } from "./meter.js";
import { openReading, openSession, type Reading, type Session } from "./session.js";
import { takeStock } from "./takeStock.js";
import { catchUp } from "./upkeep.js";

/**
 * Runs one Function for the operator. The chain is opened only if the Function asks for it, and the
 * lease is taken only if it spends.
 */
export async function callByHand(
  life: Life,
  { text, signal }: { text: string; signal?: AbortSignal | undefined },
): Promise<Result> {
  let reading: Promise<Reading> | undefined;
  let session: Promise<Session> | undefined;
  let caughtUp: Promise<unknown> | undefined;

  async function getSession(): Promise<Session> {
    session ??= openSession(life, { purpose: "spend", signal });
    caughtUp ??= session.then(catchUp);
    await caughtUp;
    return session;
  }
  const registry = createLifeRegistry(life, {
    payer: "operator",
    thinker: createThinker("operator"),
    getSession,
    async getOmen(effect) {
      if (effect === "spend") return (await getSession()).omen;
      reading ??= openReading(life, { signal });
      return (await reading).omen;
    },
  });

  const result = await registry.call(parseCall(text), { signal });
  if (session) {
    // Alerts are looked for again at every waking, so a look that fails here loses nothing.
    await session.then((held) => takeStock(life, held)).catch(() => {});
  }
  // A wallet that is busy or wrongly set up is the command's failure, not the Function's: this throws it.
  await (await (session ?? reading))?.close();
  return result;
}
