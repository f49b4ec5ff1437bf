import type { OpenAI } from "openai";
import { z } from "zod";
import { isRecord } from "../engine/values.js";
import type { Parameters } from "./faults.js";
import type { SdkCall } from "./post.js";
import type { Message, ModelRequest, OriginalReply, ToolCall } from "./request.js";

/** A reply as either API gives it. A tool call's `id` may be empty or used before. */
export type Answer = {
  text: string;
  calls: ToolCall[];
  isCutOff: boolean;
  /** Whether it was cut off for its length, and not by a filter. */
  isTooLong: boolean;
  original: OriginalReply;
  /** Of the original's items as JSON, in characters. */
  size: number;
};

type ReplyItem = OriginalReply["items"][number];
type InputItem = OpenAI.Responses.ResponseInputItem;

type Api = {
  /** `unwanted` are fields of its own replies that the server does not take back. */
  write(
    request: ModelRequest,
    parameters: Parameters & { model: string },
    unwanted: readonly string[],
  ): SdkCall;
  /** `undefined` when the body is not a finished reply. */
  read(body: unknown): Answer | undefined;
};

const parts = z.array(z.object({ text: z.string().nullish(), type: z.string().nullish() }));
const content = z
  .union([z.string(), parts])
  .nullish()
  .transform((value) =>
    Array.isArray(value) ? value.map(({ text }) => text ?? "").join("") : (value ?? ""),
  );
const label = z.string().catch("");
// Some servers send the arguments as an object where the API has a string.
const args = z
  .unknown()
  .optional()
  .transform((value) => (typeof value === "string" ? value : JSON.stringify(value ?? {})));

function toAnswer(said: Omit<Answer, "original" | "size">, items: readonly ReplyItem[]): Answer {
  const size = JSON.stringify(items).length;
  const hiddenTokens = Math.ceil(Math.max(0, size - JSON.stringify(said).length) / 4);
  return { ...said, size, original: { items, text: said.text, hiddenTokens } };
}

function without(item: unknown, fields: readonly string[]): ReplyItem {
  const entries = Object.entries(isRecord(item) ? item : {});
  return Object.fromEntries(entries.filter(([field]) => !fields.includes(field)));
}

const chatReply = z.object({
  choices: z.array(
    z.object({
      finish_reason: label,
      message: z.object({
        content,
        tool_calls: z
          .array(z.object({ id: label, function: z.object({ name: label, arguments: args }) }))
          .nullish(),
      }),
    }),
  ),
});

const chat: Api = {
  write({ system, messages, tools }, parameters, unwanted) {
    const body: OpenAI.ChatCompletionCreateParamsNonStreaming = {
      ...parameters,
      ...(tools?.length && { tools: tools.map((tool) => ({ type: "function", function: tool })) }),
      messages: [
        { role: "system", content: system },
        ...messages.map((message) => toChatMessage(message, unwanted)),
      ],
    };
    return (client, options) => client.chat.completions.create(body, options);
  },
  read(body) {
    const choice = chatReply.safeParse(body).data?.choices[0];
    if (!choice || /^(error|insufficient_system_resource)$/.test(choice.finish_reason))
      return undefined;
    const said = {
      text: choice.message.content,
      calls: (choice.message.tool_calls ?? []).map((call) => ({ id: call.id, ...call.function })),
      isCutOff: /^((model_)?length|content_filter|abort)/.test(choice.finish_reason),
      isTooLong: choice.finish_reason === "length",
    };
    // Parsing has shown that the message is there, and has dropped the fields that we do not know.
    return toAnswer(said, [Object(body).choices[0].message]);
  },
};

