// The main file of output/page/, which packs a trace into one HTML file. The script that shows it is in src/page/.

import { createHash } from "node:crypto";
import { OpenCalls } from "../../analysis/events/open-calls.ts";
import { SystemEventFilter } from "../../analysis/filter/system-event-filter.ts";
import { StackCalls } from "../../analysis/tree/stack-calls.ts";
import { readAsset } from "../../base/assets.ts";
import { formatDuration } from "../../base/duration.ts";
import { Pager } from "../../base/pager.ts";
import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import type { Recording } from "../../model/task.ts";
import { Tee } from "../../model/tee.ts";
import type { Trace } from "../../model/trace.ts";
import { GraphWriter } from "../graph/graph-writer.ts";
import { remarksOn } from "../input-account.ts";
import { printable } from "../printable.ts";
import { CallLengths } from "./call-lengths.ts";
import { DeflatedBlocks } from "./deflated.ts";
import { LineLog } from "./line-log.ts";
import { LogStyle } from "./log-style.ts";
import { CallPacker } from "./pack-calls.ts";
import { EventPacker } from "./pack-notes.ts";
import type { BlockKind, PageHead } from "./page-data.ts";
import { type PageSize, rowsThatFit, type SizeSample } from "./page-size.ts";
import { PageProfiler } from "./profile-data.ts";

const MAX_PAGE_BYTES = 12_000_000;
/** The most that these two can take. The calls have all the rest. */
const [PROFILE_BYTES, EVENT_BYTES] = [2_000_000, 5_000_000];
/** Calls that are all alike deflate to nothing, and would still fill a browser's memory. */
const MAX_ROWS = 3_000_000;
/** The most that may wait in the temporary file. Only calls without a duration can come to as much. */
const MAX_LOG_BYTES = 2_000_000_000;
/** The try that has all calls goes on for as long as they would fit if the rest took only this share of the room. */
const LEAST_RATE = 0.5;

interface PageOrigin {
  readonly title: string;
  readonly commandLine: string;
  readonly sourceUrl: string | null;
}

