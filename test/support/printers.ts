import fc from "fast-check";

const seconds = (ns, digits = 6) =>
  `${Math.floor(ns / 1e9)}.${String(ns % 1e9)
    .padStart(9, "0")
    .slice(0, digits)}`;
const micros = (ns, hasMark) => `${hasMark && ns > 1e4 ? (ns > 1e5 ? "!" : "+") : " "} ${(ns / 1000).toFixed(3)} us `;

function centred({ comm, pid }) {
  const label = `${comm}-${pid}`;
  const spare = Math.max(0, 14 - Buffer.byteLength(label));
  return " ".repeat(spare >> 1) + label + " ".repeat(spare - (spare >> 1));
}

const toggles = (...names) => fc.record(Object.fromEntries(names.map((name) => [name, fc.boolean()])));
export const kernelLayouts = toggles(
  "abstime",
  "cpu",
  "task",
  "flags",
  "duration",
  "marks",
  "tail",
  "retval",
  "newer",
  "overrun",
);
export const traceCmdLayouts = toggles("flags", "latency", "nanoseconds", "raw", "tail", "depth", "retval");
export const DEFAULT_LAYOUT = { cpu: true, duration: true, marks: true };
export const FULL_LAYOUT = { ...DEFAULT_LAYOUT, abstime: true, task: true, retval: true };

/** Prints as the kernel does: with its leaves, its banners, and its memory of what each CPU opened last. */
export function printKernel(records, layout) {
  const out = ["# tracer: function_graph", "#"];
  const [lastTask, opened, folded] = [[], [], new Set()];
  for (const [index, record] of records.entries()) {
    if (folded.has(record)) continue;
    const { isExit, call, task, cpu, timeNs } = record;
    const next = isExit ? null : records.find((later, at) => at > index && later.cpu === cpu);
    // A task that ran its children on other CPUs would have left the scheduler's records on this one.
    const isLeaf = next?.call === call && call.children.length === 0;
    if (isLeaf) folded.add(next);
    if (lastTask[cpu] && lastTask[cpu] !== task) {
      out.push(
        ` ${"-".repeat(42)}`,
        ` ${cpu}) ${centred(lastTask[cpu])} => ${centred(task)}`,
        ` ${"-".repeat(42)}`,
        "",
      );
    }
    lastTask[cpu] = task;

    opened[cpu] ??= [];
    const retval = layout.retval ? `${layout.newer ? "ret=" : "= "}${call.retval}` : "";
    const isNamed = layout.tail || layout.retval || opened[cpu][call.depth] !== call.label;
    opened[cpu][call.depth] = isExit || isLeaf ? null : call.label;
    let body = `${call.label}(${layout.newer ? "p=0xffff8881, s=(STRUCT)[0x1:0x2]" : ""})`;
    if (isExit) body = isNamed ? `} /* ${`${call.label} ${retval}`.trim()} */` : "}";
    else if (isLeaf) body += retval ? `; /* ${retval} */` : ";";
    else body += layout.newer ? " { /* <-g+0x1c/0x90 */" : " {";

    const columns = [
      layout.abstime && `${seconds(timeNs).padStart(12)} |  `,
      layout.cpu && ` ${cpu}) `,
      layout.task && `${centred(task)} | `,
      layout.flags && " d..1. | ",
      layout.duration && `${(isExit || isLeaf ? micros(call.durationNs, layout.marks) : "").padEnd(14)}|  `,
    ];
    out.push(columns.filter(Boolean).join("") + "  ".repeat(call.depth) + body);
    if (isExit && layout.overrun) out.push(" (Overruns: 0)");
  }
  return `${out.join("\n")}\n`;
}

