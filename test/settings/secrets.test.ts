import { expect, test } from "vitest";
import { parseSettings } from "../../src/settings/load.js";
import { createScrubber } from "../../src/settings/scrub.js";
import { SETTING_ROWS } from "../../src/settings/table.js";
import { splitLogin } from "../../src/utils/http.js";

const KEY = "ab12".repeat(16);
const scrub = createScrubber(
  parseSettings({
    PRIVATE_KEY: KEY,
    OPENAI_API_KEY: "sk-a+b/c(d)e",
    RPC_URL: "http://127.0.0.1:1/v2/pathMarker1,http://me:p%40ssMarker@127.0.0.1:2/?key=abc",
    SUBGRAPH_URL: "http://127.0.0.1:3/api/subgraphs?auth=query%2FMarker",
    DATABASE_URL: "postgres://agent:pw@127.0.0.1/tardigrade",
  }),
);

test.each([
  KEY,
  `0x${KEY.toUpperCase()}`,
  "sk-a+b/c(d)e",
  encodeURIComponent("sk-a+b/c(d)e"),
  "pathMarker1",
  "p@ssMarker",
  "p%40ssMarker",
  Buffer.from("me:p@ssMarker").toString("base64").replace(/=+$/, ""),
  "query/Marker",
  "key=abc",
  "agent:pw",
])("hides %s", (secret) => {
  expect(scrub(`(${secret}) and ${secret}`)).toBe("([secret]) and [secret]");
});

test("hides a password with a stray percent sign, also as the header that carries it", () => {
  const RPC_URL = "http://me:100%^Marker@127.0.0.1:1";
  const header = splitLogin(RPC_URL).headers.authorization;
  const scrubbed = createScrubber(parseSettings({ RPC_URL }))(`100%^Marker in ${header}`);
  expect(scrubbed).toMatch(/^\[secret\] in Basic \[secret\]=*$/);
});

test("every URL setting is a secret, since any may hold a login", () => {
  const urls = SETTING_ROWS.filter(([name]) => name.endsWith("_URL"));
  expect(urls.length).toBeGreaterThan(5);
  expect(urls.filter(([, { secret }]) => !secret)).toEqual([]);
});

test("keeps the host, hashes and plain words", () => {
  expect(scrub("http://127.0.0.1:1/v2/pathMarker1")).toBe("http://127.0.0.1:1/v2/[secret]");
  const text = `The tardigrade agent asked me of subgraphs, abc and 0x${"cd34".repeat(16)}.`;
  expect(scrub(text)).toBe(text);
});

test("takes a short key for a placeholder", () => {
  expect(createScrubber(parseSettings({ OPENAI_API_KEY: "none" }))("none left")).toBe("none left");
});
