import { rmSync, writeFileSync } from "node:fs";
import { parseEther } from "viem";
import { expect, onTestFinished, test } from "vitest";
import { startAnvil } from "../../src/networks/devchain/anvil.js";
import {
  connectChain,
  type LocalChain,
  startLocalChain,
} from "../../src/networks/devchain/localChain.js";
import { recordPath } from "../../src/networks/walletOwner.js";
import { createShell } from "../cli/shell.js";
import { createFixture } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { FRIEND, startProxy } from "../wallet/fixture.js";

const chain = useChain();
const SEND = `SendXDAI("${FRIEND}", "0.5")`;
const REFUSED = /has signed on another chain/;

/** As Gnosis's public RPCs and the rough chain serve it: with no sign of a development node. */
async function disguise(node: LocalChain): Promise<string> {
  const proxy = await startProxy(node);
  proxy.tamper = ({ method }) =>
    /^(web3|hardhat)_/.test(method)
      ? { error: { code: -32601, message: "Method not found" } }
      : undefined;
  return proxy.url;
}

async function setUp() {
  const { env, address } = await createFixture(chain, {
    env: { ALLOWED_RECIPIENTS: FRIEND, OPERATOR_ADDRESS: FRIEND, DATA_DIR: "", DATABASE_URL: "" },
  });
  return {
    address,
    nonce: () => chain.client.getTransactionCount({ address }),
    /** In a new store, as the refusal of the old one advises. */
    async moveTo(RPC_URL: string) {
      const shell = createShell({ ...env, RPC_URL });
      await shell.run("adopt");
      return shell;
    },
    async startRehearsal(): Promise<LocalChain> {
      const rehearsal = await startLocalChain({ timestamp: Math.floor(Date.now() / 1000) - 9 });
      onTestFinished(rehearsal.stop);
      await rehearsal.fund(address, parseEther("10"));
      return rehearsal;
    },
  };
}

test("a key that has signed in a rehearsal is not taken live, and can still be emptied", async () => {
  const { moveTo, startRehearsal, nonce } = await setUp();
  const rehearsal = await moveTo(await disguise(await startRehearsal()));
  expect((await rehearsal.run("call", SEND)).code).toBe(0);

  const live = await moveTo(await disguise(chain));
  for (const command of [["run"], ["call", SEND], ["doctor"]]) {
    const { code, stdout, stderr } = await live.run(...command);
    expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(REFUSED)]);
  }
  expect(await nonce()).toBe(0);
  expect(Number((await live.run("withdraw", "--json")).json.sent)).toBeGreaterThan(9);
});

test("nor is one that has signed on a fork of the live chain, if only its store knows that", async () => {
  const { moveTo, address } = await setUp();
  await chain.client.mine({ blocks: 1 });
  const fork = connectChain(await startAnvil({ args: ["--fork-url", chain.url] }));
  onTestFinished(fork.stop);
  expect((await (await moveTo(fork.url)).run("call", SEND)).code).toBe(0);
  rmSync(recordPath(address, "chain"));
  const { stdout, stderr } = await (await moveTo(await disguise(chain))).run("call", SEND);
  expect(stdout + stderr).toMatch(REFUSED);
});

test("a key that only looked at a rehearsal goes live, and then signs in none", async () => {
  const { moveTo, startRehearsal } = await setUp();
  const { url } = await startRehearsal();
  expect((await (await moveTo(url)).run("status")).code).toBe(0);
  for (const _ of ["one store", "the next"])
    expect((await (await moveTo(await disguise(chain))).run("call", SEND)).code).toBe(0);
  const { stdout, stderr } = await (await moveTo(url)).run("call", SEND);
  expect(stdout + stderr).toMatch(REFUSED);
});

test("a damaged record of the first chain lets the key sign only a withdrawal", async () => {
  const { moveTo, address, nonce } = await setUp();
  const live = await moveTo(chain.url);
  writeFileSync(recordPath(address, "chain"), '{"genesis":');
  const { stdout, stderr } = await live.run("call", SEND);
  expect(stdout + stderr).toMatch(/\.chain, which names the chain .* is damaged/);
  expect(await nonce()).toBe(0);
  expect(Number((await live.run("withdraw", "--json")).json.sent)).toBeGreaterThan(9);
});
