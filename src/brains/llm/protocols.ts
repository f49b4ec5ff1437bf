import { findCall, parseArguments } from "../../engine/parseCall.js";
import type { Call, FunctionSpec, Result } from "../../engine/registry.js";
import { listOptions, type Schema } from "../../engine/schema.js";
import { UsageError } from "../../errors.js";
import { readText } from "../../texts.js";
import type { Answer } from "./apis.js";
import type { Message, Tool } from "./request.js";

/** A usable reply: its calls, and how the conversation records them with their results. */
export type Turn = {
  calls: Call[];
  /** What the model said beside the calls. */
  text: string | undefined;
  record(results: readonly Result[]): Message[];
};

/** How calls are asked for and read. */
export type Protocol = {
  /** What the model is told to send after a bad reply. */
  unit: string;
  offer(functions: readonly FunctionSpec[]): { instructions: string; tools?: Tool[] };
  /** Throws `UsageError` for a reply that cannot be used. `ids` are those taken in this waking. */
  read(answer: Answer, waking: { functions: readonly FunctionSpec[]; ids: Set<string> }): Turn;
};

const tools: Protocol = {
  unit: "tool call",
  offer: (functions) => ({
    instructions: readText("protocols/tools"),
    tools: functions.map(({ name, description, schema }) => ({
      name,
      description,
      parameters: schema,
    })),
  }),
  read({ text, calls: written }, { ids }) {
    if (written.length === 0) throw new UsageError("The reply holds no tool call.");
    const calls = written.map((call) => ({
      id: claimId(ids, call.id),
      // A name that the API would reject in the history still gets its "no such Function".
      name: call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed",
      args: parseArguments(call.arguments),
    }));
    // Servers parse the history's arguments again, so those go back as well-formed JSON.
    const echo = calls.map(({ id, name, args }) => ({ id, name, arguments: JSON.stringify(args) }));
    return {
      calls,
      text,
      record: (results) => [
        { role: "assistant", text: withoutThinking(text), calls: echo },
        ...calls.map(({ id }, i): Message => ({ role: "tool", id, text: observe(results[i]) })),
      ],
    };
  },
};

const text: Protocol = {
  unit: "call, written as Name(arguments)",
  offer: (functions) => ({
    instructions: readText("protocols/text", { functions: functions.map(describe).join("\n") }),
  }),
  read({ text }, { functions }) {
    const names = functions.map(({ name }) => name);
    const call = findCall(text, names);
    const isBare = text.trim().startsWith(call.name) && text.trim().endsWith(")");
    return {
      calls: [call],
      text: isBare ? undefined : text,
      record: ([result]) => [
        { role: "assistant", text: withoutThinking(text) },
        { role: "user", text: `Result of ${call.name}: ${observe(result)}` },
      ],
    };
  },
};

export const PROTOCOLS: Record<"tools" | "text", Protocol> = { tools, text };

function claimId(ids: Set<string>, wanted: string): string {
  let id = wanted;
  for (let n = ids.size; !id || ids.has(id); n++) id = `call_${n}`;
  ids.add(id);
  return id;
}

function observe(result: Result | undefined): string {
  if (!result) return "Not run.";
  return result.ok ? result.output || "(empty)" : `Error: ${result.output}`;
}

function withoutThinking(reply: string): string {
  return reply.replace(/^\s*<(think|thinking|reasoning)>.*?<\/\1>/s, "").trim();
}

function describe({ name, description, example, schema }: FunctionSpec): string {
  const { properties = {}, required = [] } = schema as Schema;
  const parameters = Object.entries(properties).map(([key, property]) => {
    const types = listOptions(property).flatMap((option) => {
      const values = option.const === undefined ? option.enum : [option.const];
      return values?.map((value) => JSON.stringify(value)) ?? option.type ?? "any";
    });
    const note = property.description ? ` (${property.description})` : "";
    return `${key}${required.includes(key) ? "" : "?"}: ${types.join("|")}${note}`;
  });
  const usage = parameters.length > 0 ? ` E.g. ${example}` : "";
  return `${name}(${parameters.join(", ")}): ${description}${usage}`;
}