/** The page is made to be sent on. A path stands before a line number, or begins a word with a slash. */
const withoutFolders = (text: string): string =>
  text.replace(/(?<=lines? |, )[^,()]*\/(?=[^/,()]+:\d)|(?<!\S)[~.]*\/\S*\//g, "");

/** One page that needs no network, and that has the trace itself. */
export class Page {
  readonly sink: CallSink;
  private readonly recordings = new Map<Recording, { readonly index: number; readonly calls: OpenCalls }>();
  private readonly events = new EventPacker(EVENT_BYTES, (recording) => this.factsOf(recording).index);
  private readonly pager = new Pager();
  private readonly log: LineLog;
  private readonly style: LogStyle;
  private readonly lengths: CallLengths;
  private readonly stackCalls: StackCalls;
  private readonly ofCalls: PageProfiler;
  private readonly ofStacks: PageProfiler;

  constructor(
    private readonly trace: Trace,
    private readonly origin: PageOrigin,
  ) {
    this.log = new LineLog(trace.symbols, this.pager);
    this.style = new LogStyle(trace, this.log, MAX_LOG_BYTES);
    const sections = { sectionOf: () => this.log, rest: () => [], close() {} };
    const writer = new GraphWriter(this.style, sections, { holdsRuns: true, followsCpu: true });
    this.lengths = new CallLengths(MAX_ROWS, writer);
    [this.ofCalls, this.ofStacks] = [new PageProfiler(trace), new PageProfiler(trace)];
    const calls = new Tee(new SystemEventFilter(trace, this.lengths), this.ofCalls.sink);
    this.sink = this.stackCalls = new StackCalls(trace, this.ofStacks.sink, calls);
  }

  /** These two take each note and each ended call, whatever the filters. */
  seeNote(note: Note): void {
    this.events.add(note);
  }

  seeCall(call: Call): void {
    this.factsOf(call.task.recording).calls.add(call);
  }

  /** Its text, once the sink has finished. */
  async pieces(): Promise<string[]> {
    const [{ diagnostics, clock }, { events, stackCalls }] = [this.trace, this];
    const [script, style] = [readAsset("page/main.js"), readAsset("page/main.css")];
    events.endBlock();
    // The timeline and the accounts have them.
    diagnostics.withdraw("eventsLeftOut");
    if (events.isCutShort) diagnostics.notice("pageEventsCut", clock.format(events.lastNs));
    if (stackCalls.isBetter) stackCalls.noticeUse();
    const profile = (stackCalls.isBetter ? this.ofStacks : this.ofCalls).pack(PROFILE_BYTES);
    const start = pageStart(script, style);
    const blocks = await this.packCalls(
      MAX_PAGE_BYTES - Buffer.byteLength(start + script) - events.blocks.bytes,
      profile,
    );
    this.pager.close();
    const all: Record<BlockKind, DeflatedBlocks> = { ...blocks, profile: await profile, events: events.blocks };
    const data = Object.entries(all).flatMap(([kind, { texts }]) =>
      texts.map((text) => `<script type="text/plain" class="${kind}">${text}</script>\n`),
    );
    return [start, ...data, `<script type="module">${script}</script>\n</html>\n`];
  }

  /**
   * Packs as many calls as fit: the longest, or where most have no duration, the first. They share their room with the
   * profile, which is deflated during the first try.
   */
  private async packCalls(
    sharedRoom: number,
    profile: Promise<DeflatedBlocks>,
  ): Promise<Record<"head" | "sources" | "calls", DeflatedBlocks>> {
    const [{ lengths, style }, { diagnostics, sources: lines }] = [this, this.trace];
    for (let rows = MAX_ROWS, room = sharedRoom, earlier: PageSize | null = null; ; ) {
      const leastNs = lengths.thresholdFor(Math.max(rows - lengths.untimed, rows / 2));
      const allRows = Math.min(rows, lengths.countFrom(leastNs));
      const isTooLarge = (sample: SizeSample): boolean => {
        const restBytes = sample.isTelling ? sample.restBytes(allRows) : 0;
        return rows > 0 && sample.bytes + (rows === MAX_ROWS ? LEAST_RATE : 1) * restBytes > room;
      };
      const packer = new CallPacker(this.trace, this.log, { leastNs, rows, isTooLarge });
      const [{ bytes: profileBytes }] = await Promise.all([profile, packer.pack()]);
      room = sharedRoom - profileBytes;
      const { sites } = packer;
      const sources = new DeflatedBlocks();
      if (lines !== null) sources.addJson(sites.contents(this.origin.sourceUrl));
      const endsEarly = packer.isCutShort || style.isCutShort;
      for (const kind of ["pageShortCalls", "pageEndsEarly", "pageSourceCut"] as const) diagnostics.withdraw(kind);
      if (leastNs > 0) diagnostics.notice("pageShortCalls", formatDuration(leastNs));
      if (endsEarly) diagnostics.notice("pageEndsEarly", packer.rows);
      if (sites.isCutShort) diagnostics.notice("pageSourceCut");
      const head = new DeflatedBlocks().addJson(this.headOf(packer, leastNs > 0 || endsEarly));
      const bytes = head.bytes + sources.bytes + packer.blocks.bytes;
      if ((bytes <= room && !packer.isGivenUp) || rows === 0) return { head, sources, calls: packer.blocks };
      const size = { rows: allRows, bytes: bytes + (packer.isGivenUp ? packer.sample.restBytes(allRows) : 0) };
      rows = rowsThatFit(room, size, earlier);
      earlier = size;
    }
  }

  private headOf(packer: CallPacker, lacksCalls: boolean): PageHead {
    const { diagnostics, clock, machine, cpuCount } = this.trace;
    const tasks = packer.tasks.map(({ task, rows }) => {
      const { pid, comm, cpu, recording } = task;
      return { pid, comm, cpu, recording: this.factsOf(recording).index, rows };
    });
    const lockNames = [...this.events.locks].flatMap((address) => {
      const name = machine.variableAt(address);
      return name === null ? [] : [[String(address), name]];
    });
    return {
      title: printable(this.origin.title),
      commandLine: printable(this.origin.commandLine),
      notices: remarksOn(diagnostics).map((remark) => printable(withoutFolders(remark))),
      origin: clock.firstNs === null ? null : clock.split(clock.firstNs),
      machine: machine.name,
      isDat: diagnostics.formats.has("dat"),
      isOfEvents: this.events.namesTracedTask && !this.trace.hasGraph,
      cpuCount,
      lockNames: Object.fromEntries(lockNames),
      recordings: Array.from(this.recordings, ([{ hasOnlyReturns }, { calls }]) => ({
        hasOnlyReturns,
        firstPid: calls.firstPid,
        heldLocks: calls.heldLocks().map((lock) => ({ ...lock, address: lock.address?.toString() ?? null })),
      })),
      tasks,
      lines: packer.lines,
      lacksCalls,
    };
  }

  private factsOf(recording: Recording): { readonly index: number; readonly calls: OpenCalls } {
    let facts = this.recordings.get(recording);
    if (facts === undefined) {
      facts = { index: this.recordings.size, calls: new OpenCalls() };
      this.recordings.set(recording, facts);
    }
    return facts;
  }
}

/** Traced text enters the page only in base64, and the script puts it on screen only as text. */
function pageStart(script: string, style: string): string {
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${createHash("sha256").update(script).digest("base64")}'`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>fgraph</title>
<style>${style}</style>
<body>
<p id="loading">This page unpacks a trace, and draws it with JavaScript.</p>
`;
}
