import { sql } from "kysely";
import type { Step } from "../engine/events.js";
import { listStakedPositions } from "../ledger/positions.js";
import { VECTOR } from "../store/fullText.js";
import { isPostgres } from "../store/location.js";
import type { Tables } from "../store/schema.js";
import { type Store, selectRows } from "../store/store.js";
import { showXdai } from "../utils/amounts.js";

export type MemoryKey = Omit<Memory, "text">;
type Memory = Omit<Tables["memories"], "agent">;

/** Calls that only echo what is kept elsewhere, or whose results go stale. */
const ECHOES =
  /^(Recall|LearnAbout\w+|(Read|Write|AppendTo)File|Stop|CurrentDateAndTime|Get(MyCurrentSystemPrompt|Balance|Markets|LiquidPositions|ResolvedBetsWithOutcomes|TrackRecord|Forecasts|ResolvedMarkets|MyForecastNotes))$/;

/** Makes a text findable, in the place of any with the same kind, name and part. */
export async function remember({ db, agent }: Store, memory: Memory): Promise<void> {
  const { at, text } = memory;
  await db
    .insertInto("memories")
    .values({ agent, ...memory })
    .onConflict((it) => it.columns(["agent", "kind", "name", "part"]).doUpdateSet({ at, text }))
    .execute();
}

/** Without a name, forgets all of that kind. */
export async function forget(
  { db, agent }: Store,
  { kind, name }: Pick<Memory, "kind"> & { name?: string },
): Promise<void> {
  const query = db.deleteFrom("memories").where("agent", "=", agent).where("kind", "=", kind);
  await (name === undefined ? query : query.where("name", "=", name)).execute();
}

/** What is worth recalling of a step, which may be nothing. */
export function describeStep({ function: name, args, text, failure, output }: Step): string {
  if (failure === "invalid" || ECHOES.test(name)) return text ?? "";
  // Not as JSON, whose `\n` would run into the next word.
  const values = Object.values(args ?? {}).map((it) =>
    typeof it === "string" ? it : JSON.stringify(it),
  );
  return [text, `${name}(${values.join(", ")}): ${output}`].filter(Boolean).join("\n");
}

/** Catches up with the positions that have changed since the latest that is remembered. */
export async function rememberBets(store: Store): Promise<void> {
  await store.transaction(async (store) => {
    const latest = await selectRows(store, "memories")
      .select("at")
      .where("kind", "=", "bet")
      .orderBy("at", "desc")
      .limit(1)
      .executeTakeFirst();
    const bets = await listStakedPositions(store, { since: (latest?.at ?? 0) / 1000 });
    for (const bet of bets.reverse()) {
      const sides = Object.entries({ Yes: bet.yesStaked, No: bet.noStaked })
        .filter(([, staked]) => staked !== "0")
        .map(([side, staked]) => `${showXdai(BigInt(staked))} xDAI on ${side}`);
      const text = `Bet ${sides.join(" and ")}, ${describeResult(bet)}: ${bet.title}`;
      const at = bet.changedAt * 1000;
      await remember(store, { kind: "bet", name: bet.handle, part: 0, at, text });
    }
  });
}

function describeResult(
  bet: Pick<Tables["positions"], "open" | "result" | "returned" | "yesStaked" | "noStaked">,
): string {
  if (bet.open) return "still open";
  const returned = BigInt(bet.returned);
  const result = returned > BigInt(bet.yesStaked) + BigInt(bet.noStaked) ? "won" : "lost";
  return `${bet.result ? `resolved ${bet.result}` : "sold"}, ${result}, got back ${showXdai(returned)}`;
}

export async function readMemory(
  store: Store,
  key: Omit<MemoryKey, "at">,
): Promise<string | undefined> {
  const query = selectRows(store, "memories").where((row) => row.and(key));
  return (await query.select("text").executeTakeFirst())?.text;
}

/** The latest memories that hold all of `words`, in any inflection. No word is read as syntax. */
export async function matchWords(
  { db, agent }: Store,
  { words, limit }: { words: readonly string[]; limit: number },
): Promise<MemoryKey[]> {
  if (isPostgres(db)) {
    return db
      .selectFrom("memories")
      .select(["kind", "name", "part", "at"])
      .where("agent", "=", agent)
      .where(sql<boolean>`${VECTOR} @@ plainto_tsquery('english', ${words.join(" ")})`)
      .orderBy("at", "desc")
      .orderBy("part", "desc")
      .limit(limit)
      .execute();
  }
  const query = words.map((word) => `"${word.replaceAll('"', '""')}"`).join(" ");
  // A cross join keeps this order of tables, so that the search ends at the limit.
  const { rows } = await sql<MemoryKey>`
    select m.kind, m.name, m.part, m.at from memory_index
    cross join memory_keys k on k.id = memory_index.rowid
    cross join memories m on (m.agent, m.kind, m.name, m.part) = (k.owner, k.kind, k.name, k.part)
    where memory_index match ${query} and k.owner = ${agent}
    order by memory_index.rowid desc limit ${limit}`.execute(db);
  return rows;
}
