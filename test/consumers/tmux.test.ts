import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { kernelText } from "../support/printers.ts";
import { cli, FGRAPH, scratch } from "../support/run.ts";
import { smallKernel } from "../support/small-kernel.ts";

const COMMAND = `${FGRAPH.join(" ")} browse`;

/** A shell in a terminal of 80 by 24, on a server of its own. */
function terminal(line) {
  const socket = `${scratch()}/socket`;
  const tmux = (...words) => execFileSync("tmux", ["-S", socket, "-f", "/dev/null", ...words], { encoding: "utf8" });
  tmux("new-session", "-d", "-x", "80", "-y", "24", "env PS1='$ ' bash --norc");
  onTestFinished(() => void tmux("kill-server"));
  const keys = (...names) => tmux("send-keys", ...names);
  const shows = (text) =>
    vi.waitFor(() => expect(tmux("capture-pane", "-p", "-J", "-S", "-200")).toMatch(text), { timeout: 20_000 });
  async function isRestored() {
    await vi.waitFor(
      () =>
        expect(tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag} #{pane_current_command}")).toBe(
          "0 1 1 bash\n",
        ),
      { timeout: 20_000 },
    );
    keys("stty -a | grep -o ' [-]*icanon' | sed s/^/mode/", "Enter");
    await shows(/mode icanon/);
  }
  keys(line, "Enter");
  return { tmux, keys, shows, isRestored };
}

test("it reads a pipe, follows a resize, and prints the chosen call on leaving", async () => {
  const { tmux, keys, shows, isRestored } = terminal(`cat samples/mkdir.txt | NO_COLOR=1 ${COMMAND}`);
  await shows(/report: .* 1\/\d+\n/);
  keys("/", "d_lookup", "Enter", "Enter", "Enter");
  await shows(/graph: mkdir-75/);
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are the colours
  expect(tmux("capture-pane", "-p", "-e")).not.toMatch(/\x1b\[3[1-7]m/);
  keys("Escape");
  await shows(/calls: /);
  tmux("resize-window", "-x", "100", "-y", "30");
  await shows(/^calls: .{89} 1\/\d\n(.*\n){28}Enter graph/m);
  keys("y", "q");
  await shows(/\$ fgraph -F \w*d_lookup\w* -p 75.*\n.*\n\w*d_lookup\w*\(\)/);
  await isRestored();
});

test("Ctrl-Z gives the terminal back, and fg takes it again", async () => {
  const { keys, shows, isRestored } = terminal(`${COMMAND} samples/mkdir.txt`);
  await shows(/report: /);
  keys("C-z");
  await isRestored();
  keys("fg", "Enter");
  await shows(/report: /);
  keys("Tab");
  await shows(/tree: /);
});

test.each([
  ["Ctrl-C", "", ({ keys }) => keys("C-c")],
  ["SIGTERM", "", ({ tmux }) => execFileSync("pkill", ["-P", tmux("display", "-p", "#{pane_pid}").trim()])],
  [
    "a crash",
    "NODE_OPTIONS=--require=./test/support/crash-on-signal.cjs",
    ({ tmux }) => execFileSync("pkill", ["-USR2", "-P", tmux("display", "-p", "#{pane_pid}").trim()]),
  ],
])("%s restores the terminal", async (_, environment, end) => {
  const session = terminal(`${environment} ${COMMAND} samples/mkdir.txt`);
  await session.shows(/report: /);
  end(session);
  await session.isRestored();
});

test("without a terminal it says what to use", () => {
  expect(cli("browse samples/mkdir.txt")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("use fgraph report"),
  });
});

test("e opens the editor at the function's line, and the view comes back", async () => {
  const { tree, vmlinux } = smallKernel();
  writeFileSync(`${tree}/trace`, kernelText("vfs_read {\n  verify 1\n} 9\n"));
  writeFileSync(`${tree}/editor`, '#!/bin/sh\necho "editing $*"\nread -r answer\n', { mode: 0o755 });
  const { keys, shows, isRestored } = terminal(
    `cat ${tree}/trace | VISUAL= EDITOR='${tree}/editor -w' ${COMMAND} --vmlinux ${vmlinux} --source`,
  );
  await shows(/report: /);
  keys("e");
  await shows(`editing -w +6 ${tree}/fs/read.c`);
  keys("Enter");
  await shows(/report: /);
  keys("q");
  await isRestored();
});
