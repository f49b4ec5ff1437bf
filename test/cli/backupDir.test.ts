import { existsSync, mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createFixture } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { createTempFolder } from "../support/cli.js";
import { createDatabase } from "../support/postgres.js";
import { createShell } from "./shell.js";

const chain = useChain();

test("backups go to BACKUP_DIR, beside the user's own files, and a failure is an alert", async () => {
  const folder = join(createTempFolder(), "elsewhere");
  writeFileSync(folder, "in the way");
  const { env, open, directory } = await createFixture(chain, { env: { BACKUP_DIR: folder } });
  const agent = await open();
  await agent.pause();
  await agent.wake();
  expect((await agent.status()).alerts).toEqual([expect.stringContaining("BACKUP_DIR")]);

  rmSync(folder);
  mkdirSync(folder);
  writeFileSync(join(folder, "novel.draft"), "Chapter 1");
  utimesSync(join(folder, "novel.draft"), 0, 0);
  await agent.wake();
  expect((await agent.status()).alerts).toEqual([]);
  expect(readdirSync(folder).sort()).toEqual([expect.stringMatching(/^daily-/), "novel.draft"]);
  expect(dirname((await createShell(env).run("backup", "--json")).json.file)).toBe(folder);
  expect(existsSync(join(directory, "backups"))).toBe(false);
});

test("a BACKUP_DIR that is not there is not made, since its disk may not be mounted", async () => {
  const disk = join(createTempFolder(), "disk");
  const BACKUP_DIR = join(disk, "backups");
  const { env, open } = await createFixture(chain, { env: { BACKUP_DIR } });
  const agent = await open();
  await agent.pause();
  await agent.wake();
  expect((await agent.status()).alerts).toEqual([expect.stringMatching(/BACKUP_DIR.*Mount/)]);
  expect((await createShell(env).run("backup")).stderr).toMatch(/BACKUP_DIR.*Mount/);
  expect(existsSync(disk)).toBe(false);
});

test.runIf(process.env.TEST_DATABASE_URL)(
  "on Postgres, wakings keep five daily exports in BACKUP_DIR, which can be restored",
  async () => {
    const BACKUP_DIR = createTempFolder();
    const DATABASE_URL = await createDatabase();
    const { env, open } = await createFixture(chain, { env: { BACKUP_DIR, DATABASE_URL } });
    const agent = await open();
    await agent.prompt.set("Herons wade.");
    await agent.pause();
    await agent.wake();
    const [today] = readdirSync(BACKUP_DIR);
    expect(today).toMatch(/^daily-.*\.jsonl$/);

    const earlier = [1, 2, 3, 4, 5].map((day) => today.replace(/[\d-]{11}/, `-2001-01-0${day}`));
    const strangers = "daily-2000-01-01.0123456789ab.jsonl";
    for (const name of [strangers, ...earlier]) writeFileSync(join(BACKUP_DIR, name), "");
    rmSync(join(BACKUP_DIR, today));
    for (const _ of [1, 2]) await agent.wake();
    expect(readdirSync(BACKUP_DIR).sort()).toEqual([strangers, ...earlier.slice(1), today]);
    expect((await agent.status()).alerts).toEqual([]);

    const shell = createShell({ ...env, DATABASE_URL: await createDatabase() });
    expect((await shell.run("restore", join(BACKUP_DIR, today))).code).toBe(0);
    expect((await shell.run("prompt", "show")).stdout).toContain("Herons wade.");
  },
);
