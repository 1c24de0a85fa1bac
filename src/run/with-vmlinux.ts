import type { RecordSink } from "../model/record-sink.ts";
import type { Trace } from "../model/trace.ts";
import type { KernelBuild } from "../parse/reader-settings.ts";
import { type Btf, readBtf } from "../parse/symbols/btf.ts";
import { AddressNames } from "../parse/vmlinux/address-names.ts";
import { DebugLines } from "../parse/vmlinux/debug-lines.ts";
import { Vmlinux } from "../parse/vmlinux/vmlinux.ts";
import { VoidReturns } from "../parse/vmlinux/void-returns.ts";

export interface VmlinuxOptions {
  /** The kernel that was traced, uncompressed. It gives types, names for addresses and, with `source`, lines. */
  readonly vmlinux?: string | undefined;
  /** A folder with the modules of that kernel. */
  readonly modules?: string | undefined;
  /** Look calls up in the source. A string is the top of the source tree on this machine. */
  readonly source?: boolean | string | undefined;
}

/** Gives `trace` what a vmlinux knows, and puts the stages that use it before `next`. `end` follows the last record. */
export function withVmlinux(
  trace: Trace,
  path: string,
  { modules, source }: VmlinuxOptions,
  next: RecordSink,
): { readonly kernelBuild: KernelBuild; readonly sink: RecordSink; end(): void } {
  const { diagnostics, symbols } = trace;
  const vmlinux = new Vmlinux(path, modules, diagnostics);
  const lines = source ? new DebugLines(vmlinux, source === true ? null : source, diagnostics) : null;
  let types: Btf | null | undefined;
  const loadTypes = (): Btf | null => {
    if (types === undefined) types = readBtf(vmlinux.btf(), path, diagnostics);
    return types;
  };
  trace.sources = lines;
  return {
    kernelBuild: vmlinux,
    sink: new AddressNames(trace, vmlinux.functions, new VoidReturns(symbols, loadTypes, next)),
    end() {
      lines?.close();
      vmlinux.reportMissing(symbols.all());
    },
  };
}
