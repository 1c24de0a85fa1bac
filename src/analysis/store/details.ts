import type { Codec } from "../../base/packer.ts";
import type { Call } from "../../model/call.ts";
import { FIELD_LISTS, NOTES, VALUES } from "../../model/codecs.ts";
import type { Note } from "../../model/note.ts";

/** What few calls have, or what does not fit a column. A call without these only ran, and has no arguments. */
export type Details = Pick<
  Call,
  "args" | "retval" | "caller" | "callerOffset" | "sleptNs" | "offCpuNs" | "irqNs" | "parent"
>;

export const DETAILS_AND_NOTES: Codec<Details | Note> = {
  pack(out, item) {
    out.boolean("content" in item);
    if ("content" in item) {
      NOTES.pack(out, item);
      return;
    }
    FIELD_LISTS.pack(out, item.args);
    VALUES.pack(out, item.retval);
    out.shared(item.caller);
    out.number(item.callerOffset);
    out.number(item.sleptNs);
    out.number(item.offCpuNs);
    out.number(item.irqNs);
    out.shared(item.parent);
  },
  unpack(from) {
    if (from.boolean()) return NOTES.unpack(from);
    return {
      args: FIELD_LISTS.unpack(from),
      retval: VALUES.unpack(from),
      caller: from.shared(),
      callerOffset: from.numberOrNull(),
      sleptNs: from.numberOrNull(),
      offCpuNs: from.numberOrNull(),
      irqNs: from.numberOrNull(),
      parent: from.shared(),
    };
  },
};
