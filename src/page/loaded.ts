// Unpacks the page's trace. Every file that imports this one runs after that.

import type { BlockKind } from "../output/page/page-data.ts";
import { PackedTrace } from "./packed-trace.ts";

async function inflated({ textContent }: Element): Promise<Uint8Array> {
  const text = atob(textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

const blocksOf = (kind: BlockKind): Promise<Uint8Array[]> =>
  Promise.all(Array.from(document.querySelectorAll(`script.${kind}`), inflated));

export const packed = new PackedTrace({
  head: await blocksOf("head"),
  profile: await blocksOf("profile"),
  sources: await blocksOf("sources"),
  calls: await blocksOf("calls"),
  events: await blocksOf("events"),
});

export const { table, trace, head } = packed;
