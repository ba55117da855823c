import * as vscode from "vscode";
import {
  CodeLensRequest,
  ExecuteCommandRequest,
  LanguageClient,
  LSPErrorCodes,
  ResponseError,
} from "vscode-languageclient/node";
import { findProgram, pathOf } from "./programs";

/** A repository of the workspace, as `coda.repositories` lists it. */
export interface Repository {
  name: string;
  root: string;
  git_dir: string;
  watch: string[];
}

/** coda-lsp, started when it is first needed. */
export class Server {
  private client: Promise<LanguageClient | undefined> | undefined;
  private readonly acted = new vscode.EventEmitter<void>();
  /** Fires after a command that may have changed the records. */
  readonly onDidAct = this.acted.event;
  /** What a code action or a lens runs in place of one of the server's commands. */
  readonly overrides = new Map<string, (...args: string[]) => Promise<unknown>>();

  /** Runs one of the server's commands. Undefined means it failed, and the person has been told. */
  async run<T>(command: string, ...args: unknown[]): Promise<T | undefined> {
    // A command is a reason to look again for a server that was missing.
    if (this.client && !(await this.client)) {
      this.client = undefined;
    }
    const result = await this.ask<T>(command, ...args);
    this.acted.fire();
    return result;
  }

  /** As `run`, for a command that changes nothing. */
  async ask<T>(command: string, ...args: unknown[]): Promise<T | undefined> {
    const client = await this.started();
    try {
      return await client?.sendRequest(ExecuteCommandRequest.type, { command, arguments: args });
    } catch (error) {
      // The server has shown its own message for these.
      if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestFailed) {
        return undefined;
      }
      throw error;
    }
  }

  async repositories(): Promise<Repository[]> {
    return (await this.ask<Repository[]>("coda.repositories")) ?? [];
  }

  /** A draft is what the server offers to commit. */
  async isDraft({ uri, languageId }: vscode.TextDocument): Promise<boolean> {
    const client = languageId === "markdown" ? await this.started() : undefined;
    const textDocument = { uri: uri.toString() };
    const lenses = await client?.sendRequest(CodeLensRequest.type, { textDocument });
    return lenses?.some(({ command }) => command?.command === "coda.commit") ?? false;
  }

  started(): Promise<LanguageClient | undefined> {
    this.client ??= this.start();
    return this.client;
  }

  async stop(): Promise<void> {
    const stopping = this.client;
    this.client = undefined;
    await (await stopping)?.dispose();
  }

  /** The server is sent only Markdown, so it has to be told of the other files with unsaved changes. */
  async tellUnsaved(): Promise<void> {
    await tellUnsaved(await this.client);
  }

  private async start(): Promise<LanguageClient | undefined> {
    const command = await findProgram("serverPath");
    await vscode.commands.executeCommand("setContext", "coda.missing", !command);
    if (!command) {
      return undefined;
    }
    const client = new LanguageClient(
      "coda",
      "Coda",
      { command },
      {
        // Not the old revisions in a diff, which would pass for drafts.
        documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "markdown" })),
        initializationOptions: { wrapupPath: pathOf("wrapupPath") },
        middleware: {
          executeCommand: (name, args) =>
            this.overrides.get(name)?.(...args) ?? this.run(name, ...args),
          window: { showDocument: ({ uri, selection }) => show(uri, selection?.start.line) },
        },
      },
    );
    await client.start();
    await tellUnsaved(client);
    return client;
  }
}

/** In a tab of its own: a preview would take the place of the file that the person comes from. */
async function show(uri: string, line = 0): Promise<{ success: boolean }> {
  const selection = new vscode.Range(line, 0, line, 0);
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection, preview: false });
  return { success: true };
}

async function tellUnsaved(client: LanguageClient | undefined): Promise<void> {
  const unsaved = vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty);
  const uris = unsaved.map(({ uri }) => uri.toString());
  await client?.sendNotification("coda/didChangeUnsaved", { uris });
}