function toChatMessage(
  message: Message,
  unwanted: readonly string[],
): OpenAI.ChatCompletionMessageParam {
  const { role, text } = message;
  if (role === "tool") return { role, tool_call_id: message.id, content: text };
  if (role === "user") return { role, content: text };
  const { original, calls = [] } = message;
  const { tool_calls: written, ...fields } = without(original?.items[0], unwanted);
  const tool_calls = calls.map(({ id, ...call }, i) => {
    const given = without(Array.isArray(written) && written[i], unwanted);
    const called = { ...without(given.function, unwanted), ...call };
    return { ...given, id, type: "function" as const, function: called };
  });
  const content = text === original?.text ? ((fields.content ?? null) as string | null) : text;
  return { ...fields, role, content, ...(calls.length > 0 && { tool_calls }) };
}

const responsesReply = z.object({
  status: label,
  incomplete_details: z.object({ reason: label }).catch({ reason: "" }),
  output: z.array(
    z.object({ type: label, status: label, content, call_id: label, name: label, arguments: args }),
  ),
});

const responses: Api = {
  write({ system, messages, tools }, parameters, unwanted) {
    const body: OpenAI.Responses.ResponseCreateParamsNonStreaming = {
      ...parameters,
      // Strict mode is this API's default, and would turn every optional argument into a required one.
      ...(tools?.length && {
        tools: tools.map((tool) => ({ type: "function", ...tool, strict: false })),
      }),
      instructions: system,
      input: messages.flatMap((message) => toResponsesItems(message, unwanted)),
    };
    return (client, options) => client.responses.create(body, options);
  },
  read(body) {
    const reply = responsesReply.safeParse(body).data;
    if (!reply || !["", "completed", "incomplete"].includes(reply.status)) return undefined;
    const items = (type: string) => reply.output.filter((item) => item.type === type);
    const texts = items("message").map((item) => item.content);
    const isCutOff = [reply, ...reply.output].some(({ status }) => status === "incomplete");
    const said = {
      text: texts.join("\n"),
      calls: items("function_call").map((item) => ({
        id: item.call_id,
        name: item.name,
        arguments: item.arguments,
      })),
      isCutOff,
      isTooLong: isCutOff && reply.incomplete_details.reason !== "content_filter",
    };
    return toAnswer(said, Object(body).output);
  },
};

function toResponsesItems(message: Message, unwanted: readonly string[]): InputItem[] {
  const { role, text } = message;
  if (role === "tool") return [{ type: "function_call_output", call_id: message.id, output: text }];
  // OpenAI infers `type`, but llama.cpp rejects an assistant's message without it.
  const plain = { type: "message", role, content: text } as const;
  if (role === "user") return [plain];

  const { original, calls = [] } = message;
  const given = original?.items ?? [];
  const ofType = (type: string) => given.filter((item) => item.type === type);
  const [first] = ofType("message");
  const items = given.flatMap((item): ReplyItem[] => {
    if (item.type === "function_call") {
      const call = calls[ofType("function_call").indexOf(item)];
      return call
        ? [{ ...item, call_id: call.id, name: call.name, arguments: call.arguments }]
        : [];
    }
    if (item.type !== "message" || text === original?.text) return [item];
    const content = [{ type: "output_text", text, annotations: [] }];
    return item === first && text ? [{ ...item, content }] : [];
  });
  // Reasoning is refused without the item that followed it, and that item's id without the reasoning.
  const kept = items.filter(
    (item, i) =>
      item.type !== "reasoning" ||
      (!isReference(item) && items.slice(i).some(({ type }) => type !== "reasoning")),
  );
  const dropped = kept.length < items.length ? [...unwanted, "id"] : unwanted;
  // They go back as the server wrote them, whether or not the SDK knows their types.
  const returned = kept.map((item): object => without(item, dropped)) as InputItem[];
  return [...(text && !first ? [plain] : []), ...returned];
}

/** Reasoning that only names what the server would have stored, and under `store: false` has not. */
function isReference(reasoning: ReplyItem): boolean {
  const held = Object.values(without(reasoning, ["id", "type", "status", "summary"]));
  return held.flat().every((value) => !value);
}

export const APIS: Record<"chat" | "responses", Api> = { chat, responses };
