import { CallNode, subjectOf, type TreeItem } from "../../analysis/tree/call-node.ts";
import { withOmitted } from "../../analysis/tree/omitted.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import type { BlockStyle, Shape } from "./block-style.ts";
import { FAR_LINES, type RunHeading } from "./style.ts";

/** The call that `node` does nothing but wrap, as far as the excerpt shows. */
function wrapped({ items: children, level }: CallNode): CallNode | null {
  const [only] = children;
  return children.length === 1 && only instanceof CallNode && only.level === level + 1 ? only : null;
}

/**
 * Draws trees with each chain of wrappers on one line, and their closes on another. A chain takes one level of
 * indentation, and ends where either line would be too long:
 *
 *     __x64_sys_fsync() { do_fsync() {
 *       vfs_fsync_range() 63690us
 *       fput() 18us
 *     } 63763us } 63785us
 */
export class WrapperChains {
  constructor(
    private readonly style: BlockStyle,
    private readonly width: number,
    private readonly out: ByteBuffer,
  ) {}

  drawAll(roots: readonly TreeItem[]): void {
    let previous: RunHeading | null = null;
    for (const root of roots) {
      const { task, comm, cpu } = subjectOf(root);
      if (previous?.task !== task) {
        const heading: RunHeading = { task, comm: comm ?? task.comm, cpu: cpu ?? task.cpu };
        this.style.separator(this.out, heading, previous);
        previous = heading;
      }
      this.draw(root, 0);
    }
  }

  /** Draws a tree, and gives the number of its lines. The chains around it have saved `saved` levels. */
  private draw(item: TreeItem, saved: number): number {
    const { style, out } = this;
    const level = item.level - saved;
    if (!(item instanceof CallNode)) {
      style.note(out, item.note, Math.max(0, level));
      return 1;
    }
    const chain = this.chainFrom(item, level);
    const { items: children } = chain.at(-1) as CallNode;
    const call = withOmitted(item.call, item.omitted);
    const [first = "", last = ""] = chain.length > 1 ? this.linesOf(chain, level) : [];
    if (chain.length > 1) out.text(`${first}\n`);
    else if (children.length === 0) style.leaf(out, call, level);
    else style.open(out, call, level);
    if (children.length === 0) return 1;
    const lines = children.reduce((sum, child) => sum + this.draw(child, saved + chain.length - 1), 0);
    if (chain.length > 1) out.text(`${last}\n`);
    else style.close(out, call, level, lines >= FAR_LINES);
    return lines + 2;
  }

  private chainFrom(top: CallNode, level: number): CallNode[] {
    const chain = [top];
    for (let next = wrapped(top); next !== null; next = wrapped(next)) {
      if (this.linesOf([...chain, next], level).some((line) => line.length > this.width)) break;
      chain.push(next);
    }
    return chain;
  }

  /** The text of a chain: one line where it ends in a call without children, and otherwise two. */
  private linesOf(chain: readonly CallNode[], level: number): string[] {
    const pieces = (shape: Shape, nodes: readonly CallNode[]): string[] =>
      nodes.map(({ call, omitted }) => this.style.piece(shape, withOmitted(call, omitted)));
    const leaves = chain.filter(({ items }) => items.length === 0);
    const outer = chain.slice(0, chain.length - leaves.length);
    const [opens, closes] = [pieces("open", outer), pieces("close", outer).reverse()];
    const lines = leaves.length > 0 ? [[...opens, ...pieces("leaf", leaves), ...closes]] : [opens, closes];
    return lines.map((line) => "  ".repeat(level) + line.join(" "));
  }
}
