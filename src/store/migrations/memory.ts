import type { Kysely } from "kysely";
import { createTextIndex } from "../fullText.js";
import { createTable } from "./table.js";

/** What an agent keeps between wakings. */
export async function createMemory(db: Kysely<unknown>): Promise<void> {
  await createTable(db, "prompts", {
    columns: {
      agent: "text",
      version: "integer",
      text: "text",
      author: "text",
      waking: "integer?",
      note: "text?",
      standing: "text",
      createdAt: "bigint",
    },
    key: ["agent", "version"],
    indexes: [
      ["agent", "standing", "version"],
      ["agent", "author", "version"],
    ],
  });
  await createTable(db, "files", {
    columns: { agent: "text", name: "text", content: "text", size: "integer", changedAt: "bigint" },
    key: ["agent", "name"],
  });
  await createTable(db, "goals", {
    columns: {
      agent: "text",
      id: "integer",
      goal: "text",
      test: "text",
      setAt: "bigint",
      dueAt: "bigint",
      status: "text",
      verdict: "text?",
    },
    key: ["agent", "id"],
  });
  await createTable(db, "memories", {
    columns: {
      agent: "text",
      kind: "text",
      name: "text",
      part: "integer",
      at: "bigint",
      text: "text",
    },
    key: ["agent", "kind", "name", "part"],
    indexes: [["agent", "kind", "at"]],
  });
  await createTextIndex(db);
}
