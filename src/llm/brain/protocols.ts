import {
  type FunctionCall,
  findCall,
  findCalls,
  formatCall,
  parseArguments,
  parseCall,
} from "../../engine/parseCall.js";
import type { FunctionSpec, Result } from "../../engine/registry.js";
import { listOptions, type Schema } from "../../engine/schema.js";
import { isRecord } from "../../engine/values.js";
import { UsageError } from "../../errors.js";
import { parseJson } from "../../utils/parseJson.js";
import { readText } from "../../utils/readPrompt.js";
import type { Answer } from "../apis.js";
import type { Message, Tool, ToolCall } from "../request.js";
import { parseReact } from "./react.js";
import { matchName, readBareCall } from "./readBareCall.js";

/** A usable reply: its calls, and how the conversation records them with their results. */
export type ModelTurn = {
  calls: readonly FunctionCall[];
  /** What the model said beside the calls. */
  text: string | undefined;
  /** In place of calls, where the protocol has a way to answer. */
  answer?: string | undefined;
  /** Ends on a message to the model. */
  record(results: readonly (Result | undefined)[]): Message[];
};

/** The part of every request that tells a model what it can call, and how. */
type Offer = {
  instructions: string;
  tools?: Tool[];
  /** An exchange that goes before the briefing. Without one, a small model replies in prose. */
  primer?: Message[];
};

/** How calls are asked for and read. */
type Protocol = {
  /** What the model is told to send after a bad reply. A small one would copy a sample here. */
  unit: string;
  /** The `spare` ones are only listed. */
  offer(functions: readonly FunctionSpec[], spare: readonly FunctionSpec[]): Offer;
  /** Throws `UsageError` for a reply that cannot be used. */
  read(answer: Answer, asked: Asked): ModelTurn;
};

type Asked = {
  functions: readonly FunctionSpec[];
  names: readonly string[];
  /** The names of those that were only listed. */
  spare: readonly string[];
  /** The ids of tool calls taken in this waking. */
  ids: Set<string>;
  wantsCandidates: boolean;
};

const CUT_OFF = "The reply was cut off at LLM_MAX_OUTPUT_TOKENS. Be shorter.";
/** The tool through which a spare Function is called. No class can have this name. */
const CALL_OTHER = "call-other";

/** What `withoutThinking` leaves of a block that was never closed. */
export const STILL_THINKING: RegExp = /^<(think|thinking|reasoning)>/;

const resultOf = ({ name }: FunctionCall) => `Result of ${name}`;

const tools: Protocol = {
  unit: "tool call",
  offer(functions, spare) {
    const tools: Tool[] = functions.map(({ name, description, schema }) => ({
      name,
      description,
      parameters: { ...schema },
    }));
    if (spare.length > 0)
      tools.push({
        name: CALL_OTHER,
        description: readText("protocols/call-other", { functions: listBriefly(spare) }),
        parameters: {
          type: "object",
          properties: { call: { type: "string" } },
          required: ["call"],
        },
      });
    return { instructions: readText("protocols/tools"), tools };
  },
  read(answer, asked) {
    const { text, isCutOff, original } = answer;
    if (isCutOff) throw new UsageError(CUT_OFF);
    if (answer.calls.length === 0) {
      // It is recorded as the text that it was: a tool call made up here would lack a signature.
      const bare = readBareTurn(answer, asked, resultOf);
      if (bare) return bare;
      throw new UsageError("The reply holds no tool call.");
    }
    const read = answer.calls.map((call) => readToolCall(call, asked));
    const echoes = read.map(({ echo }) => echo);
    const said = withoutThinking(text);
    return {
      calls: read.map(({ call }) => call),
      text,
      record: (results) => [
        { role: "assistant", text: said === text.trim() ? text : said, calls: echoes, original },
        ...echoes.map(({ id }, i): Message => ({ role: "tool", id, text: observe(results[i]) })),
      ],
    };
  },
};

const text: Protocol = {
  unit: "call to one of the Functions, and nothing else",
  offer: (functions, spare) => instruct("text", functions, spare),
  read(answer, asked) {
    const { text, isCutOff } = answer;
    if (isCutOff) throw new UsageError(CUT_OFF);
    const bare = readBareTurn(answer, asked, resultOf);
    if (bare) return bare;
    const { names, wantsCandidates } = asked;
    const calls = wantsCandidates ? findCalls(text, names) : ([findCall(text, names)] as const);
    const isBare = text.trim().startsWith(calls[0].name) && text.trim().endsWith(")");
    const record = recordAsText(answer, withoutThinking(text), calls.map(resultOf));
    return { calls, text: isBare ? undefined : text, record };
  },
};

