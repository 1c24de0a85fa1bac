import { WITH_RETVAL, writeBtf, writeDat } from "./dat-writer.ts";

const at = (timeNs, name, fields, tail?) => ({ cpu: 0, pid: 1, comm: "a", timeNs: 9e11 + timeNs, name, fields, tail });

/** A trace.dat with one event, whose fields are `state`, `flags`, `delta`, `site` and `path`. */
export const datWithEvent = (printFormat, fields = {}, options = {}) =>
  writeDat(
    [[at(0, "probe", { state: 2, flags: 0x45, delta: -3, site: "caller", path: 0x40028, ...fields }, () => ["abc\0"])]],
    {
      formats: {
        probe: [
          ["long", "state", 8],
          ["unsigned int", "flags", 4],
          ["int", "delta", 4],
          ["unsigned long", "site", 8],
          ["u32", "spare", 4],
          ["__data_loc char[]", "path", 4],
        ],
      },
      printFormats: { probe: printFormat },
      btf: BTF,
      ...options,
    },
  );

export const BTF = writeBtf([
  ["set_state", "void", { file: "pointer", state: "state" }],
  ["read_some", "int", { fd: "int", count: "size_t" }],
]);

/** Two calls with six saved registers each, and a return value. */
export function datWithArguments(btf = BTF) {
  const call = (timeNs, func, registers) => [
    at(timeNs, "funcgraph_entry", { func }, ({ int }) => [...registers, 7, 7, 7, 7].map((value) => int(8, value))),
    at(timeNs + 1000, "funcgraph_exit", { func, calltime: 0, rettime: 1000, retval: 5 }),
  ];
  const funcgraph_entry = [
    ["int", "depth", 8],
    ["unsigned long", "func", 8],
    ["unsigned long", "args[]", 0],
  ];
  return writeDat([[...call(0, "set_state", [0xf00, 1]), ...call(9000, "read_some", [-1, 16])]], {
    formats: { ...WITH_RETVAL, funcgraph_entry },
    btf,
  });
}

export const PRINT_FORMATS = [
  [
    'state=%s%s", REC->state & 0xff ? __print_flags(REC->state & 0xff, "|", { 1, "S" }, { 2, "D" }) : "R", REC->state & 256 ? "+" : ""',
    "state=D",
  ],
  ['flags=%s", __print_flags(REC->flags, "|", { (1 << 0) | (1 << 2), "BOTH" }, { 1, "ONE" })', "flags=BOTH|0x40"],
  ['%s", __print_symbolic(REC->state - 1, { IDLE, "idle" }, { BUSY, "busy" })', "busy"],
  ['%s", __print_symbolic(REC->flags, { 0, "none" })', "0x45"],
  [
    '%d %u %5d|%-4x|%04o %%", REC->delta, REC->delta, REC->delta, REC->flags, REC->flags',
    "-3 4294967293    -3|45  |0105 %",
  ],
  ['%lu %d", (unsigned long)(unsigned char)REC->delta, (int)(REC->flags >> 4) / 2 * -1', "253 -2"],
  ['from %ps: %s", (void *)REC->site, __get_str(path)', "from caller: abc"],
].map(([format, text]) => [`"${format}`, text]);
