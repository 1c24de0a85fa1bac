import assert from "node:assert";

/** Throws unless each task's opens and closes match, at the same indentation. Takes the output of `--order task`. */
export function assertBalanced(graph) {
  const open = [];
  for (const line of graph.split("\n")) {
    const indent = line.search(/\S/);
    if (line.startsWith("------8<")) assert.deepEqual(open, [], "a task ends inside a call");
    else if (/^ *> /.test(line)) assert.equal(open.pop(), indent, `unmatched close: ${line}`);
    else if (indent >= 0 && !/^ *\/\* /.test(line)) {
      assert(indent > (open.at(-1) ?? -1), `not inside its caller: ${line}`);
      if (/\) <(?: \/\* [^|]* \*\/)?$/.test(line)) open.push(indent);
    }
  }
  assert.deepEqual(open, [], "the graph ends inside a call");
}
