import type { Usage } from "./brain.js";
import type { Result } from "./registry.js";

/** One call and what came of it. An unusable reply is a failed step named `(reply)`. */
export type Step = Result & {
  function: string;
  args: unknown;
  /** What the brain said beside the call. */
  text?: string | undefined;
  ms: number;
};

export type LoopEvent =
  | { type: "thought"; brain: string; model: string | undefined; usage: Usage }
  | { type: "call"; function: string; args: unknown }
  | { type: "step"; step: Step }
  | { type: "notice"; text: string };
