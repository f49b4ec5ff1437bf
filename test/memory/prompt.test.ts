import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { getProfile } from "../../src/memory/profiles.js";
import {
  editPrompt,
  ensurePrompt,
  getPrompt,
  listPrompts,
  rewritePrompt,
  rollbackPrompt,
} from "../../src/memory/prompt.js";
import { composeSystemPrompt } from "../../src/memory/systemPrompt.js";
import { isFrozen, setFrozen } from "../../src/memory/texts.js";
import { openStore } from "../../src/store/store.js";
import { readText } from "../../src/utils/readPrompt.js";

const address = "0x1111111111111111111111111111111111111111";
const author = "agent";

function open(location: string, name = "default") {
  return openStore({ location, name, network: "local", address });
}

async function born(text = "Born.") {
  const store = await open(":memory:");
  onTestFinished(() => store.close());
  await ensurePrompt(store, { text });
  return store;
}

describe("the stored prompt", () => {
  it("is born once, however many ask", async () => {
    const store = await open(":memory:");
    onTestFinished(() => store.close());
    await expect(getPrompt(store)).rejects.toThrow("no prompt yet");
    const [first, second] = await Promise.all(
      ["A", "B"].map((text) => ensurePrompt(store, { text })),
    );
    expect(second).toEqual(first);
    expect(await listPrompts(store)).toMatchObject([{ version: 1, author: "birth" }]);
  });

  it("survives a restart verbatim, traces to its waking, and rolls back", async () => {
    const folder = mkdtempSync(join(tmpdir(), "prompt-"));
    const location = join(folder, "store.db");
    const text = " Payouts now go to X.\r\n'\"\\n {{slot}} $& 🐻\n";
    const before = await open(location);
    await ensurePrompt(before, { text: "Born." });
    await rewritePrompt(before, { text, author, waking: 7 });
    await before.close();

    const store = await open(location);
    const other = await open(location, "other");
    onTestFinished(async () => {
      await Promise.all([store.close(), other.close()]);
      rmSync(folder, { recursive: true });
    });
    expect(await ensurePrompt(store, { text: "Born." })).toMatchObject({
      version: 2,
      text,
      author,
      waking: 7,
    });
    expect(await ensurePrompt(other, { text: "Other." })).toMatchObject({ version: 1 });
    expect(await rollbackPrompt(store, { version: 1 })).toMatchObject({
      version: 3,
      text: "Born.",
      author: "operator",
    });
    expect((await getPrompt(store, { version: 2 })).text).toBe(text);
    await expect(rollbackPrompt(store, { version: 9 })).rejects.toThrow("from 1 to 3");
  });

  it.each([
    [" \n", "cannot be empty"],
    ["a\0b", "NUL"],
    ["a\ud83d", "broken character"],
    ["x".repeat(4012), "Cut at least 12."],
  ])("refuses bad text %#", async (text, message) => {
    const store = await born();
    await expect(rewritePrompt(store, { text, author: "operator" })).rejects.toThrow(message);
    await expect(editPrompt(store, { find: "Born.", replace: text, author })).rejects.toThrow(
      message,
    );
    expect(await listPrompts(store)).toHaveLength(1);
  });

  it("makes no version of unchanged text", async () => {
    const store = await born();
    await rewritePrompt(store, { text: "Born.", author });
    await editPrompt(store, { find: "", replace: "", author });
    expect(await listPrompts(store)).toHaveLength(1);
  });

  it("has the agent, but not the operator, confirm the loss of most of a long text", async () => {
    const store = await born("x".repeat(4000));
    await expect(rewritePrompt(store, { text: "Hi", author })).rejects.toThrow("confirm");
    expect((await rewritePrompt(store, { text: "x".repeat(2100), author })).version).toBe(2);
    expect((await rewritePrompt(store, { text: "Hi", author, confirm: true })).version).toBe(3);
    await rollbackPrompt(store, { version: 1 });
    expect((await rewritePrompt(store, { text: "Hi", author: "operator" })).version).toBe(5);
  });

  it("sees the loss in a rewrite of equal length, and in an edit of most of the text", async () => {
    const text = readText("lessons/survival");
    const store = await born(text);
    const other = readText("lessons/prediction-markets").slice(0, text.length);
    await expect(rewritePrompt(store, { text: other, author })).rejects.toThrow("confirm");
    await expect(
      editPrompt(store, { find: text.slice(60), replace: other, author }),
    ).rejects.toThrow("confirm");
    const reordered = text.split("\n").reverse().join("\n\n");
    expect((await rewritePrompt(store, { text: reordered, author })).version).toBe(2);
  });

  it.each(["just-born", "trader"])("lets a %s rewrite its birth prompt freely", async (name) => {
    const store = await born(getProfile(name).birthPrompt);
    expect((await rewritePrompt(store, { text: "Hi", author })).version).toBe(2);
  });

  it("edits exactly one literal match", async () => {
    const store = await born("aaa (b.*)");
    const edit = (find: string, replace: string) => editPrompt(store, { find, replace, author });
    await expect(edit("aa", "c")).rejects.toThrow("more than once");
    await expect(edit("a.a", "c")).rejects.toThrow("not in your own prompt");
    expect((await edit("(b.*)", "$&$'")).text).toBe("aaa $&$'");
  });

  it("loses neither of two edits made at once", async () => {
    const store = await born();
    await Promise.all(
      ["A", "B"].map((replace) => editPrompt(store, { find: "", replace, author })),
    );
    expect((await getPrompt(store)).text).toBe("Born.\nA\nB");
  });

  it("freezes for the agent alone", async () => {
    const store = await born();
    await setFrozen(store, true);
    expect(await isFrozen(store)).toBe(true);
    await expect(rewritePrompt(store, { text: "A", author })).rejects.toThrow("frozen");
    await expect(editPrompt(store, { find: "", replace: "A", author })).rejects.toThrow("frozen");
    expect((await rewritePrompt(store, { text: "B", author: "operator" })).version).toBe(2);
    await setFrozen(store, false);
    expect((await rewritePrompt(store, { text: "C", author })).version).toBe(3);
  });
});

it("puts the fixed rules before the agent's own part, which it leaves untouched", async () => {
  const own = " {{own}} $& \n";
  const prompt = await composeSystemPrompt(await born(), { own });
  expect(prompt).toMatch(/^You are Tardigrade/);
  expect(prompt.endsWith(`\n\n${own}`)).toBe(true);
});

it("knows two profiles", () => {
  expect(getProfile("just-born").birthPrompt).toBe(
    "Act as an autonomous agent with a goal to learn, survive and evolve",
  );
  expect(getProfile("trader").skips).toEqual(["learning"]);
});
