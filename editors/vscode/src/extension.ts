import * as vscode from "vscode";
import { Drafts } from "./drafts";
import { offerInTerminals } from "./programs";
import { showQuestions } from "./questions";
import { Resuming } from "./resuming";
import { Server } from "./server";
import { Cleaning } from "./survey/cleaning";
import { SurveyView } from "./survey/view";
import { wrapUp } from "./terminal";
import { type Thread, Threads } from "./threads";
import { Watcher } from "./watching";

const server = new Server();

/** It runs in every window, and starts no program until a view or some Markdown is shown. */
export function activate(context: vscode.ExtensionContext): void {
  offerInTerminals(context);
  const [drafts, threads, survey] = [
    new Drafts(server),
    new Threads(server),
    new SurveyView(server),
  ];
  const note = vscode.Uri.joinPath(context.globalStorageUri, "awaited.json").fsPath;
  const resuming = new Resuming(server, note, () => refresh());
  const cleaning = new Cleaning(survey);
  const view = vscode.window.createTreeView("coda.threads", { treeDataProvider: threads });
  const watcher = new Watcher(() => refresh());
  const refresh = async () => {
    const repositories = view.visible ? await server.repositories() : [];
    watcher.watch(repositories.flatMap(({ watch }) => watch));
    await Promise.all([view.visible && threads.refresh(), drafts.markActive()]);
  };

  const withThread =
    (prompt: string, act: (record: string) => Promise<unknown>) => async (row?: Thread) => {
      if (!(row && resuming.clicks.isEcho())) {
        const thread = row ?? (await threads.pick("coda.parked", prompt, "Nothing is parked."));
        await (thread && act(thread.path));
      }
    };
  const commands = {
    "coda.parkThread": () => drafts.park(),
    "coda.commitDraft": () => drafts.finish("coda.commit"),
    "coda.discardDraft": () => drafts.finish("coda.discard"),
    "coda.openThread": withThread("Go to the next action of a parked thread", (record) =>
      drafts.open("coda.jump", record),
    ),
    "coda.resumeThread": withThread("Resume a parked thread", (record) => resuming.resume(record)),
    "coda.showRecord": withThread("Show the record of a parked thread", (record) =>
      drafts.open("coda.show", record),
    ),
    "coda.reopenThread": async () => {
      const thread = await threads.pick("coda.resumed", "Reopen a thread", "Nothing was resumed.");
      await (thread && server.run("coda.reopen", thread.path));
    },
    "coda.wrapUp": wrapUp,
    "coda.refresh": () => server.run("coda.repositories"),
    "coda.refreshSurvey": () => survey.refresh(true),
    "coda.cleanUp": () => cleaning.cleanUp(),
    "coda.undo": () => cleaning.undoLast(),
  };
  for (const name of ["coda.park", "coda.supersede"]) {
    server.overrides.set(name, (...args) => drafts.open(name, ...args));
  }
  for (const name of ["coda.commit", "coda.discard"]) {
    server.overrides.set(name, (...args) => drafts.finish(name, ...args));
  }
  server.overrides.set("coda.resume", (record = "", _, choice) => resuming.resume(record, choice));

  context.subscriptions.push(
    view,
    survey,
    watcher,
    showQuestions(),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(name, run)),
    server.onDidAct(refresh),
    view.onDidChangeVisibility(refresh),
    vscode.window.onDidChangeActiveTextEditor(() => drafts.markActive()),
    vscode.window.onDidChangeWindowState(
      ({ focused }) => focused && Promise.all([resuming.arrive(), refresh()]),
    ),
    // A tab changes when its file gets or loses unsaved changes.
    vscode.window.tabGroups.onDidChangeTabs(() => server.tellUnsaved()),
    vscode.workspace.onDidChangeWorkspaceFolders(() =>
      Promise.all([refresh(), survey.refreshIfShown()]),
    ),
    vscode.workspace.onDidOpenTextDocument(
      ({ languageId }) => languageId === "markdown" && server.started(),
    ),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("coda")) {
        await server.stop();
        await Promise.all([refresh(), survey.refreshIfShown()]);
      }
    }),
  );
  void Promise.all([resuming.arrive(), refresh(), survey.refreshIfShown()]);
}

export function deactivate(): Promise<void> {
  return server.stop();
}
