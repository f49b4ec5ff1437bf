import type { Kysely } from "kysely";
import { createTable } from "./table.js";

/** Who lives here, and who may sign. */
export async function createCore(db: Kysely<unknown>): Promise<void> {
  await createTable(db, "agents", {
    columns: { id: "text", name: "text", network: "text", address: "text", createdAt: "bigint" },
    key: ["name", "network"],
    indexes: [["id"]],
  });
  await createTable(db, "wallets", {
    columns: { address: "text", owner: "text" },
    key: ["address"],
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
      ["agent", "active", "id"],
      ["agent", "delivered", "id"],
    ],
  });
}
