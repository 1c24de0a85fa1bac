// The small inputs of test/cases, each named for what is particular to it.
import { readFileSync } from "node:fs";
import { calls, json } from "./run.ts";

/** A name without an extension is that of a text. */
export const casePath = (name) => `test/cases/${/\.(gz|dat|bin|txt)$/.test(name) ? name : `${name}.txt`}`;
export const readCase = (name) => readFileSync(casePath(name));
export const caseRows = (command, ...names) => json(`${command} --json ${names.map(casePath).join(" ")}`).rows;
export const caseRow = (command, name, wanted) => caseRows(command, name).find((found) => found.name === wanted);
export const callsInCase = (name, options = {}) => calls(readCase(name), options);
export const callInCase = async (file, name) => (await callsInCase(file)).find((call) => call.name === name);

/** The depth, the name and the duration of each call. */
export const shapeOf = async (input) =>
  (await calls(input)).map(({ name, depth, durationNs }) => `${depth} ${name} ${durationNs}`);
