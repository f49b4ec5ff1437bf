import { type Cursor, readArguments } from "../../engine/literals.js";
import { type FunctionCall, parseArguments } from "../../engine/parseCall.js";
import type { FunctionSpec } from "../../engine/registry.js";
import type { Schema } from "../../engine/schema.js";
import { UsageError } from "../../errors.js";
import { matchName } from "./readBareCall.js";

type ReactReply = {
  calls: FunctionCall[];
  /** Only when there is no action: an answer written before its result is a guess. */
  answer: string | undefined;
  /** The reply up to the end of its last action or its answer. */
  kept: string;
  /** Whether the model wrote on past `kept`, so that a cut at the end has not touched it. */
  isWhole: boolean;
};

/** Reads Thought, Action and Answer lines, up to an Observation. Throws `UsageError`. */
export function parseReact(
  reply: string,
  { functions, wantsCandidates }: { functions: readonly FunctionSpec[]; wantsCandidates: boolean },
): ReactReply {
  const label =
    /(?:^[ \t>*#-]*(action|(?:final )?answer|observation)|(?<=[.!?] )(Action|Observation))(?: \d+)?\**:\**/gim;
  const calls: FunctionCall[] = [];
  let end = 0;

  for (let match = label.exec(reply); match; match = label.exec(reply)) {
    const kind = (match[1] ?? match[2] ?? "").toLowerCase();
    if (kind === "action" && (wantsCandidates || calls.length === 0)) {
      const cursor = { text: reply, at: label.lastIndex };
      const call = readAction(cursor, functions);
      if (call) calls.push(call);
      // Read on after the arguments, which may themselves hold a line that looks like a label.
      label.lastIndex = cursor.at;
      end = cursor.at;
    } else if (calls.length > 0) {
      return { calls, answer: undefined, kept: reply.slice(0, end), isWhole: true };
    } else if (kind === "observation") {
      throw new UsageError("Never write an Observation: it comes in the next message.");
    } else {
      const [text = "", ...rest] = reply.slice(label.lastIndex).split(/^(?:Observation|Action):/m);
      if (!text.trim()) throw new UsageError("The Answer is empty.");
      const kept = reply.slice(0, label.lastIndex) + text.trimEnd();
      return { calls, answer: text.trim(), kept, isWhole: rest.length > 0 };
    }
  }
  if (calls.length === 0) throw new UsageError("The reply holds no Action and no Answer.");
  return { calls, answer: undefined, kept: reply.slice(0, end), isWhole: false };
}

/** `Name(arguments)`, `Name: input`, or `Name` with an `Action Input:` line. None for "None". */
function readAction(cursor: Cursor, functions: readonly FunctionSpec[]): FunctionCall | undefined {
  const rest = cursor.text.slice(cursor.at);
  if (/^\s*(none|n\/a)\b/i.test(rest)) return undefined;
  const [head, written, open, input = ""] =
    /^\s*`*([A-Za-z_]\w*)`*[ \t]*(?:(\()|(?::|\s*Action Input:)(.*)|$)/my.exec(rest) ?? [];
  if (!head || !written) throw new UsageError("Write the Action as Name(arguments).");
  const names = functions.map((spec) => spec.name);
  const name = matchName(written, names) ?? written;
  cursor.at += head.length;
  if (open) return { name, args: readArguments(cursor) };

  const text = input.trim().replace(/`+$/, "");
  const schema = functions.find((spec) => spec.name === name)?.schema as Schema | undefined;
  if (!text || Object.keys(schema?.properties ?? {}).length === 0) return { name, args: {} };
  if (/^\{\s*["'}]/.test(text)) return { name, args: parseArguments(text) };
  return { name, args: [text.replace(/^"([^"]*)"$|^'([^']*)'$/, "$1$2")] };
}
