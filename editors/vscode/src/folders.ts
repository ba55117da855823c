import * as vscode from "vscode";

/** The folder of the active file, or else one that the person picks. */
export async function currentFolder(): Promise<vscode.Uri | undefined> {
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
