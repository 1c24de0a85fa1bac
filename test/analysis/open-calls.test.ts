import { expect, test } from "vitest";
import { OpenCalls } from "../../src/analysis/events/open-calls.ts";
import { CallConsumer } from "../../src/model/call-sink.ts";
import { Trace } from "../../src/model/trace.ts";
import { callPipeline } from "../../src/run/call-pipeline.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { evidenceTap } from "../../src/run/stored-trace.ts";
import { kernelText, withTask } from "../support/printers.ts";
import { stream } from "../support/run.ts";

test.each([[[]], [["fast-loop"]]])(
  "an open call holds the locks that it has not released (without %j)",
  async (without) => {
    const inStep = (name, address) => `  step {\n    other 1\n    ${name}_${address} 1\n  } 3\n`;
    const inPairs = (inStep("mutex_lock", "0x30") + inStep("mutex_unlock", "0x30")).repeat(400);
    const returned = `top {\n${inStep("mutex_lock", "0x40")}} 9\n`;
    const open = `top {\n${inStep("mutex_lock", "0x10")}${inPairs}${inStep("mutex_lock", "0x20")}`;
    const text = withTask(kernelText(returned + open)).replace(/_(0x\w+)\(\)/g, "(lock=$1)");
    const [trace, calls] = [new Trace(), new OpenCalls()];
    const tap = evidenceTap(
      trace,
      {},
      () => {},
      (call) => calls.add(call),
    );
    const pipeline = callPipeline(trace, {}, new CallConsumer(), { tap });
    for await (const _ of readInputs([stream(text, [4000])], trace, pipeline, { without }));
    expect(calls.heldLocks().map(({ pid, address }) => [pid, address])).toEqual([
      [7, 0x10n],
      [7, 0x20n],
    ]);
  },
);
