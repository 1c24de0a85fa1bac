import { defineConfig } from "vitest/config";

// The timeout only ends a hang. Speed is measured by `npm run bench`.
export default defineConfig({
  test: {
    // Modules in CommonJS are to look as they do to Node.
    deps: { interopDefault: false },
    testTimeout: 120_000,
    setupFiles: ["test/support/seed.ts"],
  },
});
