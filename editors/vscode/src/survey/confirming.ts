import * as vscode from "vscode";
import { visible } from "../text";

const SCHEME = "coda-plan";
/** A dialog cannot be scrolled on every system, so it gets no more than fits on a small screen. */
const MAX_DIALOG_ROWS = 16;
const DIALOG_COLUMNS = 50;
/** The list of answers lies over the top of the editor. */
const COVERED_ROWS = 5;

/** Shows all of `text` as it is, and returns the answer that the person chooses, if any. */
export async function confirm(
  question: string,
  text: string,
  ...answers: string[]
): Promise<string | undefined> {
  const detail = visible(text);
  const rows = detail.split("\n").map((line) => Math.floor(line.length / DIALOG_COLUMNS) + 1);
  if (rows.reduce((sum, more) => sum + more) <= MAX_DIALOG_ROWS) {
    return vscode.window.showWarningMessage(question, { modal: true, detail }, ...answers);
  }
  const provideTextDocumentContent = () => "\n".repeat(COVERED_ROWS) + detail;
  const provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent,
  });
  const uri = vscode.Uri.from({ scheme: SCHEME, path: "To confirm", query: `${Date.now()}` });
  try {
    const document = await vscode.workspace.openTextDocument(uri);
    // A language in which the editor finds no links.
    await vscode.window.showTextDocument(
      await vscode.languages.setTextDocumentLanguage(document, SCHEME),
    );
    // Unlike a dialog, a list lets the person scroll the text. Unlike a notification, it stays.
    const options = { title: question, ignoreFocusOut: true };
    const answer = await vscode.window.showQuickPick(["Cancel", ...answers], options);
    return answers.find((one) => one === answer);
  } finally {
    provider.dispose();
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(
      tabs.filter(
        ({ input }) => input instanceof vscode.TabInputText && input.uri.scheme === SCHEME,
      ),
    );
  }
}
