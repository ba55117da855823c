// Runs git-wrapup. The types are those of docs/survey.md.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { pathOf, problemWith } from "../programs";
import type { Repository } from "../server";

export interface Proposal {
  summary: string;
  undoable: boolean;
  by_name: boolean;
  needs?: string[];
}

export interface Item {
  id: string;
  kind: string;
  state: string;
  evidence: string;
  reason: string;
  landed_as: string | null;
  landed_in: string | null;
  waiting_on: string | null;
  action: Proposal | null;
  holds: { by: string; why: string }[];
}

export interface Survey {
  items: Item[];
  swept: string[];
  unchecked: { what: string; why: string }[];
}

export interface Step {
  id: string;
  summary: string;
  undoable: boolean;
  outcome: string;
  why?: string;
  preview?: string | null;
  cautions?: string[];
  swept?: boolean;
}

export interface Run {
  isWhole: boolean;
  output: string;
  complaints: string;
}

export function run(repository: Repository, ...args: string[]): Promise<Run> {
  // A clean-up may have removed the very worktree that is open.
  const cwd = existsSync(repository.root) ? repository.root : repository.git_dir;
  return new Promise((resolve, reject) => {
    const options = { cwd, maxBuffer: Number.POSITIVE_INFINITY };
    const child = execFile(pathOf("wrapupPath"), args, options, (error, output, complaints) => {
      if (typeof error?.code === "string") {
        reject(new Error(problemWith("wrapupPath", error)));
      }
      resolve({ isWhole: !error, output, complaints: complaints.trim() });
    });
    child.stdin?.end();
  });
}

/** A command that did only a part of its job fails, and still prints what it did. */
export async function json<T>(repository: Repository, name: string, ...args: string[]): Promise<T> {
  const { output, complaints } = await run(repository, name, "--json", ...args);
  if (!output) {
    throw new Error(complaints);
  }
  return JSON.parse(output);
}
