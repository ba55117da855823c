import * as vscode from "vscode";
import type { Server } from "./server";
import { withoutIcons } from "./text";

/** A record, as `coda.parked` and `coda.resumed` list it. */
export interface Thread {
  name: string;
  path: string;
  label: string;
  details: string;
  committed: boolean;
}

/** A side bar is narrow, so a thread's details have a row of their own, below it. */
type Row = Thread | { above: Thread };

/** The parked threads of the workspace, as a view and as a list to pick from. */
export class Threads implements vscode.TreeDataProvider<Row> {
  private threads: Thread[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  constructor(private readonly server: Server) {}

  async refresh(): Promise<void> {
    const threads = (await this.server.ask<Thread[]>("coda.parked")) ?? [];
    if (JSON.stringify(threads) !== JSON.stringify(this.threads)) {
      this.threads = threads;
      this.changed.fire();
    }
  }

  /** Has the person pick one of the threads that the server's command `list` gives. */
  async pick(list: string, placeHolder: string, ifNone: string): Promise<Thread | undefined> {
    const threads = await this.server.run<Thread[]>(list);
    if (threads?.length === 0) {
      void vscode.window.showInformationMessage(ifNone);
    }
    if (!threads?.length) {
      return undefined;
    }
    const items = threads.map((thread) => ({
      label: withoutIcons(thread.label),
      detail: withoutIcons(`${thread.details} · ${thread.name}`),
      thread,
    }));
    return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true }))?.thread;
  }

  getChildren(parent?: Row): Row[] {
    if (!parent) {
      return this.threads;
    }
    return "above" in parent ? [] : [{ above: parent }];
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const thread = "above" in row ? row.above : row;
    const shared = {
      // A string is shown as it is, where a `MarkdownString` would not be.
      tooltip: `${thread.label}\n\n${thread.details}\n${thread.name}`,
      command: { command: "coda.openThread", title: "Go to the Next Action", arguments: [thread] },
    };
    if ("above" in row) {
      return { ...shared, id: `below ${thread.path}`, label: "", description: thread.details };
    }
    return {
      ...shared,
      id: thread.path,
      label: thread.label,
      contextValue: thread.committed ? "parked" : "draft",
      iconPath: new vscode.ThemeIcon(thread.committed ? "bookmark" : "edit"),
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    };
  }
}
