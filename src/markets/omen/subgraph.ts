import { type Address, getAddress } from "viem";
import { z } from "zod";
import { TransientError } from "../../errors.js";
import { fetchText } from "../../utils/http.js";
import { HOUR } from "../../utils/time.js";
import type { MarketClient } from "../client.js";

const REQUEST = { seconds: 15, maxBytes: 2 * 1024 * 1024, followsRedirects: true };
const PAGE = 1_000;
const MAX_PAGES = 5;

const QUERY = `query ($creators: [Bytes!]!, $now: BigInt!, $after: ID!) {
  fixedProductMarketMakers(first: ${PAGE}, orderBy: id, where: {
    creator_in: $creators, outcomeSlotCount: 2, openingTimestamp_gt: $now, liquidityParameter_gt: 0, id_gt: $after
  }) { id creationTimestamp }
  _meta { block { number timestamp } hasIndexingErrors }
}`;

const reply = z.object({
  errors: z.array(z.object({ message: z.string() })).nullish(),
  data: z
    .object({
      fixedProductMarketMakers: z
        .array(
          z.object({
            id: z.string().regex(/^0x[0-9a-f]{40}$/i),
            creationTimestamp: z.coerce.number(),
          }),
        )
        .nullish(),
      _meta: z
        .object({
          block: z.object({ timestamp: z.number().nullish() }),
          hasIndexingErrors: z.boolean().nullish(),
        })
        .nullish(),
    })
    .nullish(),
});

export type Suggestion = { address: Address; createdAt: number };

/** Where the subgraph says that open markets are. Nothing else that it says is believed. */
export async function askSubgraph(
  { rules, signal }: MarketClient,
  { url, now }: { url: string; now: number },
): Promise<Suggestion[]> {
  const creators = rules.MARKET_CREATORS.map((creator) => creator.toLowerCase());
  const suggestions: Suggestion[] = [];
  for (let page = 0; page < MAX_PAGES; page++) {
    const after = suggestions.at(-1)?.address.toLowerCase() ?? "";
    const json = { query: QUERY, variables: { creators, now: `${now}`, after } };
    const { response, text } = await fetchText(url, { json, signal, ...REQUEST });
    if (!response.ok) throw new TransientError(`HTTP ${response.status}`);

    // The gateway reports its errors with HTTP 200.
    const { data, errors } = reply.safeParse(JSON.parse(text)).data ?? {};
    if (errors?.[0]) throw new TransientError(errors[0].message.slice(0, 200));
    if (!data?.fixedProductMarketMakers)
      throw new TransientError("its reply has no list of markets");
    if (data._meta?.hasIndexingErrors || (data._meta?.block.timestamp ?? now) < now - HOUR) {
      throw new TransientError("it has fallen behind the chain");
    }
    const found = data.fixedProductMarketMakers;
    suggestions.push(
      ...found.map((it) => ({ address: getAddress(it.id), createdAt: it.creationTimestamp })),
    );
    if (found.length < PAGE) break;
  }
  return suggestions;
}
