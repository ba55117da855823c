// The repositories that the stories start from.
import { execFileSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const serverPath = join(homedir(), "coda-lsp");

export function installServer(): void {
  writeFileSync(serverPath, '#!/bin/sh\nexec coda-lsp "$@"\n', { mode: 0o755 });
}

export class Checkout {
  constructor(readonly path: string) {}

  sh(script: string): string {
    const options = { cwd: this.path, encoding: "utf8", stdio: "pipe" } as const;
    return execFileSync("sh", ["-ec", script], options).trimEnd();
  }

  /** The next actions of the open records, sorted. A draft's is marked. */
  threads(): string[] {
    type Listed = { records: { next_action: string; committed: boolean }[] };
    const { records }: Listed = JSON.parse(this.sh("git wrapup parked --json"));
    return records.map((it) => (it.committed ? "" : "draft: ") + it.next_action).sort();
  }

  branches(): string[] {
    return this.sh("git for-each-ref --format='%(refname:short)' refs/heads").split("\n");
  }

  /** Makes a branch, squashes it into `main` and pushes that. The checkout has to be on `main`. */
  land(branch: string, subject = `Add ${branch}`): void {
    this.sh(`git switch -qc ${branch}; echo ${branch} > ${branch}.txt; git add ${branch}.txt
      git commit -qm '${subject}'; git switch -q main; git merge -q --squash ${branch}
      git commit -qm '${subject} (squashed)'; git push -q`);
  }
}

/** On `main`, which is pushed to a bare repository beside it. */
export function repository(name: string, parent = mkdtempSync(join(process.cwd(), "x"))): Checkout {
  new Checkout(parent).sh(`git init -q --bare ${name}.git; git init -q ${name}; cd ${name}
    git remote add origin ../${name}.git; mkdir src; seq -f 'let line_%g = 0;' 9 > src/retry.rs
    touch src/other.rs; git add .; git commit -qm Start; git push -qu origin main`);
  return new Checkout(join(parent, name));
}

/** On `fix/retry`, which has committed `src/done.rs` and changed `src/retry.rs`. */
export function billing(): Checkout {
  const repo = repository("billing");
  repo.sh(`git switch -qc fix/retry; echo done > src/done.rs; git add .; git commit -qm Done
    echo 'let more = 1;' >> src/retry.rs`);
  return repo;
}
