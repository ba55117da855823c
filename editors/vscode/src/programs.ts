import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";

const programs = { serverPath: "coda-lsp", wrapupPath: "git-wrapup" };

/** The program that a setting names, if it runs. If not, says so and what to do. */
export async function findProgram(setting: keyof typeof programs): Promise<string | undefined> {
  const name = programs[setting];
  const path = vscode.workspace.getConfiguration("coda").get<string>(setting) || name;
  try {
    await promisify(execFile)(path, ["--version"]);
    return path;
  } catch (cause) {
    const missing = (cause as NodeJS.ErrnoException).code === "ENOENT";
    const problem = missing ? `Coda cannot find ${path}` : `Coda cannot run ${path} (${cause})`;
    void vscode.window
      .showErrorMessage(`${problem}. Install ${name}, or set coda.${setting}.`, "Open Settings")
      .then((chosen) => {
        if (chosen) {
          void vscode.commands.executeCommand("workbench.action.openSettings", `coda.${setting}`);
        }
      });
    return undefined;
  }
}
