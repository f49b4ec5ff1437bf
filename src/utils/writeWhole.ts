import { randomBytes } from "node:crypto";
import { open, rename, rm } from "node:fs/promises";

export type Write = (text: string) => Promise<void>;

/** Writes a file that only its owner can read, all or nothing. Until `fill` is done, it is at `draft`. */
export async function writeWhole<result>(
  file: string,
  fill: (write: Write, draft: string) => Promise<result>,
): Promise<result> {
  const draft = `${file}.${randomBytes(4).toString("hex")}.tmp`;
  try {
    const handle = await open(draft, "wx", 0o600);
    const result = await fill((text) => handle.appendFile(text), draft)
      .then((result) => handle.sync().then(() => result))
      .finally(() => handle.close());
    await rename(draft, file);
    return result;
  } finally {
    await rm(draft, { force: true });
  }
}
