import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import base from "../../vitest.config.js";

if (!process.env.OPENAI_BASE_URL || !process.env.MODEL) {
  console.error(
    `These tests need a real model. Set OPENAI_BASE_URL and MODEL, and OPENAI_API_KEY if the server asks for one:
  OPENAI_BASE_URL=http://127.0.0.1:8080/v1 MODEL=my-model npm run test:model`,
  );
  process.exit(2);
}

const { projects: _, ...shared } = base.test ?? {};

export default defineConfig({
  ...base,
  root: fileURLToPath(new URL("../..", import.meta.url)),
  test: {
    ...shared,
    include: ["test/model/*.test.ts"],
    // A local server has one prompt cache, which two files at once would keep evicting.
    maxWorkers: 1,
    disableConsoleIntercept: true,
    testTimeout: 3_600_000,
  },
});
