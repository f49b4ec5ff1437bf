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

/** A service did not answer within the time that it was given. */
export class NoReplyError extends TransientError {}

/** A command, setting or input file is wrong. Tell the operator. Exit code 2. */
export class UsageError extends TardigradeError {}

/** Another process holds this wallet. Exit code 3. */
export class BusyError extends TardigradeError {}

/** The payment would reach into the reserve. */
export class ReserveError extends RefusalError {}

/** The next request could take thinking over `MAX_DAILY_THINKING_XDAI`. */
export class ThinkingCapError extends RefusalError {}

export class PausedError extends RefusalError {
  constructor() {
    super(
      "The operator has paused this agent, so nothing is signed. `tardigrade resume` lifts the pause.",
    );
  }
}

/** A transaction may or may not be mined. Until that is known, nothing new is signed. */
export class UnknownOutcomeError extends TransientError {
  constructor(hash: string, reason: string) {
    super(
      `Transaction ${hash} is in flight and its outcome is not known yet (${reason}). Do not repeat it: it is followed up before anything new is signed.`,
    );
  }
}

/** A transaction reverted, in simulation or when mined. It did nothing, so another may follow. */
export class RevertedError extends TardigradeError {}

/** The store cannot be read. It is left as it is, for the operator to restore. */
export class DamagedStoreError extends TardigradeError {
  constructor(path: string, reason: string) {
    super(
      `The store ${path} is damaged or unreadable (${reason}). It has been left as it is, and nothing will be spent. Put back the newest file in BACKUP_DIR, or in the backups folder beside it, with \`tardigrade restore FILE\`, or move it aside to start afresh: positions are rebuilt from the chain.`,
    );
  }
}

/** The server's window is smaller than the request. A shorter one may pass. */
export class OverflowError extends TardigradeError {}

/** An RPC answered, with an error of its own. */
export class RpcReplyError extends TransientError {
  readonly code: number | undefined;
  readonly data: unknown;

  constructor({
    code,
    message,
    data,
  }: { code?: number | undefined; message?: unknown; data?: unknown }) {
    super(String(message ?? "an error with no message").slice(0, 300));
    this.code = code;
    this.data = data;
  }
}

/** The readable part of anything thrown. viem's full messages carry URLs, and so keys. */
export function describeError(error: unknown): string {
  if (error instanceof TardigradeError) return error.message;
  if (!(error instanceof Error)) return String(error);
  if (error.cause instanceof TardigradeError) return error.cause.message;
  // viem's wrappers hide an RPC's own words. A revert it tells better, since it has the ABI.
  for (let { cause } = error; cause instanceof Error; { cause } = cause)
    if (cause instanceof TransientError && !/revert/i.test(cause.message)) return cause.message;
  if ("shortMessage" in error && typeof error.shortMessage === "string") return error.shortMessage;
  return error.message;
}

/** The innermost of an error's causes. */
export function rootCause(error: Error): NodeJS.ErrnoException {
  return error.cause instanceof Error ? rootCause(error.cause) : error;
}
