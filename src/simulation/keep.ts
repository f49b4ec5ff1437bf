import { writeArchive } from "../store/archive.js";
import type { Store } from "../store/store.js";
import type { Write } from "../utils/writeWhole.js";

/**
 * Exports what a simulated agent wrote: its prompt, notes, rules, Functions and files. Its records
 * stay behind, so it starts with no trust, and so do the dates and the wakings of its world.
 */
export function exportWritten(store: Store, write: Write): Promise<number> {
  const now = Math.floor(Date.now() / 1000);
  return writeArchive(store, write, {
    pick: ({ table, rows }) =>
      rows.flatMap((row) => {
        const code = { ...row, waking: null, saved_at: now, retired_at: row.retired_at && now };
        if (table === "rules") return { ...code, faults: 0 };
        if (table === "functions")
          return { ...code, faults: 0, calls: 0, failures: 0, failure: null };
        if (table === "prompts") return { ...row, waking: null };
        if (table === "files") return { ...row, changed_at: now * 1000 };
        return table === "memories" && row.kind === "file" ? { ...row, at: now * 1000 } : [];
      }),
  });
}
