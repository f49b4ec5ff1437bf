type ErrorOptions = { cause?: unknown; details?: readonly string[] | undefined };

/** An error whose message names the cause and the remedy. Both people and models read it. */
export class TardigradeError extends Error {
  /** The message without its details. */
  readonly shortMessage: string;
  readonly details: readonly string[];

  constructor(shortMessage: string, { cause, details = [] }: ErrorOptions = {}) {
    super([shortMessage, ...details.map((detail) => `  - ${detail}`)].join("\n"), { cause });
    this.name = new.target.name;
    this.shortMessage = shortMessage;
    this.details = details;
  }
}

/** A rule said no, and nothing happened. Tell the caller, who can ask for something else. */
export class RefusalError extends TardigradeError {}

/** A service failed in a way that may pass. Try again later. */
export class TransientError extends TardigradeError {}

/** A command, setting or input file is wrong. Tell the operator. Exit code 2. */
export class UsageError extends TardigradeError {}

/** Another process holds this wallet. Exit code 3. */
export class BusyError extends TardigradeError {}

/** The readable part of anything thrown. viem's full messages carry URLs, and so keys. */
export function describeError(error: unknown): string {
  if (error instanceof TardigradeError) return error.message;
  if (!(error instanceof Error)) return String(error);
  if (error.cause instanceof TardigradeError) return error.cause.message;
  if ("shortMessage" in error && typeof error.shortMessage === "string") return error.shortMessage;
  return error.message;
}
