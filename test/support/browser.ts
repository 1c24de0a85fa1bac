import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect } from "vitest";
import { cli, scratch } from "./run.ts";

export const onPath = (name) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
let browser: Awaited<ReturnType<typeof chromium.launch>>;

beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? onPath("chromium");
  if (executablePath === undefined) throw new Error("install chromium, or set CHROMIUM to a browser's path");
  browser = await chromium.launch({ executablePath, args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"] });
}, 120_000);
afterAll(() => browser?.close());

export async function open(url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const [requests, errors] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  await page.route(/^https?:/, (route) => route.abort());
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(url);
  return { page, requests, errors };
}

export function urlOf(args, input = "") {
  const path = `${scratch()}/trace.html`;
  expect(cli(`html -o ${path} ${args}`, { input }).status).toBe(0);
  return `file://${path}`;
}

export async function pageOf(args, { input = "", hash = "", ...options } = {}) {
  const opened = await open(urlOf(args, input) + hash, options);
  await opened.page.waitForSelector("main section");
  return opened;
}
