import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: {
    alias: {
      "tardigrade-agent/functions": source("functions/index.ts"),
      "tardigrade-agent/testing": source("src/testing.ts"),
      "tardigrade-agent": source("src/index.ts"),
    },
  },
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/model/**"],
    setupFiles: ["test/support/setup.ts"],
    // Files share a worker's modules and its anvil: importing viem anew costs more than most tests.
    isolate: false,
    maxWorkers: 3,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
