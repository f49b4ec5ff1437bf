import type { Kysely } from "kysely";
import { createTable } from "./table.js";

/** Markets, and what was forecast and staked in them. */
export async function createMarkets(db: Kysely<unknown>): Promise<void> {
  await createTable(db, "markets", {
    columns: {
      agent: "text",
      address: "text",
      handle: "text",
      block: "bigint",
      creator: "text",
      collateral: "text",
      fee: "text",
      conditionId: "text",
      questionId: "text",
      question: "text",
      title: "text",
      arbitrator: "text",
      timeout: "bigint",
      closesAt: "bigint",
      yesIndex: "integer",
      yesId: "text",
      noId: "text",
      flaw: "text?",
    },
    key: ["agent", "address"],
    indexes: [
      ["agent", "handle"],
      ["agent", "closesAt"],
      ["agent", "yesId"],
    ],
  });
  await createTable(db, "forecasts", {
    columns: {
      agent: "text",
      id: "integer",
      forecaster: "text",
      market: "text",
      probability: "double precision",
      price: "double precision",
      baseRate: "double precision?",
      reasoning: "text?",
      evidence: "text",
      cost: "text",
      waking: "integer?",
      at: "bigint",
      closesAt: "bigint",
      result: "text?",
      scoredAt: "bigint?",
    },
    key: ["agent", "id"],
    indexes: [
      ["agent", "market"],
      ["agent", "result", "closesAt"],
      ["agent", "forecaster", "scoredAt", "id"],
    ],
  });
  await createTable(db, "positions", {
    columns: {
      agent: "text",
      market: "text",
      yes: "text",
      no: "text",
      yesCost: "text",
      noCost: "text",
      yesStaked: "text",
      noStaked: "text",
      returned: "text",
      open: "integer",
      result: "text?",
      openedAt: "bigint",
      changedAt: "bigint",
    },
    key: ["agent", "market"],
    indexes: [["agent", "open", "changedAt"]],
  });
}
