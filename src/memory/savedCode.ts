import { RefusalError } from "../errors.js";
import type { Tables } from "../store/schema.js";
import { type Store, selectRows } from "../store/store.js";
import { toColumnValue } from "../store/text.js";
import { leaveNews } from "./news.js";
import { type Authorship, assertNotFrozen } from "./texts.js";

/** What every version of a rule or a saved Function has. */
type CodeVersion = Tables["rules"];

/** Who saves or retires, and at what chain time. */
export type CodeOrigin = { by: Authorship["author"]; waking?: number | undefined; now: number };

type CodeKind<row> = {
  table: "rules" | "functions";
  /** As in "The rule was retired". */
  noun: string;
  maxActive: number;
  /** The columns of its own that a new version starts with. */
  fresh?: Partial<row>;
};

type SavedCode<row> = {
  /** Every version, oldest first. */
  list(store: Store): Promise<row[]>;
  listActive(store: Store): Promise<row[]>;
  /** Those that are active, or were after that chain time. */
  listActiveSince(store: Store, since: number): Promise<row[]>;
  /** Stores a new version in the place of the active one, unless that has the same `texts`. */
  save(
    store: Store,
    texts: Partial<row> & Pick<CodeVersion, "name" | "code">,
    origin: CodeOrigin,
  ): Promise<{ saved: row; isNew: boolean }>;
  retireByName(store: Store, options: CodeOrigin & { name: string }): Promise<row>;
  /** The agent is told, unless it was its own doing. `reason` completes "It was retired, because …". */
  retire(
    store: Store,
    saved: row,
    options: { by: CodeOrigin["by"] | "record"; reason: string; now: number },
  ): Promise<string>;
  /** A retired version never changes again. */
  update(store: Store, saved: row, change: Partial<row> | Partial<CodeVersion>): Promise<void>;
};

/** The versions of one kind of code that the agent writes. They are frozen with its prompt. */
export function defineSavedCode<row extends CodeVersion>(kind: CodeKind<row>): SavedCode<row> {
  const { noun, maxActive, fresh } = kind;
  // Queries name only the columns that both tables have.
  const table = kind.table as "rules";
  const select = (store: Store) =>
    selectRows(store, table).selectAll().orderBy("savedAt").orderBy("name").orderBy("version");
  const namesOf = (rows: row[]) => rows.map(({ name }) => name).join(", ") || "none";

  const code: SavedCode<row> = {
    list: (store) => select(store).execute() as Promise<row[]>,
    listActive: (store) => select(store).where("retiredAt", "is", null).execute() as Promise<row[]>,
    listActiveSince: (store, since) =>
      select(store)
        .where((it) => it.or([it("retiredAt", "is", null), it("retiredAt", ">", since)]))
        .execute() as Promise<row[]>,

    save: (store, given, { by, waking = null, now }) =>
      store.transaction(async (store) => {
        if (by === "agent") await assertNotFrozen(store, table);
        // As they would be read back, since they are compared with stored ones.
        const columns = Object.entries(given).map(([key, it]) => [key, toColumnValue(it)] as const);
        const texts = { ...given, ...Object.fromEntries(columns) };
        const all = await code.list(store);
        const active = all.filter(({ retiredAt }) => retiredAt === null);
        const before = active.find((it) => it.name === texts.name);
        if (before && columns.every(([key, it]) => Reflect.get(before, key) === it))
          return { saved: before, isNew: false };
        const twins = all.filter((it) => it !== before && it.code === texts.code);
        const twin = twins.find((it) => active.includes(it));
        if (twin) throw new RefusalError(`The ${noun} ${twin.name} has this code already.`);
        if (by === "agent" && twins.some((it) => it.retiredBy === "operator"))
          throw new RefusalError(
            `Your operator retired this very ${noun}, so you cannot save it again.`,
          );
        if (!before && active.length >= maxActive)
          throw new RefusalError(
            `Only ${maxActive} ${noun}s can be active. Retire one first: ${namesOf(active)}.`,
          );

        const version = all.filter((it) => it.name === texts.name).length + 1;
        const reason = `version ${version} replaced it`;
        if (before)
          await code.update(store, before, { retiredAt: now, retiredBy: "version", reason });
        const unretired = { faults: 0, retiredAt: null, retiredBy: null, reason: null };
        const origin = { agent: store.agent, version, waking, savedAt: now };
        const saved = { ...fresh, ...texts, ...origin, ...unretired };
        await store.db.insertInto(table).values(saved).execute();
        return { saved: saved as row, isNew: true };
      }),

    retireByName: (store, { name, by, now }) =>
      store.transaction(async (store) => {
        if (by === "agent") await assertNotFrozen(store, table);
        const active = await code.listActive(store);
        const saved = active.find((it) => it.name === name);
        if (!saved)
          throw new RefusalError(
            `No active ${noun} is named ${JSON.stringify(name.slice(0, 40))}. Active: ${namesOf(active)}.`,
          );
        await code.retire(store, saved, { by, now, reason: `the ${by} chose to` });
        return saved;
      }),

    async retire(store, saved, { by, reason, now }) {
      const topic = `${noun} ${saved.name}`;
      const text = `The ${topic} was retired, because ${reason}.`;
      await store.transaction(async (store) => {
        await code.update(store, saved, { retiredAt: now, retiredBy: by, reason });
        if (by !== "agent") await leaveNews(store, { topic, text, wakes: true });
      });
      return text;
    },

    async update(store, { name, version }, change) {
      await store.db
        .updateTable(table)
        .set(change as Partial<CodeVersion>)
        .where((it) => it.and({ agent: store.agent, name, version }))
        .where("retiredAt", "is", null)
        .execute();
    },
  };
  return code;
}