/** With `foldsAcrossCpus`, as trace-cmd did before 3.3. */
export function printTraceCmd(records, layout, foldsAcrossCpus = false) {
  const out = ["cpus=4"];
  for (let index = 0; index < records.length; index++) {
    const { isExit, call, task, cpu, timeNs } = records[index];
    const next = records[index + 1];
    const isSame = next?.isExit && next.task.pid === task.pid && next.call.name === call.name;
    const isLeaf = !isExit && !layout.raw && isSame && (foldsAcrossCpus || next.cpu === cpu);
    const ended = isLeaf ? records[++index].call : isExit ? call : null;
    const who = `${" ".repeat(Math.max(0, (layout.latency ? 8 : 16) - Buffer.byteLength(task.comm)))}${task.comm}-${String(task.pid).padEnd(5)}`;
    const where = layout.latency ? `   ${cpu}d..1.` : ` [00${cpu}]${layout.flags ? " ...1." : ""}`;
    const event = `${isExit ? "funcgraph_exit:" : "funcgraph_entry:"}`.padEnd(22);
    let body = `func=${call.name} depth=${call.depth}`;
    if (layout.raw && isExit) body += ` calltime=0x${call.startNs.toString(16)} rettime=${timeNs.toString(16)}`;
    if (!layout.raw) {
      body = isExit ? `}${layout.tail ? ` /* ${call.name} */` : ""}` : `${call.name}()${isLeaf ? ";" : " {"}`;
      body += `${layout.depth ? ` (${call.depth})` : ""}${layout.retval && ended ? ` (ret=${ended.retval})` : ""}`;
      body = `${(ended ? micros(ended.durationNs, true) : "").padEnd(13)}|  ${"  ".repeat(call.depth)}${body}`;
    }
    out.push(`${who}${where}   ${seconds(timeNs, layout.nanoseconds ? 9 : 6)}: ${event}${body}`);
  }
  return `${out.join("\n")}\n`;
}

/** `steps` are such as "f {", "g 3" and "} 9", with times in microseconds, each indented as it is to be printed. */
export function kernelText(text, cpu = 0) {
  return text.replace(
    /^( *)(?:(\S+) \{|\} ([\d.]+)(?: (\S+))?|(\S+) ([\d.]+))$/gm,
    (_, indent, open, closeUs, named, leaf, leafUs) => {
      const us = closeUs ?? leafUs;
      const body = open ? `${open}() {` : leaf ? `${leaf}();` : named ? `} /* ${named} */` : "}";
      return ` ${cpu}) ${(us ? micros(Math.round(us * 1000), true) : "").padEnd(14)}|  ${indent}${body}`;
    },
  );
}

/** Adds a task column. Without one, the lines wait for a banner as objects, and so never take the fast loop. */
export const withTask = (text) => text.replace(/^ \d+\)/gm, "$&  a-7  |");

export const banner = (cpu, from, to) => ` ${"-".repeat(42)}\n ${cpu}) ${from} => ${to}\n ${"-".repeat(42)}\n\n`;

/** One line of the kernel's generic layout. `at` is in microseconds after the 100th second. */
/** A line of trace-cmd's graph: "|  f() {" for an entry, and "5|  }" for a return after 5us. */
export const timed = (task, cpu, at, text) =>
  event(
    task,
    cpu,
    at,
    text.replace(/^(\d*)\|/, (_, us) => `funcgraph_${us ? "exit" : "entry"}: ${us && `${us}.000 us`} |`),
  );

export const switched = (cpu, at, from, state, to) => {
  const [[fromComm, fromPid], [toComm, toPid]] = [from.split("-"), to.split("-")];
  return event(
    from,
    cpu,
    at,
    `sched_switch: prev_comm=${fromComm} prev_pid=${fromPid} prev_prio=120 prev_state=${state} ==> next_comm=${toComm} next_pid=${toPid} next_prio=120`,
  );
};

export const woke = (waker, cpu, at, task, targetCpu = 0) =>
  event(waker, cpu, at, `sched_waking: comm=${task.replace("-", " pid=")} prio=120 target_cpu=00${targetCpu}`).replace(
    " ..... ",
    " d..2. ",
  );

export const event = (task, cpu, at, text) =>
  `${task.padStart(20)}  [00${cpu}] ..... ${seconds(100e9 + at * 1000)}: ${text}\n`;
