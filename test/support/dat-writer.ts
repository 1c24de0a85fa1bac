import { deflateSync } from "node:zlib";

const PAGE_SIZE = 256;

/** Event IDs and offsets are deliberately unlike any kernel's, as the reader must take them from the file. */
const BASIC_FORMATS = {
  funcgraph_entry: [
    ["int", "depth", 4],
    ["unsigned long", "func", "long"],
  ],
  funcgraph_exit: [
    ["unsigned long", "func", "long"],
    ["u64", "rettime", 8],
    ["int", "depth", 4],
    ["u64", "calltime", 8],
  ],
  bprint: [
    ["unsigned long", "ip", "long"],
    ["const char *", "fmt", "long"],
    ["u32", "buf[]", 0],
  ],
  kernel_stack: [
    ["int", "size", 4],
    ["unsigned long", "caller[]", 0],
  ],
  demo: [
    ["char", "comm[8]", 8],
    ["int", "delta", 4],
    ["void *", "ptr", "long"],
    ["__data_loc char[]", "path", 4],
  ],
};
/** As a kernel with funcgraph-retval has it. */
export const WITH_RETVAL = { funcgraph_exit: [...BASIC_FORMATS.funcgraph_exit, ["unsigned long", "retval", "long"]] };

/**
 * Writes a trace.dat. Each buffer is a list of records `{ cpu, pid, flags, timeNs, name, fields, tail, lost }`, in
 * which a function is given by its name, and `tail(pack)` gives what follows the fixed fields.
 */
