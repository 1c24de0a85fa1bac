#!/usr/bin/env node
// Loads the command with the bytecode that the build has saved for this Node, which takes half as long as compiling it.
const { existsSync, readFileSync } = require("node:fs");
const { dirname } = require("node:path");
const { Script } = require("node:vm");

const filename = require.resolve("../dist/cli.cjs");
exports.cache = `${filename}.${process.arch}-${process.version}.cache`;
exports.script = new Script(`(function (require, __dirname) {${readFileSync(filename, "utf8")}\n})`, {
  filename,
  cachedData: existsSync(exports.cache) ? readFileSync(exports.cache) : undefined,
});
exports.script.runInThisContext()(require, dirname(filename));
