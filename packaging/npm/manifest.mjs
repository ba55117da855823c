// Prints the package.json of one npm package. Usage, in its folder: manifest.mjs NAME VERSION

import { readdirSync } from "node:fs";

const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"];
const [name, version] = process.argv.slice(2);

const launchers = () => ({
  description: "Give a working session a good ending: verify what it left, clean up, park the rest",
  engines: { node: ">=26" },
  bin: { "git-wrapup": "bin/git-wrapup", "coda-lsp": "bin/coda-lsp" },
  man: readdirSync("man/man1").map((page) => `man/man1/${page}`),
  // npm installs only the one whose `os` and `cpu` fit.
  optionalDependencies: Object.fromEntries(PLATFORMS.map((it) => [`${name}-${it}`, version])),
});

const programs = () => ({
  description: `The programs of git-wrapup for ${process.platform} on ${process.arch}`,
  os: [process.platform],
  cpu: [process.arch],
});

const rest = name === "git-wrapup" ? launchers() : programs();
console.log(JSON.stringify({ name, version, license: "MIT OR Apache-2.0", ...rest }, null, 2));
