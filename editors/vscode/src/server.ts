import * as vscode from "vscode";
import {
  ExecuteCommandRequest,
  LanguageClient,
  LSPErrorCodes,
  ResponseError,
} from "vscode-languageclient/node";
import { findProgram } from "./programs";

/** coda-lsp, started when it is first needed. */
export class Server {
  private client: Promise<LanguageClient | undefined> | undefined;
  private readonly acted = new vscode.EventEmitter<void>();
  /** Fires after a command that may have changed the records. */
  readonly onDidAct = this.acted.event;

  /** Runs one of the server's commands. Undefined means it failed, and the person has been told. */
  async run<T>(command: string, ...args: unknown[]): Promise<T | undefined> {
    // A command is a reason to look again for a server that was missing.
    if (this.client && !(await this.client)) {
      this.client = undefined;
    }
    if (command === "coda.commit") {
      await vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === args[0])?.save();
    }
    const result = await this.ask<T>(command, ...args);
    this.acted.fire();
    return result;
  }

  /** As `run`, for a command that changes nothing. */
  async ask<T>(command: string, ...args: unknown[]): Promise<T | undefined> {
    this.client ??= this.start();
    const client = await this.client;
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

  async stop(): Promise<void> {
    const stopping = this.client;
    this.client = undefined;
    await (await stopping)?.dispose();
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
        middleware: { executeCommand: (name, args) => this.run(name, ...args) },
      },
    );
    await client.start();
    return client;
  }
}
