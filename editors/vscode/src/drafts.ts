import * as vscode from "vscode";
import { currentFolder } from "./folders";
import type { Server } from "./server";

/** Opens drafts, and closes each one once it is committed or discarded. */
export class Drafts {
  /** The last editor that was no draft, which is where a finished draft leads back to. */
  private origin: vscode.TextEditor | undefined;
  private readonly finishing = new Set<string>();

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
    }
  }

  /** Runs `coda.commit` or `coda.discard` on the draft at `uri`, or on the active one. */
  async finish(command: string, uri?: string, ...args: string[]): Promise<void> {
    const draft = uri
      ? vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri)
      : vscode.window.activeTextEditor?.document;
    const key = String(draft?.uri);
    if (!draft || this.finishing.has(key)) {
      return;
    }
    this.finishing.add(key);
    try {
      // Once it is saved, auto-save has nothing to write back, and closing it asks nothing.
      if (draft.isDirty && !draft.isUntitled && (await this.server.isDraft(draft))) {
        await draft.save();
      }
      const version = draft.version;
      const result = await this.server.run<{ question?: string | null }>(command, key, ...args);
      // A slow commit hook leaves time to type more, and that must not be thrown away.
      if (result && !result.question && (draft.version === version || !draft.isDirty)) {
        await this.close(draft);
      }
    } finally {
      this.finishing.delete(key);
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
