import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";

/** Enough to tell a process from a later one with the same id. */
type ProcessIdentity = { machine: string; pid: number; started: string };

/** `isShared`: other machines use the same store. */
export function thisProcess({ isShared }: { isShared: boolean }): ProcessIdentity {
  // Containers can share a host name and still not see each other's processes.
  const namespace = orBlank(() => readlinkSync("/proc/self/ns/pid"));
  // Cloned machines have both in common. One that reboots then counts as another, which is safe.
  const boot = isShared ? orBlank(readBootId) : "";
  const { pid } = process;
  return { machine: `${hostname()} ${namespace} ${boot}`.trim(), pid, started: startOf(pid) };
}

/** Whether a process has certainly ended. Of one on another machine, nothing is certain. */
export function hasEnded({ machine, pid, started }: ProcessIdentity): boolean {
  if ([false, true].every((isShared) => machine !== thisProcess({ isShared }).machine))
    return false;
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
  const current = startOf(pid);
  return current !== "" && current !== started;
}

/** When a process began, by boot and clock tick. Blank where there is no `/proc`. */
function startOf(pid: number): string {
  return orBlank(() => {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (fields[0] === "Z") return "ended";
    return `${readBootId()} ${fields[19]}`;
  });
}

function readBootId(): string {
  return readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
}

function orBlank(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}
