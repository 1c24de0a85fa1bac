import fc from "fast-check";

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20081112), numRuns: Number(process.env.RUNS ?? 150) });
