import type { Kysely } from "kysely";
import { createTable } from "./table.js";

/** The journal and the books. */
export async function createMoney(db: Kysely<unknown>): Promise<void> {
  await createTable(db, "costs", {
    columns: {
      agent: "text",
      id: "integer",
      at: "bigint",
      waking: "integer?",
      source: "text",
      inputTokens: "integer",
      cachedTokens: "integer",
      outputTokens: "integer",
      cost: "text",
      total: "text",
    },
    key: ["agent", "id"],
    indexes: [["agent", "at", "id"]],
  });
  await createTable(db, "transactions", {
    columns: {
      agent: "text",
      id: "integer",
      nonce: "integer",
      hash: "text",
      raw: "text",
      step: "text",
      purpose: "text",
      payer: "text",
      waking: "integer?",
      market: "text?",
      stake: "text",
      earned: "text",
      sdaiRate: "text",
      fingerprint: "text?",
      eventAddress: "text?",
      eventTopic: "text?",
      signedAt: "bigint",
      signedBlock: "bigint",
      expiresAt: "bigint?",
      status: "text",
      minedAt: "bigint?",
      gas: "text",
    },
    key: ["agent", "id"],
    indexes: [
      ["agent", "status", "nonce"],
      ["agent", "nonce"],
      ["agent", "minedAt"],
      ["agent", "market"],
    ],
  });
  await createTable(db, "ledger", {
    columns: {
      agent: "text",
      id: "integer",
      at: "bigint",
      block: "bigint",
      blockHash: "text",
      nonce: "integer",
      account: "text",
      hash: "text?",
      market: "text?",
      xdai: "text",
      wxdai: "text",
      sdai: "text",
      sdaiValue: "text",
      gas: "text",
      yes: "text",
      no: "text",
      yesCost: "text",
      noCost: "text",
      inKind: "text",
    },
    key: ["agent", "id"],
  });
  await createTable(db, "worth", {
    columns: {
      agent: "text",
      id: "integer",
      at: "bigint",
      waking: "integer?",
      netWorth: "text",
      profit: "text",
    },
    key: ["agent", "id"],
  });
}
