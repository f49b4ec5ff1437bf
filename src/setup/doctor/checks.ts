import { describeError } from "../../errors.js";
import type { Settings } from "../../settings/load.js";

export type CheckOptions = {
  settings: Settings;
  /** Posts a test alert and a heartbeat. Default false. */
  sendTest?: boolean | undefined;
  signal: AbortSignal;
};

/** A `warning` is something that the agent can live with. */
export type Finding = { state: "ok" | "warning" | "failed"; text: string };
export type Check = { name: string } & Finding;

export const ok = (text: string): Finding => ({ state: "ok", text });
export const warning = (text: string): Finding => ({ state: "warning", text });
export const failed = (text: string): Finding => ({ state: "failed", text });

/** Runs `look`. What it throws is a failure, told in one line and followed by `remedy`. */
export async function check(
  name: string,
  look: () => Finding | Promise<Finding>,
  remedy = "",
): Promise<Check> {
  try {
    return { name, ...(await look()) };
  } catch (error) {
    const cause = describeError(error)
      .replace(/\s+(- )?/g, " ")
      .replace(/\.?$/, ".");
    return { name, ...failed(`${cause} ${remedy}`.trim()) };
  }
}
