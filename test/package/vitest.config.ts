import { defineConfig } from "vitest/config";

// These install from the registry and take minutes, so `npm test` leaves them out.
export default defineConfig({
  test: {
    include: ["test/package/*.check.ts"],
    testTimeout: 600_000,
    hookTimeout: 900_000,
  },
});
