import { kernelText } from "./printers.ts";

/**
 * The text of a machine whose tracer adds `insideNs` to each call, and `outsideNs` to its caller. A call is
 * `{ name, ns, children }`, with its true self time.
 */
export function withTracerCost(roots, { insideNs, outsideNs, tickNs = 1 }) {
  const lines = [];
  const run = ({ name, ns = 0, children = [] }, depth) => {
    const indent = "  ".repeat(depth);
    if (children.length > 0) lines.push(`${indent}${name} {`);
    const shownNs = children.reduce((sum, child) => sum + run(child, depth + 1) + outsideNs, ns + insideNs);
    lines.push(`${indent}${children.length > 0 ? "}" : name} ${(shownNs - (shownNs % tickNs)) / 1000}`);
    return shownNs;
  };
  for (const root of roots) run(root, 0);
  return kernelText(`${lines.join("\n")}\n`);
}
