import type { Kysely } from "kysely";
import { createTable } from "./table.js";

export async function core(db: Kysely<unknown>): Promise<void> {
  await createTable(db, "agents", {
    columns: { id: "text", name: "text", network: "text", address: "text", createdAt: "bigint" },
    key: ["name", "network"],
    indexes: [["id"]],
  });
  await createTable(db, "leases", {
    columns: {
      wallet: "text",
      token: "text",
      machine: "text",
      pid: "integer",
      started: "text",
      expiresAt: "bigint",
    },
    key: ["wallet"],
  });
  await createTable(db, "state", {
    columns: { agent: "text", key: "text", value: "text" },
    key: ["agent", "key"],
  });
  await createTable(db, "alerts", {
    columns: {
      agent: "text",
      id: "integer",
      key: "text",
      text: "text",
      raisedAt: "bigint",
      active: "integer",
      delivered: "integer",
    },
    key: ["agent", "id"],
    indexes: [
      ["agent", "active"],
      ["agent", "delivered"],
    ],
  });
  await createTable(db, "prompts", {
    columns: {
      agent: "text",
      version: "integer",
      text: "text",
      author: "text",
      waking: "integer?",
      note: "text?",
      createdAt: "bigint",
    },
    key: ["agent", "version"],
  });
  await createTable(db, "wakings", {
    columns: {
      agent: "text",
      id: "integer",
      startedAt: "bigint",
      endedAt: "bigint?",
      brain: "text",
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
    },
    key: ["agent", "waking", "number"],
  });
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
