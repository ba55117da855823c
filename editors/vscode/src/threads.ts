import * as vscode from "vscode";
import type { Server } from "./server";

/** An open record, as `coda.parked` lists it. */
export interface Thread {
  name: string;
  path: string;
  title: string;
  next_action: string;
  committed: boolean;
}

function summary(thread: Thread): string {
  return thread.committed ? thread.next_action : `(draft) ${thread.next_action}`;
}

/** The parked threads of the workspace, as a view and as a list to pick from. */
export class Threads implements vscode.TreeDataProvider<Thread> {
  private threads: Thread[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  constructor(private readonly server: Server) {}

  async refresh(): Promise<void> {
    this.threads = (await this.server.ask<Thread[]>("coda.parked")) ?? [];
    this.changed.fire();
  }

  isDraft(uri: vscode.Uri | undefined): boolean {
    return this.threads.some(({ path, committed }) => !committed && path === uri?.fsPath);
  }

  async pick(placeHolder: string): Promise<Thread | undefined> {
    const threads = await this.server.run<Thread[]>("coda.parked");
    if (threads?.length === 0) {
      void vscode.window.showInformationMessage("Nothing is parked.");
    }
    if (!threads?.length) {
      return undefined;
    }
    const items = threads.map((thread) => ({
      label: thread.title,
      description: thread.name,
      detail: summary(thread),
      thread,
    }));
    const options = { placeHolder, matchOnDescription: true, matchOnDetail: true };
    return (await vscode.window.showQuickPick(items, options))?.thread;
  }

  getChildren(parent?: Thread): Thread[] {
    return parent ? [] : this.threads;
  }

  getTreeItem(thread: Thread): vscode.TreeItem {
    return {
      id: thread.path,
      label: thread.title,
      description: summary(thread),
      tooltip: `${thread.name}\n\n${thread.next_action}`,
      iconPath: new vscode.ThemeIcon(thread.committed ? "bookmark" : "edit"),
      command: { command: "coda.openThread", title: "Go to the Next Action", arguments: [thread] },
    };
  }
}
