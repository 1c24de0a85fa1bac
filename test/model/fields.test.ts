// Each of these fails when a field has been added to a call or a record, and forgotten where all fields are named.
import { expect, test } from "vitest";
import { CallSum } from "../../src/analysis/shorten/call-sum.ts";
import { CallStore } from "../../src/analysis/store/call-store.ts";
import { ObjectTable, Packer } from "../../src/base/packer.ts";
import { Pager } from "../../src/base/pager.ts";
import { restoredCall } from "../../src/model/call.ts";
import { CallConsumer } from "../../src/model/call-sink.ts";
import { CALLS, RECORDS } from "../../src/model/codecs.ts";
import { TraceRecord } from "../../src/model/record.ts";
import { Tee } from "../../src/model/tee.ts";
import { Trace } from "../../src/model/trace.ts";
import { callPipeline } from "../../src/run/call-pipeline.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { CALL_WORDS, CallSlots } from "../../src/stack/call-slots.ts";
import { SpareSlots } from "../../src/stack/step-page.ts";
import { fieldsOf } from "../support/call-fields.ts";
import { stream } from "../support/run.ts";
import { withTracerCost } from "../support/traced-cost.ts";

/** Gives each field a value that no other has. */
const marked = (object) => Object.assign(object, ...Object.keys(object).map((name) => ({ [name]: Symbol(name) })));

test("a copy of a call has every field", () => {
  const call = marked(restoredCall(null, {}));
  expect(call.with({ depth: 3 })).toEqual({ ...call, depth: 3 });
});

test("a copy of a record has every field", () => {
  const record = marked(new TraceRecord());
  expect(record.copy()).toEqual(record);
});

test.each([
  ["call", CALLS, () => restoredCall(null, {})],
  ["record", RECORDS, () => new TraceRecord()],
])("the temporary file gets every field of a %s", (_, codec, create) => {
  const item = create();
  const unread = new Set(Object.keys(item));
  const watched = new Proxy(item, {
    get(target, name) {
      unread.delete(name);
      return target[name];
    },
  });
  codec.pack(new Packer(new ObjectTable()), watched);
  expect([...unread]).toEqual([]);
});

test("a call that waits in the queue keeps every field, but for its objects and those that later stages set", () => {
  const call = restoredCall(null, {});
  const unread = new Set(Object.keys(call));
  const watched = new Proxy(call, {
    get(target, name) {
      unread.delete(name);
      return target[name];
    },
  });
  new CallSlots(new Trace().symbols).write(new SpareSlots().take(CALL_WORDS), 0, watched);
  expect([...unread].sort().join(" ")).toBe(
    "args childNs children netNs netSelfNs omitted outer repeats retval selfNs sleptNs task waits",
  );
});

test.each([
  { depth: -1, entry: "inferred", exit: "untraced" },
  { depth: 900, line: 2 ** 33, startNs: 2 ** 50, endNs: 0, durationNs: 7, inIrq: true, offCpuNs: 0, comm: "a", cpu: 0 },
  { exit: "lost", partial: true, irqNs: 0, callerOffset: 0, flags: "d.h1.", cpu: 3, endCpu: 4 },
])("and gets them back: %o", (fields) => {
  const { symbols } = new Trace();
  const call = restoredCall(null, { ...fields, fn: symbols.fn("f"), caller: symbols.fn("g") });
  const [slots, memory] = [new CallSlots(symbols), new SpareSlots().take(2 + CALL_WORDS)];
  slots.write(memory, 2, call);
  expect(slots.read(memory, 2, null)).toEqual(call);
});

test("a reset record keeps nothing of the line before but its kind", () => {
  const record = marked(new TraceRecord());
  record.reset(0);
  expect(record).toEqual({ ...new TraceRecord(), kind: record.kind });
});

/** Between them, these calls give every field a value. A call is a subtree only at a depth that has been seen before. */
const TRACE =
  Array.from({ length: 60 }, (_, second) =>
    [
      "....1. |               |  top(fd=3) {",
      "d.h.1. |               |    do_IRQ() { /* <-top+0x10/0x80 */",
      "d.h.1. |               |      ack(irq=9) { /* <-do_IRQ+0x20/0x80 */",
      "d.h.1. |   1.000 us    |        mask(); /* ret=0x1 */",
      "d.h.1. |   3.000 us    |      } /* ack ret=0x0 */",
      "d.h.1. |   5.000 us    |    }",
      "....1. |   2.000 us    |    schedule();",
      "....1. |   9.000 us    |  }",
    ].map((rest, line) => `  ${100 + second}.00000${line} |   1)  a-7  |  ${rest}\n`),
  )
    .flat()
    .join("") +
  withTracerCost(
    Array.from({ length: 20 }, (_, n) => ({ name: `f${n}`, children: [{ name: `g${n}` }] })),
    { insideNs: 300, outsideNs: 400 },
  );

/** Notes each call that ends, and for those of subtrees that they were in one. */
class Collector extends CallConsumer {
  calls = [];
  expanded = [];

  leave(call) {
    this.calls.push(fieldsOf(call));
  }

  subtree(tree, level) {
    const before = this.calls.length;
    super.subtree(tree, level);
    this.expanded.push(...this.calls.slice(before));
  }
}

async function read(without) {
  const [trace, collector] = [new Trace(), new Collector()];
  const store = new CallStore(trace, new Pager());
  const pipeline = callPipeline(trace, {}, new Tee(collector, store), { needsCost: true });
  for await (const _ of readInputs([stream(TRACE, [5000])], trace, pipeline, { without }));
  return { collector, store };
}

const EMPTY = fieldsOf(restoredCall({ pid: null }, {}));
const neverSetIn = (calls) => Object.keys(EMPTY).filter((name) => calls.every((call) => call[name] === EMPTY[name]));

test("a call that is expanded from rows has every field that the nester gives it", async () => {
  const [fast, plain] = [(await read([])).collector, (await read(["fast-loop"])).collector];
  expect(fast.calls).toEqual(plain.calls);
  // A subtree is whole, never sleeps, and has been through no stage.
  expect(neverSetIn(fast.expanded)).toEqual(["entry", "sleptNs", "partial", "repeats", "omitted", "waits"]);
});

test("the store gives back every field of a call, but for those that nothing reads from it", async () => {
  const { collector, store } = await read([]);
  const replayed = new Collector();
  for (const root of store.roots()) root.replay(replayed);
  const kept = ({ line, endCpu, flags, ...fields }) => fields;
  expect(replayed.calls.map(kept)).toEqual(collector.calls.map(kept));
});

test("a folded line sums or compares every field of its calls, but for those that it takes from the first", () => {
  const call = restoredCall(null, {});
  const ofFirstCall = Object.keys(call).filter((name) => !(name in new CallSum(call)));
  expect(ofFirstCall.sort().join(" ")).toBe(
    "callerOffset children comm cpu depth endCpu endNs entry exit flags fn inIrq line outer partial sleptNs startNs task waits",
  );
});
