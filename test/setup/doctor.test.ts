import { expect, onTestFinished, test, vi } from "vitest";
import { FAMILIES } from "../../functions/index.js";
import { parseSettings } from "../../src/index.js";
import { startRoughChain } from "../../src/networks/local/roughChain.js";
import { judgeCatchUp } from "../../src/setup/doctor/checkLogs.js";
import { checkAnvil, checkBackups, explainAnvil } from "../../src/setup/doctor/checkMachine.js";
import { checkFallback } from "../../src/setup/doctor/checkRpcs.js";
import { examine } from "../../src/setup/doctor/doctor.js";
import { HOUR } from "../../src/utils/time.js";
import { startSearchServer } from "../research/server.js";
import { createFixture, openMarket } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { createTempFolder } from "../support/cli.js";
import { startRpcProxy, type Tamper } from "../support/rpcProxy.js";

const chain = useChain();

/** Each check as `state: text`, by its name. The wallet may sign nothing on the way. */
async function doctor(
  changes: Record<string, string> = {},
  tamper: Tamper = () => undefined,
  on = chain,
) {
  const proxy = await startRpcProxy(on.url);
  onTestFinished(() => proxy.close());
  proxy.tamper = tamper;
  const { env, directory, address } = await createFixture(on, {
    env: { RPC_URL: proxy.url, ...changes },
  });
  const checks = await examine({
    settings: parseSettings(env),
    functions: FAMILIES,
    envFile: `${directory}/.env`,
    signal: new AbortController().signal,
  });
  expect(await on.client.getTransactionCount({ address, blockTag: "pending" })).toBe(0);
  return Object.fromEntries(checks.map(({ name, state, text }) => [name, `${state}: ${text}`]));
}

test("it counts the markets, searches, and takes a bet as far as its signature", async () => {
  await openMarket(chain);
  await openMarket(chain);
  const { url } = await startSearchServer({ body: { results: [{ url: chain.url, title: "A" }] } });
  expect(await doctor({ SEARXNG_URL: url })).toMatchObject({
    Logs: expect.stringMatching(/^ok.*up to date/),
    Markets: "ok: 2 markets can be traded now.",
    Search: expect.stringMatching(/^ok: searxng gave 1 result/),
    Payment: expect.stringMatching(/^ok.*guard and a simulation \(\w+, approve, buy\)/),
  });
});

test("a dead search service fails it, and so do markets that the settings rule out", async () => {
  await openMarket(chain);
  const { url } = await startSearchServer({ status: 502, body: "" });
  expect(await doctor({ SEARXNG_URL: url, MIN_LIQUIDITY_XDAI: "1000" })).toMatchObject({
    Search: expect.stringMatching(/^failed.*502/),
    Markets: expect.stringMatching(/^failed.*1 open market.*MIN_LIQUIDITY_XDAI/),
  });
});

test("limits under which no bet can be paid fail it", async () => {
  await openMarket(chain);
  const { Payment } = await doctor({ MAX_DAILY_GAS_XDAI: "0.000000001" });
  expect(Payment).toMatch(/^failed.*MAX_DAILY_GAS_XDAI/);
});

test("a bet that would revert fails it, and an RPC that cannot tell is named", async () => {
  await openMarket(chain);
  const withoutApproval: Tamper = ({ method, params }, forward) => {
    if (method !== "eth_simulateV1") return undefined;
    (params[0] as { blockStateCalls: { calls: unknown[] }[] }).blockStateCalls[0]?.calls.splice(
      1,
      1,
    );
    return forward({ params });
  };
  expect((await doctor({}, withoutApproval)).Payment).toMatch(/^failed.*simulation/);
  const error = { code: -32601, message: "Method not found" };
  const { Payment } = await doctor({}, (it) =>
    it.method === "eth_simulateV1" ? { error } : undefined,
  );
  expect(Payment).toMatch(/^ok.*no eth_simulateV1/);
});

test("on a rough chain it measures eth_getLogs, and says how far behind the search is", async () => {
  const options = { pastDays: 14, markets: 1, maxLogBlocks: 100, callsPerSecond: 1e6 };
  const rough = await startRoughChain({ ...options, blockSeconds: 0.2 });
  onTestFinished(rough.stop);
  const { Logs, Markets, Payment } = await doctor({ MAX_SECONDS: "1" }, undefined, rough);
  expect(Logs).toMatch(/eth_getLogs takes 100 blocks.* [\d,]{7} blocks left to read.*catch/);
  expect(Markets).toMatch(/^warning: \d+ markets? can be traded now/);
  expect(Payment).toMatch(/^ok/);
});

test("a fallback that shares the first RPC's host or backend is named", () => {
  const judge = (...hosts: string[]) => checkFallback(hosts.map((it) => `https://${it}`)).state;
  expect(judge("rpc.gnosischain.com", "rpc.gnosis.gateway.fm")).toBe("warning");
  expect(judge("a.example/one", "a.example/two")).toBe("warning");
  expect(judge("rpc.gnosischain.com", "a.example")).toBe("ok");
});

test("a BACKUP_DIR that is missing, or on the store's own disk, is named", () => {
  const DATA_DIR = createTempFolder();
  const judge = (BACKUP_DIR: string) => checkBackups(parseSettings({ DATA_DIR, BACKUP_DIR }));
  expect(() => judge(`${DATA_DIR}/gone`)).toThrow("Mount its disk");
  expect(judge(createTempFolder()).state).toBe("warning");
});

test("catching up counts the blocks that come between wakings", () => {
  const judge = (perWaking: number) =>
    judgeCatchUp({ unread: 240_000, perWaking, interval: 6 * HOUR, arriving: 4_320 });
  expect(judge(44_320).state).toBe("warning");
  expect(judge(44_320).text).toContain("6 wakings (36 hours)");
  expect([judge(6_000).state, judge(4_320).state]).toEqual(["failed", "failed"]);
});

test("where anvil cannot run, only an agent that needs it fails", async () => {
  const arch = vi.spyOn(process, "arch", "get").mockReturnValue("s390x");
  onTestFinished(() => arch.mockRestore());
  expect((await checkAnvil({ NETWORK: "gnosis" })).state).toBe("warning");
  expect((await checkAnvil({ NETWORK: "local" })).state).toBe("failed");
  expect(explainAnvil("libc.so.6: version `GLIBC_2.35' not found")).toMatch(/too old/);
  expect(explainAnvil("sh: /app/bin/anvil: not found")).toMatch(/musl/);
});
