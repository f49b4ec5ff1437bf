import { createPublicClient, hexToString, http } from "viem";
import { expect, onTestFinished, test } from "vitest";
import { generateMarket } from "../../src/networks/local/generateMarket.js";
import { openLocalWorld } from "../../src/networks/local/localWorld.js";
import { localNews } from "../../src/networks/local/news.js";
import { DAY } from "../../src/utils/time.js";
import { createShell } from "../cli/shell.js";
import { createTempFolder } from "../support/cli.js";

const news = localNews(async () => 7);

test("every question that the local world opens is in its news", async () => {
  const address = `0x${"11".repeat(20)}` as const;
  const world = await openLocalWorld({
    directory: createTempFolder(),
    address,
    seed: 7,
    readOnly: true,
  });
  onTestFinished(world.close);
  await world.advance();
  const logs = await createPublicClient({ transport: http(world.url) }).getLogs({ fromBlock: 0n });
  const titles = new Set(
    logs.flatMap(({ data }) => /Will .*?\?/.exec(hexToString(data))?.[0] ?? []),
  );
  expect(titles.size).toBe(60 + 8 + 5);
  for (const title of titles) expect((await news.search(title, {})).results).toHaveLength(3);
});

test("reports lean toward the hidden probability, and rewording tells nothing new", async () => {
  let error = 0;
  for (let day = 1; day <= 150; day++) {
    const time = Date.UTC(2030, 0, 1, 9) / 1000 + day * DAY;
    const { title, hiddenProbability } = generateMarket({ seed: 7, index: 5 + 3 * day, time });
    const found = await news.search(title, {});
    expect(await news.search(`news: ${title.toUpperCase()}`, {})).toEqual(found);
    const percent = Number(/(\d+)%/.exec(found.results[0]?.text ?? "")?.[1]);
    error += Math.abs(percent / 100 - hiddenProbability) / 150;
  }
  expect(error).toBeGreaterThan(0.03);
  expect(error).toBeLessThan(0.1);
});

test.each(["moon cheese", "Will it rain by 2030-01-04?", "by 2030-99-99"])(
  "there is no news of %s",
  async (query) => {
    expect(await news.search(query, {})).toEqual({ results: [], cost: 0n });
  },
);

test("a saved world keeps its news when WORLD_SEED changes", async () => {
  const shell = createShell({ WORLD_SEED: "7" });
  await shell.run("run");
  const { data } = (await shell.run("call", "GetMarkets()", "--json")).json;
  shell.env.WORLD_SEED = "8";
  const search = `SearchWeb(${JSON.stringify(data[0].question)})`;
  expect((await shell.run("call", search)).stdout).toContain("The Moss Gazette");
});
