// Builds a .vsix for this platform, with the gpulint program inside.
//   --binary FILE  take this program, instead of making a release build
//   --target NAME  the platform that the program is for, such as darwin-arm64
//   --out FILE     where to write the package

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";

const extension = path.resolve(import.meta.dirname, "..");
const repository = path.resolve(extension, "../..");
const { values: options } = parseArgs({
  options: {
    binary: { type: "string" },
    target: { type: "string", default: `${process.platform}-${process.arch}` },
    out: { type: "string", default: path.join(extension, "gpulint.vsix") },
  },
});

function buildProgram() {
  const command = ["build", "--release", "--locked", "-p", "gpulint", "--message-format=json-render-diagnostics"];
  const stdio = ["ignore", "pipe", "inherit"];
  const messages = execFileSync("cargo", command, { cwd: repository, encoding: "utf8", stdio, maxBuffer: 1 << 26 });
  return messages.trim().split("\n").map((line) => JSON.parse(line).executable).findLast(Boolean);
}

function addProgram(program) {
  const folder = path.join(extension, "bin");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  copyFileSync(program, path.join(folder, options.target.startsWith("win32") ? "gpulint.exe" : "gpulint"));
}

function addLicence() {
  const texts = ["LICENSE-MIT", "LICENSE-APACHE"].map((name) => readFileSync(path.join(repository, name), "utf8"));
  writeFileSync(path.join(extension, "LICENSE.txt"), texts.join("\n"));
}

addProgram(options.binary ?? buildProgram());
addLicence();
await build({
  entryPoints: [path.join(extension, "src/extension.ts")],
  outfile: path.join(extension, "dist/extension.js"),
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});
await createVSIX({
  cwd: extension,
  packagePath: path.resolve(options.out),
  target: options.target,
  dependencies: false,
  allowMissingRepository: true,
});
