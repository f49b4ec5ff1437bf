import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

// A live wallet leaves a record in the user's home, which tests must not touch.
const home = mkdtempSync(join(tmpdir(), "tardigrade-home-"));
process.env.HOME = home;
afterAll(() => rmSync(home, { recursive: true, force: true }));
