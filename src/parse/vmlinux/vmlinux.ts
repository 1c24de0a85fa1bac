// The main file of parse/vmlinux/, which takes names, types and source lines from the kernel that `--vmlinux` names.

import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { describeSystemError, TraceError } from "../../base/errors.ts";
import type { Diagnostics } from "../../model/diagnostics.ts";
import type { Fn } from "../../model/symbols.ts";
import type { KernelBuild } from "../reader-settings.ts";
import { ElfFile } from "./elf-file.ts";
import { FunctionTable } from "./function-table.ts";
import { isSymbolList, SymbolList } from "./symbol-list.ts";

/** Functions that every kernel has, spread over its code. Two builds hardly ever have them equally far apart. */
const LANDMARKS = ["do_exit", "vfs_read", "kernel_clone", "sock_sendmsg", "schedule"];
/** Frames such as `softirq:RCU` and `sys_read` are made of events, and are no functions. */
const FUNCTION_NAME = /^(?!sys_|syscall_\d|0x|(?:irq|softirq|timer|hrtimer|workqueue)$)[\w.$]+$/;
const MODULE_FILE = /^(.+)\.ko(?:\.debug)?$/;

/** The paths of a folder's modules, by the names that the kernel gives them, which have `_` for `-`. */
function findModules(folder: string): Map<string, string> {
  const found = new Map<string, string>();
  const visit = (path: string): void => {
    // Links are not followed: `build` and `source` lead to whole trees.
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      const name = MODULE_FILE.exec(entry.name)?.[1];
      if (entry.isDirectory()) visit(join(path, entry.name));
      else if (name !== undefined) found.set(name.replaceAll("-", "_"), join(path, entry.name));
    }
  };
  try {
    visit(folder);
  } catch (error) {
    throw new TraceError(`--modules ${folder}: ${describeSystemError(error) ?? error}`);
  }
  return found;
}

/** The kernel that the user says was traced, with its modules. */
export class Vmlinux implements KernelBuild {
  readonly functions: FunctionTable;
  private readonly modulePaths: ReadonlyMap<string, string> | null;
  private readonly modules = new Map<string, FunctionTable | null>();
  /** The module of each function. A name that several modules have has null. */
  private modulesByFunction: Map<string, string | null> | null = null;
  /** A trace.dat has shown that this is its kernel. */
  private isConfirmed = false;

  constructor(
    readonly path: string,
    modulesFolder: string | undefined,
    private readonly diagnostics: Diagnostics,
  ) {
    this.functions = new FunctionTable(isSymbolList(path) ? new SymbolList(path) : new ElfFile(path));
    this.modulePaths = modulesFolder === undefined ? null : findModules(modulesFolder);
  }

  btf(): Buffer | null {
    const { file } = this.functions;
    return file.contentsOf(file.section(".BTF"));
  }

  /** The file that has `fn`, if it is at hand. */
  tableOf({ name, module }: Fn): FunctionTable | null {
    const home = module ?? (this.functions.has(name) || !FUNCTION_NAME.test(name) ? null : this.moduleWith(name));
    if (home === null) return this.functions;
    if (!this.modules.has(home)) {
      const path = this.modulePaths?.get(home);
      this.modules.set(home, path === undefined ? null : this.readModule(path));
    }
    return this.modules.get(home) ?? null;
  }

  checkAgainst(release: string | null, addressOf: (name: string) => bigint | null): void {
    const own = /^Linux version (\S+)/.exec(this.functions.banner ?? "")?.[1];
    if (own === undefined) return;
    if (release !== null && release !== own)
      throw new TraceError(`it is a trace of Linux ${release}, but ${this.path} is Linux ${own}`);
    const shifts = LANDMARKS.flatMap((name) => {
      const [traced, built] = [addressOf(name), this.functions.named(name)?.address];
      return traced && built ? traced - built : [];
    });
    if (new Set(shifts).size > 1)
      throw new TraceError(`it is a trace of another build than ${this.path}: the functions lie at other addresses`);
    this.isConfirmed = shifts.length > 1;
  }

  /** Text does not say which kernel it is from, but names that the file lacks give a wrong one away. */
  reportMissing(traced: Iterable<Fn>): void {
    const own = [...traced].filter(({ module, name }) => module === null && FUNCTION_NAME.test(name));
    const missing = own.filter(({ name }) => !this.functions.has(name) && !this.modulesByFunction?.has(name));
    if (missing[0] !== undefined && !this.isConfirmed) {
      this.diagnostics.notice(
        "otherKernel",
        basename(this.path),
        missing.length,
        own.length,
        missing[0].name,
        this.modulesByFunction !== null,
      );
    }
    const absent = [...this.modules].flatMap(([name, table]) => (table === null ? name : []));
    if (absent.length > 0)
      this.diagnostics.notice(this.modulePaths === null ? "modulesNotNamed" : "modulesNotFound", absent);
  }

  /** Reads a module's file, or leaves a notice. It happens in the middle of a graph, which it should not end. */
  private readModule(path: string): FunctionTable | null {
    try {
      return new FunctionTable(new ElfFile(path));
    } catch (error) {
      if (!(error instanceof TraceError)) throw error;
      this.diagnostics.notice("unreadableModule", error.message);
      return null;
    }
  }

  /** trace-cmd and the function tracer print no `[module]`, so then all modules must be looked into. */
  private moduleWith(name: string): string | null {
    if (this.modulePaths === null) return null;
    if (this.modulesByFunction === null) {
      const owners = new Map<string, string | null>();
      for (const [module, path] of this.modulePaths)
        for (const one of this.readModule(path)?.all ?? []) owners.set(one.name, owners.has(one.name) ? null : module);
      this.modulesByFunction = owners;
    }
    return this.modulesByFunction.get(name) ?? null;
  }
}
