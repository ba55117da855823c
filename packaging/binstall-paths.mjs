// Prints, for each program, the archive that `cargo binstall` would download and its path in there.
// Usage: cargo metadata --no-deps --format-version 1 | binstall-paths.mjs TARGET

import { basename } from "node:path";
import { json } from "node:stream/consumers";

for (const { name, version, metadata } of (await json(process.stdin)).packages) {
  const values = { version, bin: name, target: process.argv[2] };
  const fill = (template) => template.replaceAll(/\{ (\w+) \}/g, (_, key) => values[key]);
  if (metadata?.binstall) {
    console.log(fill(basename(metadata.binstall["pkg-url"])), fill(metadata.binstall["bin-dir"]));
  }
}
