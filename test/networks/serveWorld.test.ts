import { zeroHash } from "viem";
import { expect, onTestFinished, test } from "vitest";
import { forwardRpc } from "../../src/networks/devchain/serveRpc.js";
import { serveWorld } from "../../src/networks/devchain/serveWorld.js";

test("a slow read does not show a transaction that overtook it and could not be saved", async () => {
  let answerRead: (() => void) | undefined;
  const chain: Parameters<typeof serveWorld>[0] = {
    async forward({ method }) {
      if (method === "eth_getBalance") await new Promise<void>((done) => (answerRead = done));
      return { result: zeroHash };
    },
    awaitMined: async () => ({ blockNumber: 1, blockHash: zeroHash }),
    stop: async () => {},
  };
  const save = () => Promise.reject(new Error("disk full"));
  const world = await serveWorld(chain, { name: "fork", save });
  onTestFinished(world.close);
  const ask = (method: string) => forwardRpc(world.url, { id: 1, method, params: [] });

  const reading = ask("eth_getBalance");
  await expect.poll(() => answerRead).toBeDefined();
  expect(await ask("eth_sendRawTransaction")).toHaveProperty("error.message", "disk full");
  answerRead?.();
  expect(await reading).toHaveProperty("error.message", expect.stringContaining("fork stopped"));
});
