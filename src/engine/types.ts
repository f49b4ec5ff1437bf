// CONTRACT DRAFT: the engine's owner moves each type beside the code that owns it.
export type Effect = "read" | "write" | "spend";
export type FunctionSpec = {
  name: string;
  description: string;
  effect: Effect;
  example: string /* "Sum(a=2, b=3)" */;
  schema: object;
};
export type Call = { id?: string | undefined; name: string; args: unknown };
export type Result = {
  ok: boolean;
  output: string;
  data: unknown;
  failure?: "invalid" | "refused" | "timeout" | "error" | undefined;
};
export type Step = Result & {
  function: string;
  args: unknown /** what the brain said beside the call */;
  text?: string | undefined;
  ms: number;
};
export type Usage = {
  llmCalls: number;
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  cost: bigint;
};
export type LoopOutcome = "stopped" | "answered" | "budget" | "stuck" | "failed";
export type LoopEvent =
  | { type: "thought"; brain: string; model: string | undefined; usage: Usage }
  | { type: "call"; function: string; args: unknown }
  | { type: "step"; step: Step }
  | { type: "notice"; text: string };
