import { describeError, TransientError } from "../errors.js";
import { defineState } from "../store/state.js";
import { DAY } from "../time.js";
import type { Head } from "../wallet/rpc.js";
import { admitMarkets } from "./admit.js";
import { findUnknown } from "./catalogue.js";
import { findBlockBefore, MAX_SPAN, scanCreations } from "./logs.js";
import type { Omen } from "./omen.js";
import { askSubgraph, type Suggestion } from "./subgraph.js";

/** Blocks this new are read again, in case they are reorganised or an RPC was slow to index them. */
const OVERLAP = 64;
/** Bounds the work that a subgraph can cause by suggesting what does not exist. */
const MAX_SEARCHES = 30;

/**
 * How far the logs have been read (`block`), how far they have been read twice (`checked`), and for
 * which settings. Logs that an RPC left out look like none at all, so one reading is not enough.
 */
const cursor = defineState<{ block: number; checked: number; time: number; scope: string }>(
  "discovery",
);

/** Brings the catalogue up to `head`: by the subgraph if the chain bears it out, else from logs. */
export async function discoverMarkets(omen: Omen, head: Head): Promise<void> {
  const url = omen.rules.SUBGRAPH_URL;
  try {
    const suggestions = url ? await askSubgraph(omen, { url, now: head.time }) : [];
    if (suggestions.length > 0) return await followSuggestions(omen, { suggestions, head });
  } catch (error) {
    omen.notice(`The subgraph failed (${describeError(error)}), so markets are found from logs.`);
  }
  await followLogs(omen, head);
}

export async function followLogs(omen: Omen, head: Head): Promise<void> {
  const { rpc, store, rules } = omen;
  const scope = `${rules.LOOKBACK_DAYS} ${rules.MARKET_CREATORS.join()}`;
  const horizon = head.time - rules.LOOKBACK_DAYS * DAY;
  const last = await cursor.get(store);
  const isResumable = last?.scope === scope && last.time >= horizon;
  if (isResumable && last.block === head.number && last.time === head.time) return;

  const start = isResumable
    ? Math.min(last.checked, head.number) - OVERLAP
    : await findBlockBefore(rpc, { time: horizon, head });
  const read = isResumable ? Math.min(last.block, head.number) : start;
  for (let from = Math.max(0, start); from <= head.number; from += MAX_SPAN) {
    const to = Math.min(from + MAX_SPAN - 1, head.number);
    const creations = await scanCreations(omen, { from, to, creators: rules.MARKET_CREATORS });
    await admitMarkets(omen, { creations, now: head.time });
    await cursor.set(store, {
      block: Math.max(read, to),
      checked: Math.min(read, to),
      time: head.time,
      scope,
    });
  }
}

/** Looks for each suggested market's creation in the factory's logs, around the time it is given. */
async function followSuggestions(
  omen: Omen,
  { suggestions, head }: { suggestions: Suggestion[]; head: Head },
): Promise<void> {
  const unknown = await findUnknown(
    omen.store,
    suggestions.map(({ address }) => address),
  );
  const newestFirst = suggestions.sort((a, b) => b.createdAt - a.createdAt);
  let searches = 0;
  for (const { address, createdAt } of newestFirst) {
    if (!unknown.has(address) || searches++ >= MAX_SEARCHES) continue;
    const to = Math.min(
      head.number,
      (await findBlockBefore(omen.rpc, { time: createdAt, head })) + 1_000,
    );
    const creations = await scanCreations(omen, {
      from: to - MAX_SPAN + 1,
      to,
      creators: omen.rules.MARKET_CREATORS,
    });
    await admitMarkets(omen, { creations, now: head.time });
    for (const creation of creations) unknown.delete(creation.address);
  }
  if (unknown.size > 0)
    throw new TransientError(`the chain does not bear out ${unknown.size} of its markets`);
}
