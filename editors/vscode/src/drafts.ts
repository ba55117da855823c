import * as vscode from "vscode";
import { Clicks } from "./clicks";
import { currentFolder } from "./folders";
import type { Server } from "./server";

/** Opens drafts, and closes each one once it is committed or discarded. */
export class Drafts {
  /** The last editor that was no draft, which is where a finished draft leads back to. */
  private origin: vscode.TextEditor | undefined;
  private readonly clicks = new Clicks();

  constructor(private readonly server: Server) {}

  async park(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const { uri, languageId } = editor?.document ?? {};
    const hasOneFolder = vscode.workspace.workspaceFolders?.length === 1;
    const isNote = uri?.scheme === "untitled" && languageId === "markdown" && hasOneFolder;
    if (editor && (uri?.scheme === "file" || isNote)) {
      await this.open("coda.park", String(uri), editor.selection.active.line + 1);
      return;
    }
    const folder = await currentFolder();
    if (folder) {
      await this.open("coda.park", folder.toString());
    }
  }

  /** Runs a command that may open a draft. */
  async open(command: string, ...args: unknown[]): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const origin = editor && (await this.server.isDraft(editor.document)) ? this.origin : editor;
    if (await this.server.run(command, ...args)) {
      this.origin = origin;
      this.clicks.forget();
    }
  }

  /** Runs `coda.commit` or `coda.discard` on the draft at `uri`, or on the active one. */
  async finish(command: string, uri?: string, ...args: string[]): Promise<void> {
    const draft = uri
      ? vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri)
      : vscode.window.activeTextEditor?.document;
    if (draft && !this.clicks.isEcho()) {
      await this.clicks.alone(() => this.runAndClose(draft, command, args));
    }
  }

  /** Tells the keys and the menus whether the cursor is in a draft. */
  async markActive(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    const inDraft = document !== undefined && (await this.server.isDraft(document));
    if (document === vscode.window.activeTextEditor?.document) {
      await vscode.commands.executeCommand("setContext", "coda.inDraft", inDraft);
    }
  }

  private async runAndClose(
    draft: vscode.TextDocument,
    command: string,
    args: string[],
  ): Promise<boolean> {
    // Once it is saved, auto-save has nothing to write back, and closing it asks nothing.
    if (draft.isDirty && !draft.isUntitled && (await this.server.isDraft(draft))) {
      await draft.save();
    }
    const sent = draft.getText();
    let isSavedSince = false;
    const saves = vscode.workspace.onDidSaveTextDocument((saved) => {
      isSavedSince ||= saved === draft;
    });
    const result = await this.server
      .run<{ question?: string | null }>(command, `${draft.uri}`, ...args)
      .finally(() => saves.dispose());
    // A slow commit hook leaves time to type more, and that must not be thrown away.
    const hasNewWords = draft.getText() !== sent && (draft.isDirty || isSavedSince);
    if (!result || result.question || hasNewWords) {
      return false;
    }
    await this.close(draft);
    return true;
  }

  private async close(draft: vscode.TextDocument): Promise<void> {
    const isActive = () => vscode.window.activeTextEditor?.document === draft;
    const origin = isActive() ? this.origin : undefined;
    this.origin = undefined;
    if (draft.isDirty && isActive()) {
      await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    }
    await vscode.window.tabGroups.close(tabsOf(draft));
    const isBack = origin?.document === vscode.window.activeTextEditor?.document;
    if (origin && !isBack && tabsOf(origin.document).length > 0) {
      const viewColumn = origin.viewColumn ?? vscode.ViewColumn.Active;
      await vscode.window.showTextDocument(origin.document.uri, { viewColumn });
    }
  }
}

function tabsOf({ uri }: vscode.TextDocument): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && `${input.uri}` === `${uri}`);
}
