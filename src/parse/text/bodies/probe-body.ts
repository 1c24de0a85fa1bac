import type { TraceEvent } from "../../../model/event.ts";
import type { TraceRecord } from "../../../model/record.ts";
import type { Symbols } from "../../../model/symbols.ts";
import { JoinedFields, PrintedValue } from "../../../model/value.ts";
import { type CodePlace, type Probes, resultOf } from "../../probes.ts";
import { placeAt } from "./code-places.ts";
import { printedArguments } from "./event-fields.ts";

// (vfs_read+0x0/0x340) n=0x10          (ksys_read+0x6d/0xf0 <- vfs_read) arg1=0x10
const PROBE =
  /^\(([^()\s]+(?: \[[\w-]+\])?)(?: <[\da-f]+>)?(?: <- ([^()\s]+(?: \[[\w-]+\])?)(?: <[\da-f]+>)?)?\)(?: +(.*))?$/;
const ADDRESS = /^(?:0x[\da-f]+|(?=[a-f]*\d)[\da-f]{3,16})$/;

const codePlaceAt = (symbols: Symbols, location: string): CodePlace =>
  ADDRESS.test(location) ? { address: BigInt(`0x${location.replace(/^0x/, "")}`) } : placeAt(symbols, location);

/** Makes an entry or a return of a probe that is printed as its fields: `__probe_func=0xffffffff81234560 ...`. */
export function readRawProbe(symbols: Symbols, probes: Probes, { fields }: TraceEvent, record: TraceRecord): void {
  const [ip, fn, returnIp] = ["__probe_ip", "__probe_func", "__probe_ret_ip"].map((name) => fields.get(name)?.text);
  const values = new JoinedFields(new Map([...fields].filter(([name]) => !name.startsWith("__probe_"))), " ");
  if (ip !== undefined) probes.entry(codePlaceAt(symbols, ip), values.fields.size > 0 ? values : null, record);
  else if (fn !== undefined && returnIp !== undefined) {
    probes.exit(codePlaceAt(symbols, fn), codePlaceAt(symbols, returnIp), resultOf(values), record);
  }
}

/** Makes an entry or a return of `record`, where `text`, the body of its event, is that of a probe. */
export function readProbeBody(symbols: Symbols, probes: Probes, text: string, record: TraceRecord): void {
  const [, first, second, values] = PROBE.exec(text) ?? [];
  if (first === undefined) return;
  const place = (location: string): CodePlace => codePlaceAt(symbols, location);
  if (second === undefined) {
    // trace-cmd's kmem plugin also starts with "(f+0x2c)", but a probe has the size too.
    if (ADDRESS.test(first) || first.includes("/")) probes.entry(place(first), printedArguments(values), record);
    return;
  }
  // The kernel prints (caller <- function). trace-cmd and perf print the reverse, in bare hex.
  const reversed = ADDRESS.test(first) && !first.startsWith("0x");
  const [probed, caller] = reversed ? [first, second] : [second, first];
  const retval = values === undefined ? null : new PrintedValue(/^\w+=(\S+)$/.exec(values)?.[1] ?? values);
  probes.exit(place(probed), place(caller), retval, record);
}
