import fc from "fast-check";
import { expect, test } from "vitest";
import { CallConsumer } from "../../src/model/call-sink.ts";
import { Trace } from "../../src/model/trace.ts";
import { callInfo } from "../../src/output/export/call-info.ts";
import { callPipeline } from "../../src/run/call-pipeline.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { graphRecords, writeDat } from "../support/dat-writer.ts";
import { kernelLayouts, printKernel } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { cli, stream } from "../support/run.ts";

/** All that the sink is told, in its order. */
async function steps(input, chunkSize, order, without = []) {
  const [trace, sink, told] = [new Trace(), new CallConsumer(), []];
  for (const path of without) trace.fastPaths.delete(path);
  sink.enter = (call, level) => void told.push(`${level} ${call.fn?.label} line ${call.line} <-${call.caller?.label}`);
  sink.leave = (call) => void told.push(JSON.stringify([callInfo(call, trace), call.endCpu, call.exit]));
  sink.leftCpu = (task) => void told.push(`pause ${task.pid}`);
  for await (const _ of readInputs(
    [stream(input, [chunkSize])],
    trace,
    callPipeline(trace, { maxHeld: 30 }, sink, { order }),
    {},
  ));
  return { told, findings: trace.diagnostics.findings() };
}

const holes = fc.array(fc.nat(), { maxLength: 4 });
const withHoles = (items, places) =>
  items.filter((_, index) => !places.some((place) => place % items.length === index + 1));
const inputs = fc.oneof(
  fc.tuple(machines, kernelLayouts, holes).map(([{ records }, layout, places]) =>
    printKernel(records, { ...layout, cpu: true, duration: true })
      .split("\n")
      .map((line, index, { length }) =>
        index > 1 && places.some((place) => place % length === index) ? ["", "CPU:0 [LOST 2 EVENTS]"][index % 2] : line,
      )
      .join("\n"),
  ),
  fc.tuple(machines, holes).map(([{ records }, places]) => writeDat([graphRecords(withHoles(records, places))])),
);

test("the fast loop nests as the nester does, whatever the size of a batch", () =>
  fc.assert(
    fc.asyncProperty(
      inputs,
      fc.constantFrom(150, 700, 1 << 16),
      fc.constantFrom("runs", "any"),
      async (input, chunkSize, order) => {
        expect(await steps(input, chunkSize, order)).toEqual(
          await steps(input, 1 << 16, order, ["scanner", "fast-loop"]),
        );
      },
    ),
  ));

test.each(["", "report --json", "tree --json"])(
  "leaves count the same as rows and as objects in fgraph %s",
  (command) => {
    for (const name of ["fsync-6.12.txt.gz", "lost-events.txt", "mkdir.txt"]) {
      const [fast, plain] = ["", "fast-loop"].map((FGRAPH_WITHOUT) =>
        cli(`${command} samples/${name}`, { env: { FGRAPH_WITHOUT } }),
      );
      expect(fast).toEqual(plain);
    }
  },
);
