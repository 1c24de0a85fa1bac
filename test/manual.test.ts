import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { shell } from "./support/run.ts";

const PAGES = ["README.md", ...readdirSync("docs").map((name) => `docs/${name}`)].filter((path) =>
  path.endsWith(".md"),
);
const BLOCK = /```console\n\$ (.*)\n[^`]*(?:`(?!``)[^`]*)*```/g;

test.each(PAGES.filter((path) => readFileSync(path, "utf8").includes("```console")))(
  "%s shows what its commands print",
  async (path) => {
    const page = readFileSync(path, "utf8").replace(BLOCK, (_, command) => {
      const { status, stdout } = shell(command);
      expect([command, status, stdout === ""]).toEqual([command, 0, false]);
      return `\`\`\`console\n$ ${command}\n${stdout}\`\`\``;
    });
    await expect(page).toMatchFileSnapshot(`../${path}`);
  },
);
