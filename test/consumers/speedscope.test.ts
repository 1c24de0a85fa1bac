import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { open } from "../support/browser.ts";
import { cli, scratch } from "../support/run.ts";

test.each(["fsync-6.12.txt.gz", "two-sleepers.txt", "thresh.dat"])(
  "speedscope's own importer loads %s",
  async (name) => {
    const path = `${scratch()}/profile.js`;
    const profile = cli(`export --format speedscope samples/${name}`).stdout;
    writeFileSync(
      path,
      `speedscope.loadFileFromBase64("x.speedscope.json", "${Buffer.from(profile).toString("base64")}")`,
    );
    const { page, errors } = await open(
      `file://${resolve("node_modules/speedscope/dist/release/index.html")}#localProfilePath=${path}`,
    );
    await expect.poll(() => page.title(), { timeout: 60_000 }).toBe(`${name} - speedscope`);
    expect(errors.filter((error) => /Failed to load format/.test(error))).toEqual([]);
  },
);
