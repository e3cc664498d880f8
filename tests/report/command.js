// Runs the program for the tests of the report page, in a temporary directory.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const program = resolve(process.argv[2]);

const directory = mkdtempSync(join(tmpdir(), "skua-test-"));
process.chdir(directory);
process.on("exit", () => rmSync(directory, { recursive: true }));

export function spawnSkua(line) {
  return spawnSync(program, [...line.split(" "), "--quiet"], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
}

export function runSkua(line) {
  const { status, stdout, stderr } = spawnSkua(line);
  assert.equal(status, 0, `skua ${line}\n${stderr}`);
  return stdout;
}

export const runJson = (line) => JSON.parse(runSkua(`${line} --json`));

export function assertRefused(line, pattern) {
  const { status, stderr } = spawnSkua(line);
  assert.equal(status, 2, stderr);
  assert.match(stderr, pattern);
}

/** Rows as objects. Cells hold no commas. */
export function parseCsv(text) {
  const [header, ...lines] = text
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  const value = (cell) => (cell === "NA" || !isNaN(cell) ? Number(cell) : cell);
  return lines.map((cells) => Object.fromEntries(cells.map((cell, i) => [header[i], value(cell)])));
}

export const readCsv = (file) => parseCsv(readFileSync(file, "utf8").replace(/^#.*\n/gm, ""));

export const sum = (values) => values.reduce((a, b) => a + b, 0);

export function assertNear(actual, expected, tolerance, label = "") {
  assert.ok(
    Math.abs(actual - expected) <= tolerance,
    `${label}: ${actual} is not ${expected} ± ${tolerance}`,
  );
}