export function writeDat(
  buffers,
  {
    version = 7,
    compression = "none",
    littleEndian = true,
    longSize = 8,
    clock = "local",
    options = [],
    formats = {},
    printFormats = {},
    btf = null,
    variables = [],
  } = {},
) {
  const FORMATS = { ...BASIC_FORMATS, ...formats };
  const idOf = (name) => 70 + Object.keys(FORMATS).indexOf(name);
  const int = (size, value) => {
    const bytes = Buffer.from(
      BigInt.asUintN(size * 8, BigInt(value))
        .toString(16)
        .padStart(size * 2, "0"),
      "hex",
    );
    return littleEndian ? bytes.reverse() : bytes;
  };
  const join = (...parts) => Buffer.concat(parts.flat(9).map((part) => Buffer.from(part)));
  const sized = (size, text) => [int(size, Buffer.from(text).length), text];
  const symbols = new Map();
  const address = (name) => {
    if (!symbols.has(name))
      symbols.set(name, (longSize === 8 ? 0xffffffff81000000n : 0xc1000000n) + BigInt(symbols.size * 0x100));
    return symbols.get(name) + 4n;
  };
  const sizeOf = (size) => (size === "long" ? longSize : size);

  const payload = ({ name, pid, flags = 0, fields, tail }) => {
    const values = FORMATS[name].map(([, declared, size]) => {
      const value = fields[declared.replace(/\[.*/, "")] ?? 0;
      if (size === 0) return [];
      if (declared.includes("[")) return Buffer.from(value.padEnd(size, "\0"));
      return int(sizeOf(size), typeof value === "string" ? address(value) : value);
    });
    const bytes = join(
      int(2, idOf(name)),
      int(1, flags),
      int(1, 0),
      int(4, pid),
      values,
      tail?.({ int, address, longSize }) ?? [],
    );
    return join(bytes, Buffer.alloc(-bytes.length & 3));
  };
  const header = (type, delta) => int(4, littleEndian ? delta * 32 + type : type * 2 ** 27 + delta);
  const pagesOf = (records) => {
    const pages = [];
    let previousNs = 0;
    for (const record of records) {
      const data = payload(record);
      if (!pages.at(-1) || record.lost || pages.at(-1).data.length + data.length + 40 > PAGE_SIZE) {
        pages.push({ baseNs: record.timeNs, lost: record.lost, data: Buffer.alloc(0) });
        previousNs = record.timeNs;
      }
      const delta = record.timeNs - previousNs;
      const extend = delta < 2 ** 27 ? [] : [header(30, delta % 2 ** 27), int(4, Math.floor(delta / 2 ** 27))];
      const own = extend.length > 0 ? 0 : delta;
      const head = data.length > 40 ? [header(0, own), int(4, data.length + 4)] : header(data.length / 4, own);
      pages.at(-1).data = join(pages.at(-1).data, extend, head, data);
      previousNs = record.timeNs;
    }
    return pages.map(({ baseNs, lost, data }) => {
      const page = join(
        int(8, baseNs),
        int(longSize, data.length - (lost ? 2 ** 30 : 0)),
        data,
        int(longSize, lost ?? 0),
      );
      return join(page, Buffer.alloc(PAGE_SIZE - page.length, 0xaa));
    });
  };
  const cpuCount = 1 + Math.max(...buffers.flat().map(({ cpu }) => cpu));
  const pages = buffers.map((records) =>
    Array.from({ length: cpuCount }, (_, cpu) => pagesOf(records.filter((record) => record.cpu === cpu))),
  );

  const describe = (fields) => {
    let offset = 0;
    return fields
      .map(([type, name, size]) => {
        offset += sizeOf(size);
        return `\tfield:${type} ${name};\toffset:${offset - sizeOf(size)};\tsize:${sizeOf(size)};\tsigned:${Number(type === "int")};\n`;
      })
      .join("");
  };
  const common = [
    ["unsigned short", "common_type", 2],
    ["unsigned char", "common_flags", 1],
    ["unsigned char", "common_preempt_count", 1],
    ["int", "common_pid", 4],
  ];
  const format = (name) =>
    sized(
      8,
      `name: ${name}\nID: ${idOf(name)}\nformat:\n${describe([...common, ...FORMATS[name]])}\nprint fmt: ${printFormats[name] ?? '""'}\n`,
    );
  const table = [...symbols]
    .reverse()
    .map(
      ([name, at]) =>
        `${at.toString(16).padStart(longSize * 2, "0")} ${variables.includes(name) ? "d" : "T"} ${name.replace(" ", "\t")}\n`,
    );
  const comms = new Map(buffers.flat().map(({ pid, comm }) => [pid, `${pid} ${comm}\n`]));
  const events = Object.keys(FORMATS).slice(4);
  const blocks = [
    join(
      "header_page\0",
      sized(
        8,
        describe([
          ["u64", "timestamp", 8],
          ["local_t", "commit", "long"],
        ]),
      ),
      "header_event\0",
      sized(8, ""),
    ),
    join(int(4, 4), ["funcgraph_entry", "funcgraph_exit", "bprint", "kernel_stack"].map(format)),
    join(int(4, 1), "test\0", int(4, events.length), events.map(format)),
    join(sized(4, table.join(""))),
    join(sized(4, '0x1234 : "n=%d at %ps of %-4s|%#llx\\n"\n')),
    join(sized(8, [...comms.values()].join(""))),
  ];

  let file = join(
    [Buffer.from([0x17, 0x08, 0x44])],
    `tracing${version}\0`,
    [Buffer.from([littleEndian ? 0 : 1, 8])],
    int(4, PAGE_SIZE),
  );
  const append = (...parts) => {
    const offset = file.length;
    file = join(file, parts);
    return offset;
  };
  const patch = (at, ...parts) => join(parts).copy(file, at);
  const option = (id, ...parts) => [int(2, id), sized(4, join(parts))];
  const extraOptions = options.map(([id, text]) => option(id, text));

  if (version === 6) {
    append(blocks, int(4, cpuCount), "options  \0", extraOptions);
    const links = buffers.slice(1).map((_, index) => append(option(3, int(8, 0), `side${index}\0`)) + 6);
    append(option(4, ""), int(2, 0));
    for (const [index, cpus] of pages.entries()) {
      const start = append("flyrecord\0", Buffer.alloc(16 * cpuCount), sized(8, `global [${clock}]\n`));
      if (index > 0) patch(links[index - 1], int(8, start));
      for (const [cpu, data] of cpus.entries())
        patch(start + 10 + 16 * cpu, int(8, append(data)), int(8, data.length * PAGE_SIZE));
    }
    return file;
  }

  const isPacked = compression !== "none";
  const pack = (bytes) => [int(4, deflateSync(bytes).length), int(4, bytes.length), deflateSync(bytes)];
  const section = (id, packed, content) =>
    append(int(2, id), int(2, Number(packed)), int(4, 0), sized(8, join(content)));
  const link = append(`${compression}\x001.0\0`, int(8, 0)) + compression.length + 5;
  const blockOptions = blocks.map((block, index) =>
    option(16 + index, int(8, section(16 + index, isPacked, isPacked ? pack(block) : block))),
  );
  if (btf !== null) blockOptions.push(option(23, int(8, section(23, false, btf))));
  const first = section(0, false, [blockOptions, extraOptions, option(99, "unknown"), option(0, int(8, 0))]);
  const nextLink = file.length - 8;
  const bufferOptions = pages.map((cpus, index) => {
    const start = section(3, isPacked, []);
    const entries = cpus.flatMap((data, cpu) => {
      const bytes = join(isPacked ? [int(4, data.length), data.map(pack)] : data);
      return data.length === 0 ? [] : [[int(4, cpu), int(8, append(bytes)), int(8, bytes.length)]];
    });
    return option(
      3,
      int(8, start),
      index > 0 ? `side${index}\0` : "\0",
      `${clock}\0`,
      int(4, PAGE_SIZE),
      int(4, entries.length),
      entries,
    );
  });
  patch(nextLink, int(8, section(0, false, [bufferOptions, option(0, int(8, 0))])));
  patch(link, int(8, first));
  return file;
}

/** From the records of random-trace.ts. */
export const graphRecords = (records) =>
  records.map(({ isExit, call, task, cpu, timeNs }) => ({
    cpu,
    pid: task.pid,
    comm: task.comm,
    timeNs,
    name: isExit ? "funcgraph_exit" : "funcgraph_entry",
    fields: { func: call.label, depth: call.depth, calltime: call.startNs, rettime: timeNs },
  }));

/** Little-endian BTF. Each function is `[name, returned type, { parameter: type }]`, of the types named in here. */
export function writeBtf(functions) {
  let strings = "\0";
  const name = (text) => {
    strings += `${text}\0`;
    return strings.length - text.length - 1;
  };
  const ids = { void: 0, int: 1, pointer: 2, state: 3, size_t: 5 };
  const words = [
    [name("int"), 1 << 24, 4, (1 << 24) | 32],
    [0, 2 << 24, 0],
    [name("state"), (6 << 24) | 2, 4, name("IDLE"), 0, name("BUSY"), 1],
    [name("unsigned long"), 1 << 24, 8, 64],
    [name("size_t"), 8 << 24, 4],
  ];
  for (const [fn, returned, parameters] of functions) {
    const members = Object.entries(parameters).map(([parameter, type]) => [name(parameter), ids[type]]);
    words.push([0, (13 << 24) | members.length, ids[returned], ...members.flat()]);
    words.push([name(fn), 12 << 24, words.length]);
  }
  const types = words.flat();
  const header = [0x1eb9f, 24, 0, 4 * types.length, 4 * types.length, strings.length];
  return Buffer.concat([Buffer.from(Uint32Array.from([...header, ...types]).buffer), Buffer.from(strings)]);
}
