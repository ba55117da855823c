import { existsSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import * as vscode from "vscode";

/** One command writes several files. */
const SETTLING_MS = 100;

/** Calls `onChange` when any of some files or folders changes. They need not exist yet. */
export class Watcher implements vscode.Disposable {
  private watchers = new Map<string, vscode.Disposable>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly onChange: () => void) {}

  /** Call it again after each change, since a folder may have appeared. */
  watch(paths: string[]): void {
    const old = this.watchers;
    this.watchers = new Map();
    for (const pattern of paths.map(patternFor)) {
      const key = `${pattern.baseUri}/${pattern.pattern}`;
      this.watchers.set(key, this.watchers.get(key) ?? old.get(key) ?? this.start(pattern));
      old.delete(key);
    }
    vscode.Disposable.from(...old.values()).dispose();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.watch([]);
  }

  private start(pattern: vscode.RelativePattern): vscode.Disposable {
    const watcher = vscode.workspace.createFileSystemWatcher(pattern);
    for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) {
      event(() => {
        clearTimeout(this.timer);
        this.timer = setTimeout(this.onChange, SETTLING_MS);
      });
    }
    return watcher;
  }
}

/** A folder's files, or else the first part of `path` that could appear in a folder that exists. */
function patternFor(path: string): vscode.RelativePattern {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    return new vscode.RelativePattern(vscode.Uri.file(path), "*");
  }
  let first = path;
  while (!existsSync(dirname(first))) {
    first = dirname(first);
  }
  return new vscode.RelativePattern(vscode.Uri.file(dirname(first)), basename(first));
}
