// Each row is a function of the library and a command.
export * from "./diff.ts";
export * from "./info.ts";
export * from "./latency.ts";
export * from "./report.ts";
export * from "./stacks.ts";
export * from "./tree.ts";
export { type TaskWhy, type TaskWhyOptions, type Why, type WhyOptions, why } from "./why.ts";
