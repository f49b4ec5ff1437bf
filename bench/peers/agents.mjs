// @openai/agents as a contestant. See ../tokens/contestant.ts for what it reads and writes.
import { createInterface } from "node:readline";
import { Agent, OpenAIChatCompletionsModel, run, setTracingDisabled, tool } from "@openai/agents";
import OpenAI from "openai";
import { z } from "zod";

// Traces would otherwise be exported to OpenAI.
setTracingDisabled(true);

for await (const line of createInterface({ input: process.stdin })) {
  const { url, model, instructions, request, description, pages } = JSON.parse(line);
  const readPage = tool({
    name: "ReadPage",
    description,
    parameters: z.object({ page: z.number() }),
    execute: ({ page }) => pages[page],
  });
  const agent = new Agent({
    name: "Reader",
    instructions,
    tools: [readPage],
    model: new OpenAIChatCompletionsModel(new OpenAI({ baseURL: url, apiKey: "none" }), model),
  });
  const before = process.cpuUsage();
  await run(agent, request, { maxTurns: pages.length + 1 });
  const { user, system } = process.cpuUsage(before);
  console.log((user + system) / 1000);
}
