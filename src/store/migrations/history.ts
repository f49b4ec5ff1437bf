import type { Kysely } from "kysely";
import { createTable } from "./table.js";

/** What happened in each waking. */
export async function createHistory(db: Kysely<unknown>): Promise<void> {
  await createTable(db, "wakings", {
    columns: {
      agent: "text",
      id: "integer",
      startedAt: "bigint",
      endedAt: "bigint?",
      brain: "text",
      model: "text?",
      task: "text?",
      briefing: "text?",
      promptVersion: "integer",
      outcome: "text?",
      answer: "text?",
      reason: "text?",
      steps: "integer",
      llmCalls: "integer",
      inputTokens: "bigint",
      cachedTokens: "bigint",
      outputTokens: "bigint",
      cost: "text",
    },
    key: ["agent", "id"],
  });
  await createTable(db, "steps", {
    columns: {
      agent: "text",
      waking: "integer",
      number: "integer",
      function: "text",
      args: "text",
      text: "text?",
      ok: "integer",
      failure: "text?",
      output: "text",
      ms: "double precision",
      error: "double precision",
      precision: "double precision",
    },
    key: ["agent", "waking", "number"],
  });
  await createTable(db, "events", {
    columns: {
      agent: "text",
      waking: "integer",
      number: "integer",
      step: "integer",
      event: "text",
    },
    key: ["agent", "waking", "number"],
  });
  await createTable(db, "records", {
    columns: {
      agent: "text",
      name: "text",
      calls: "integer",
      successes: "integer",
      ms: "double precision",
      precision: "double precision",
    },
    key: ["agent", "name"],
  });
  await createTable(db, "stints", {
    columns: {
      agent: "text",
      waking: "integer",
      version: "integer",
      thinker: "text?",
      steps: "integer",
      errors: "integer",
      refusals: "integer",
      stuck: "integer",
      cost: "text",
      firstForecast: "integer",
      firstTransaction: "integer",
    },
    key: ["agent", "waking", "version"],
    indexes: [["agent", "thinker", "version", "waking"]],
  });
}