const react: Protocol = {
  unit: "Action line that calls one of the Functions, or an Answer line",
  offer: (functions, spare) => instruct("react", functions, spare),
  read(given, asked) {
    const bare = !given.isCutOff && readBareTurn(given, asked, () => "Observation");
    if (bare) return bare;
    const reply = withoutThinking(given.text);
    if (STILL_THINKING.test(reply)) throw new UsageError("The reply ended while still thinking.");
    const { calls, answer, kept, isWhole } = parseReact(reply, asked);
    if (given.isCutOff && !isWhole) throw new UsageError(CUT_OFF);
    const labels = calls.map(({ name }) => `Observation${calls.length > 1 ? ` (${name})` : ""}`);
    return { calls, answer, text: kept, record: recordAsText(given, kept, labels) };
  },
};

export const PROTOCOLS: Record<"tools" | "text" | "react", Protocol> = { tools, text, react };

/** The call to run, and its `echo` for the history. */
function readToolCall(written: ToolCall, { names, spare, ids }: Asked) {
  const given = parseArguments(written.arguments);
  const isOther = spare.length > 0 && matchName(written.name, [CALL_OTHER]) !== undefined;
  const { name: wanted, args } = isOther ? readOther(given) : { name: written.name, args: given };
  // A name that the API would reject in the history still gets its "no such Function".
  const name =
    matchName(wanted, names) ?? (wanted.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed");
  const id = claimId(ids, written.id);

  // Servers parse the history's arguments again, so any that are not JSON go back fixed.
  const json = isRecord(parseJson(written.arguments)) ? written.arguments : JSON.stringify(given);
  // A strict server takes no history that names a tool which it was not given.
  const isHidden = !isOther && spare.includes(name);
  const sent = isHidden ? JSON.stringify({ call: formatCall(name, given) }) : json;
  const echo = { id, name: isOther || isHidden ? CALL_OTHER : name, arguments: sent };
  return { call: { id, name, args }, echo };
}

/** A reply that is one call and nothing else, be it in text or a tool call that nobody asked for. */
function readBareTurn(
  answer: Answer,
  { names }: Asked,
  label: typeof resultOf,
): ModelTurn | undefined {
  const { text, calls } = answer;
  const native = calls.length === 1 && !withoutThinking(text) ? calls[0] : undefined;
  const said = native
    ? formatCall(native.name, parseArguments(native.arguments))
    : withoutThinking(text);
  const call = readBareCall(said, names);
  if (!call) return undefined;
  const record = recordAsText(answer, said, [label(call)]);
  return { calls: [call], text: said === text.trim() || native ? undefined : text, record };
}

/** What the model `said`, and then each result under its label. */
function recordAsText({ original }: Answer, said: string, labels: string[]): ModelTurn["record"] {
  return (results) => [
    { role: "assistant", text: said, original },
    { role: "user", text: labels.map((it, i) => `${it}: ${observe(results[i])}`).join("\n") },
  ];
}

/** Small models copy the sample call, so it is a real one, short, and one that only reads. */
function instruct(
  protocol: "text" | "react",
  functions: readonly FunctionSpec[],
  spare: readonly FunctionSpec[],
): Offer {
  const [sample] = [...functions, ...spare]
    .filter(({ effect, example }) => effect === "read" && example.includes("="))
    .toSorted((a, b) => a.example.length - b.example.length);
  const instructions = readText(`protocols/${protocol}`, {
    sample: sample?.example ?? 'Name(first="text", second=2)',
    functions: [
      ...functions.map(describe),
      ...(spare.length > 0 ? [`Also: ${listBriefly(spare)}`] : []),
    ].join("\n"),
  });
  if (!sample) return { instructions };
  const { name, example } = sample;
  const reply = protocol === "text" ? example : `Thought: I call ${name}.\nAction: ${example}`;
  const primer: Message[] = [
    { role: "user", text: readText("protocols/primer", { name }) },
    { role: "assistant", text: reply },
  ];
  return { instructions, primer };
}

function readOther({ call }: Record<string, unknown>): FunctionCall {
  if (typeof call === "string") return parseCall(call);
  throw new UsageError(`${CALL_OTHER} takes one text, such as {"call": "Sum(2, 3)"}.`);
}

/** Names and required arguments: `Sum(a,b) GetBalance`. A call that is wrong is answered with an example. */
function listBriefly(functions: readonly FunctionSpec[]): string {
  const signatures = functions.map(({ name, schema }) => {
    const { required = [] } = schema as Schema;
    return required.length > 0 ? `${name}(${required.join(",")})` : name;
  });
  return signatures.join(" ");
}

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

/** Some chat templates open the block themselves, so that only its end is in the reply. */
export function withoutThinking(reply: string): string {
  const block =
    /^\s*<(think|thinking|reasoning)>.*?<\/\1>|^\s*\[THINK\].*?\[\/THINK\]|^\s*<\|channel\|>analysis.*?<\|end\|>|^(?:.*?\n)??<\/think>/s;
  return reply.replace(block, "").trim();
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
