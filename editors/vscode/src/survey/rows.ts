// How the survey's items look in the view.
import { basename } from "node:path";
import * as vscode from "vscode";
import { visible } from "../text";
import type { Item, Proposal } from "./program";

/** In the order in which they are shown. */
export const HEADINGS = {
  debris: "Debris",
  "in-flight": "In flight",
  unrecorded: "Unrecorded",
  "out-of-scope": "Out of scope",
  landed: "Landed",
  unverified: "Unverified",
};

const ICONS: Record<string, string> = {
  trunk: "git-branch",
  branch: "git-branch",
  "remote-branch": "cloud",
  worktree: "root-folder",
  changes: "diff",
  commits: "git-commit",
  stash: "archive",
  record: "bookmark",
  pr: "git-pull-request",
  issue: "issues",
  comment: "comment",
  path: "folder",
  process: "server-process",
  container: "package",
};

export function withWarning({ summary, undoable }: Pick<Proposal, "summary" | "undoable">): string {
  return undoable ? summary : `(cannot be undone) ${summary}`;
}

export function rowOf(item: Item): vscode.TreeItem {
  const short = briefName(item);
  return {
    label: visible(item.kind === "branch" ? short : `${item.kind} ${short}`),
    description: visible(item.action ? withWarning(item.action) : item.reason),
    // A string is shown as it is, where a `MarkdownString` would not be.
    tooltip: visible(evidenceOf(item)),
    iconPath: new vscode.ThemeIcon(ICONS[item.kind] ?? "circle-small"),
  };
}

/** A side bar cuts off the end of a name, so its beginning has to tell it from the others. */
function briefName({ id, kind }: Item): string {
  const name = id.slice(kind.length + 1);
  if (kind === "stash" || kind === "commits") {
    return name.slice(0, 7);
  }
  const file = name.startsWith("/") || name.endsWith(".md") ? basename(name, ".md") : name;
  return kind === "record" ? file.replace(/^\d{4}-\d\d-\d\d-/, "") : file;
}

function evidenceOf(item: Item): string {
  const lines = [
    `${item.id} is ${item.state} (${item.evidence})`,
    item.reason,
    item.landed_as && `Landed in ${item.landed_in} as ${item.landed_as.slice(0, 12)}`,
    item.waiting_on && `Waiting on ${item.waiting_on}`,
    ...item.holds.map(({ by, why }) => `Hold (${by}): ${why}`),
    item.action && `Proposed: ${withWarning(item.action)}`,
  ];
  return lines.filter(Boolean).join("\n");
}
