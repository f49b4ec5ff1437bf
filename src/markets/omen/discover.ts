import type { Head, Rpc } from "../../chain/rpc.js";
import { describeError, TransientError } from "../../errors.js";
import { findUnknown } from "../../store/catalogue.js";
import { getSpan } from "../../wallet/scanLogs.js";
import type { MarketClient } from "../client.js";
import { admitMarkets } from "./admit.js";
import { discoveryShare, followLogs } from "./followLogs.js";
import { findBlockBefore, scanCreations } from "./logs.js";
import { askSubgraph, type Suggestion } from "./subgraph.js";

/** Bounds the work that a subgraph can cause by suggesting what does not exist. */
const MAX_SEARCHES = 30;

const told = new WeakSet<Rpc>();

/** Brings the catalogue up to `head`: by the subgraph if the chain bears it out, else from logs. */
export async function discoverMarkets(client: MarketClient, head: Head): Promise<void> {
  const url = client.rules.SUBGRAPH_URL;
  try {
    const suggestions = url ? await askSubgraph(client, { url, now: head.time }) : [];
    if (suggestions.length > 0)
      return await discoveryShare.spend(client, {
        work: (endsAt) => followSuggestions(client, { suggestions, head, endsAt }),
      });
  } catch (error) {
    client.notice(`The subgraph failed (${describeError(error)}), so markets are found from logs.`);
  }
  if ((await followLogs(client, head)) || told.has(client.rpc)) return;
  told.add(client.rpc);
  client.notice("The newest markets are known. Older ones are still being looked for.");
}

/** Looks for each suggested market's creation in the factory's logs, around the time it is given. */
async function followSuggestions(
  client: MarketClient,
  { suggestions, head, endsAt }: { suggestions: Suggestion[]; head: Head; endsAt: number },
): Promise<void> {
  const unknown = new Set((await findUnknown(client.store, suggestions)).map((it) => it.address));
  const newestFirst = suggestions.sort((a, b) => b.createdAt - a.createdAt);
  const creators = client.rules.MARKET_CREATORS;
  let searches = 0;
  for (const { address, createdAt } of newestFirst) {
    if (!unknown.has(address) || searches >= MAX_SEARCHES) continue;
    if (searches++ > 0 && performance.now() >= endsAt)
      throw new TransientError(`there was no time to look for ${unknown.size} of its markets`);
    const before = await findBlockBefore(client.rpc, { time: createdAt, head });
    const to = Math.min(head.number, before + 1_000);
    const from = to - Math.max(1_000, (await getSpan(client)) - 1);
    const creations = await scanCreations(client, { from, to, creators });
    await admitMarkets(client, { creations, now: head.time });
    for (const creation of creations) unknown.delete(creation.address);
  }
  if (unknown.size > 0)
    throw new TransientError(`the chain does not bear out ${unknown.size} of its markets`);
}
