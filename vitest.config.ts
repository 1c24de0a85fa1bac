import { defineConfig } from "vitest/config";

// The timeout only ends a hang. Speed is measured by `npm run bench`.
export default defineConfig({ test: { testTimeout: 120_000, setupFiles: ["test/support/seed.ts"] } });
