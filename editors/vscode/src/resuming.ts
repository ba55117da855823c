import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import * as vscode from "vscode";
import { Clicks } from "./clicks";
import type { Server } from "./server";
import { visible } from "./text";

/** What `coda.resume` answers: the record is closed, or there are choices, or a place to go first. */
interface Answer {
  record: string;
  closed: boolean;
  path?: string;
  line?: number | null;
  question?: string;
  choices?: { choice: string; title: string; detail: string }[];
  worktree?: string;
  here?: boolean;
}

/** A thread that is to be resumed by the window that opens its worktree. */
interface Awaited {
  record: string;
  worktree: string;
  time: number;
}

const MAX_RELOAD_MS = 5000;
const MAX_WAIT_MS = 10 * 60 * 1000;

/** Takes the person to a thread's work, and then closes its record. */
export class Resuming {
  readonly clicks = new Clicks();

  /** `note` is a file that all windows share. */
  constructor(
    private readonly server: Server,
    private readonly note: string,
    private readonly refreshList: () => Promise<void>,
  ) {}

  resume(record: string, choice = "ask"): Promise<void> {
    return this.clicks.alone(async () => {
      await this.follow(record, choice);
      // The rows move only now.
      await this.refreshList();
      return true;
    });
  }

  /** Resumes the thread for whose sake this window was opened or brought to the front, if any. */
  async arrive(): Promise<void> {
    const text = await readFile(this.note, "utf8").catch(() => "");
    const awaited: Awaited | undefined = text ? JSON.parse(text) : undefined;
    const folders = vscode.workspace.workspaceFolders ?? [];
    if (awaited && folders.some(({ uri }) => uri.fsPath === awaited.worktree)) {
      await rm(this.note, { force: true });
      if (Date.now() - awaited.time < MAX_WAIT_MS) {
        await this.resume(awaited.record);
      }
    }
  }

  private async follow(record: string, choice: string, isRestored = false): Promise<void> {
    const answer = await this.server.run<Answer>("coda.resume", record, null, choice);
    if (answer?.choices) {
      // A dialog shows its text as it is, and wraps it.
      const steps = answer.choices.map(({ title, detail }) => `${title}: ${detail}`);
      const options = { modal: true, detail: visible(steps.join("\n\n")) };
      const chosen = await vscode.window.showInformationMessage(
        answer.question ?? "",
        options,
        ...answer.choices,
      );
      await (chosen && this.follow(record, chosen.choice));
    } else if (answer?.worktree && answer.here) {
      await this.follow(record, "ask", true);
    } else if (answer?.worktree) {
      // Opening a folder ends this extension, and a record's file may be another worktree's.
      await this.open({ record: answer.record, worktree: answer.worktree, time: Date.now() });
    } else if (isRestored && answer?.path && answer.line) {
      keepLine(answer.path, answer.line - 1);
    }
  }

  private async open(awaited: Awaited): Promise<void> {
    await mkdir(dirname(this.note), { recursive: true });
    await writeFile(this.note, JSON.stringify(awaited));
    // The other folders of a workspace stay open.
    const forceNewWindow = vscode.workspace.workspaceFile !== undefined;
    const folder = vscode.Uri.file(awaited.worktree);
    void vscode.commands.executeCommand("vscode.openFolder", folder, { forceNewWindow });
  }
}

/** A file that is open is read again only some time after a restore, which moves the cursor. */
function keepLine(path: string, line: number): void {
  const listener = vscode.workspace.onDidChangeTextDocument(async ({ document }) => {
    const editor = vscode.window.activeTextEditor;
    if (document.uri.fsPath === path && editor?.document === document) {
      listener.dispose();
      if (document.getText() === (await readFile(path, "utf8"))) {
        editor.selection = new vscode.Selection(line, 0, line, 0);
        editor.revealRange(editor.selection);
      }
    }
  });
  setTimeout(() => listener.dispose(), MAX_RELOAD_MS);
}
