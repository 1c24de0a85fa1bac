#!/usr/bin/env node
// Runs the command from the bytecode that the build has saved, which spares compiling it. Another Node finds none.
const { existsSync, readFileSync } = require("node:fs");
const { dirname } = require("node:path");
const { Script } = require("node:vm");

const filename = require.resolve("../dist/cli.js");
const cache = `${filename}.${process.platform}-${process.arch}-${process.version}.cache`;
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
new Script(readFileSync(filename, "utf8"), { filename, cachedData }).runInThisContext()(require, dirname(filename));
