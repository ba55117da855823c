import * as vscode from "vscode";
import { findProgram } from "./programs";
import { showQuestions } from "./questions";
import { Server } from "./server";
import { type Thread, Threads } from "./threads";

const server = new Server();

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const threads = new Threads(server);
  const view = vscode.window.createTreeView("coda.threads", { treeDataProvider: threads });
  const refresh = () => threads.refresh();
  const refreshIfShown = () => view.visible && refresh();
  const markDraft = () => {
    const inDraft = threads.isDraft(vscode.window.activeTextEditor?.document.uri);
    return vscode.commands.executeCommand("setContext", "coda.inDraft", inDraft);
  };
  const withThread = (command: string, prompt: string) => async (given?: Thread) => {
    const thread = given ?? (await threads.pick(prompt));
    return thread && server.run(command, thread.path);
  };
  const commands = {
    "coda.parkThread": park,
    "coda.commitDraft": commit,
    "coda.openThread": withThread("coda.jump", "Go to the next action of a parked thread"),
    "coda.resumeThread": withThread("coda.resume", "Resume a parked thread"),
    "coda.showRecord": withThread("coda.show", "Show the record of a parked thread"),
    "coda.wrapUp": wrapUp,
    "coda.refresh": () => server.run("coda.parked"),
  };
  context.subscriptions.push(
    view,
    showQuestions(),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(name, run)),
    server.onDidAct(refresh),
    threads.onDidChangeTreeData(markDraft),
    vscode.window.onDidChangeActiveTextEditor(markDraft),
    // The moments at which the command line may have written a record.
    view.onDidChangeVisibility(refreshIfShown),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && refreshIfShown()),
    vscode.window.onDidCloseTerminal(refreshIfShown),
    vscode.tasks.onDidEndTask(refreshIfShown),
    vscode.workspace.onDidChangeWorkspaceFolders(refreshIfShown),
    vscode.workspace.onDidOpenTextDocument(
      ({ languageId }) => languageId === "markdown" && refresh(),
    ),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("coda.serverPath")) {
        await server.stop();
        await refresh();
      }
    }),
  );
  await refresh();
}

export function deactivate(): Promise<void> {
  return server.stop();
}

/** The folder of the active file, or else one that the person picks. */
async function currentFolder(): Promise<vscode.Uri | undefined> {
  const file = vscode.window.activeTextEditor?.document.uri;
  const folders = vscode.workspace.workspaceFolders ?? [];
  const folder =
    (file && vscode.workspace.getWorkspaceFolder(file)) ??
    (folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0]);
  if (folders.length === 0) {
    void vscode.window.showErrorMessage("Open a folder in a git repository first.");
  }
  return folder?.uri;
}

async function park(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme === "file") {
    await server.run("coda.park", editor.document.uri.toString(), editor.selection.active.line + 1);
    return;
  }
  const folder = await currentFolder();
  if (folder) {
    await server.run("coda.park", folder.toString());
  }
}

/** Commits the draft and closes it, which leads back to the file that it was parked from. */
async function commit(): Promise<void> {
  const uri = vscode.window.activeTextEditor?.document.uri;
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  const result =
    uri && (await server.run<{ record: string | null }>("coda.commit", uri.toString()));
  if (result?.record && tab) {
    await vscode.window.tabGroups.close(tab);
  }
}

async function wrapUp(): Promise<void> {
  const program = await findProgram("wrapupPath");
  const cwd = program && (await currentFolder());
  if (!cwd) {
    return;
  }
  // A task's terminal stays open after the ritual, whose last lines open the next session.
  const task = new vscode.Task(
    { type: "process" },
    vscode.TaskScope.Workspace,
    "Wrap up",
    "coda",
    new vscode.ProcessExecution(program, { cwd: cwd.fsPath }),
  );
  task.presentationOptions = { focus: true, clear: true, echo: false };
  await vscode.tasks.executeTask(task);
}
