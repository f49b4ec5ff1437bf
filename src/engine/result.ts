export type Result = {
  ok: boolean;
  /** What a model reads. Capped in size. */
  output: string;
  /** What the Function returned, as JSON and uncapped. */
  data: unknown;
  failure?: "invalid" | "refused" | "timeout" | "error" | undefined;
  /** Present when the Function ended the waking. */
  stop?: { answer: string | undefined } | undefined;
};
