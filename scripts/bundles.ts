import type { BuildOptions } from "esbuild";
import { inlineConstants } from "./inline-constants.ts";

export const FOR_NODE = {
  bundle: true,
  platform: "node",
  target: "node20",
  minifySyntax: true,
  plugins: [inlineConstants],
} as const satisfies BuildOptions;

/** One CommonJS file starts sooner than ES modules do. What it imports dynamically is still run only when it is needed. */
export const AS_SCRIPT = {
  ...FOR_NODE,
  format: "cjs",
  // Parsing it is a good part of the time for a small trace. Set PROFILE to keep the names.
  minify: process.env.PROFILE === undefined,
  supported: { "dynamic-import": false },
  define: { "import.meta.dirname": "__dirname" },
} as const satisfies BuildOptions;
