import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { DamagedStoreError } from "../../src/errors.js";
import { getActiveAlerts, raiseAlert } from "../../src/store/alerts.js";
import { findDamage } from "../../src/store/backup.js";
import { defineState } from "../../src/store/state.js";
import { openStore } from "../../src/store/store.js";
import { packagePath } from "../../src/utils/paths.js";
import { createFixture } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { createTempFolder } from "../support/cli.js";
import { FRIEND } from "../wallet/fixture.js";

const chain = useChain();

async function open(location = ":memory:") {
  const store = await openStore({ location, name: "default", network: "gnosis", address: FRIEND });
  onTestFinished(() => store.close());
  return store;
}

test.for<[string, (bytes: Buffer) => Buffer]>([
  ["truncated to zero", (bytes) => bytes.subarray(0, 0)],
  ["truncated to half", (bytes) => bytes.subarray(0, bytes.length / 2)],
  ["short of its last bytes", (bytes) => bytes.subarray(0, -1000)],
  ["overwritten with noise", (bytes) => randomBytes(bytes.length)],
])("a store that is %s is refused and kept", async ([, damage]) => {
  const fixture = await createFixture(chain, {
    env: { ALLOWED_RECIPIENTS: FRIEND, MAX_DAILY_XDAI: "1" },
  });
  const agent = await fixture.open();
  expect((await agent.call(`SendXDAI("${FRIEND}", 1)`)).ok).toBe(true);
  await agent.close();

  // A copy, because the driver holds a closed file open until its statements are collected.
  const DATA_DIR = createTempFolder();
  const path = join(DATA_DIR, "tardigrade.db");
  const damaged = damage(readFileSync(agent.identity.store));
  writeFileSync(path, damaged);
  for (let restarts = 0; restarts < 2; restarts++)
    await expect(fixture.open({ env: { DATA_DIR } })).rejects.toThrow(DamagedStoreError);
  expect(readFileSync(path).equals(damaged)).toBe(true);
});

test("a log without its file is not taken for a new store", async () => {
  const path = join(createTempFolder(), "tardigrade.db");
  writeFileSync(`${path}-wal`, "pages");
  await expect(open(path)).rejects.toThrow(DamagedStoreError);
});

test("a store from a later version is refused", async () => {
  const path = join(createTempFolder(), "tardigrade.db");
  await sql`update format set version = 999`.execute((await open(path)).db);
  await expect(open(path)).rejects.toThrow("Upgrade Tardigrade");
});

test("SQLite is past the releases that could lose a commit to another's checkpoint", async () => {
  const query = sql<{ version: string }>`select sqlite_version() as version`;
  const [row] = (await query.execute((await open()).db)).rows;
  expect(row?.version.localeCompare("3.51.3", "en", { numeric: true })).toBeGreaterThanOrEqual(0);
});

/** As `backup` writes it, with no log. */
function unpackReleased(name = "tardigrade.db") {
  return gunzipSync(readFileSync(packagePath("test/fixtures/format-2", `${name}.gz`)));
}

async function openReleased(location: string) {
  const store = await openStore({ location, name: "default", network: "gnosis" });
  onTestFinished(() => store.close());
  return store;
}

test("the log that a killed 0.2.0 left beside its store is read", async () => {
  const path = join(createTempFolder(), "tardigrade.db");
  // These two bytes say that the file keeps a log.
  writeFileSync(path, unpackReleased().fill(2, 18, 20));
  writeFileSync(`${path}-wal`, unpackReleased("killed.db-wal"));
  const store = await openReleased(path);
  expect(await defineState("onlyInTheLog").get(store)).toBe(true);
  expect(await findDamage(store.db)).toBeUndefined();
});

test("a reader holds up no writer, even in a backup that was put back by hand", async () => {
  const path = join(createTempFolder(), "tardigrade.db");
  writeFileSync(path, unpackReleased());
  const [reader, writer] = [await openReleased(path), await openReleased(path)];
  const mark = defineState<number>("mark");
  await reader.db.transaction().execute(async (db) => {
    await mark.get({ ...reader, db });
    await mark.set(writer, 1);
    expect(await mark.get({ ...reader, db })).toBeUndefined();
  });
  expect(await mark.get(reader)).toBe(1);
});

test("a text is not cut at a NUL, whichever table it goes to", async () => {
  const store = await open();
  await raiseAlert(store, { key: "a", text: "before\0after" });
  expect(await getActiveAlerts(store)).toEqual([{ key: "a", text: "before\uFFFDafter" }]);
});
