import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";

const programs = { serverPath: "coda-lsp", wrapupPath: "git-wrapup" };
type Setting = keyof typeof programs;

export function pathOf(setting: Setting): string {
  return vscode.workspace.getConfiguration("coda").get<string>(setting) || programs[setting];
}

/** Why a program did not start, and what to do. */
export function problemWith(setting: Setting, cause: unknown): string {
  const path = pathOf(setting);
  const missing = (cause as NodeJS.ErrnoException).code === "ENOENT";
  const problem = missing ? `Coda cannot find ${path}` : `Coda cannot run ${path} (${cause})`;
  return `${problem}. Install ${programs[setting]}, or set coda.${setting}.`;
}

/** The program that a setting names, if it runs. If not, says so and what to do. */
export async function findProgram(setting: Setting): Promise<string | undefined> {
  try {
    await promisify(execFile)(pathOf(setting), ["--version"]);
    return pathOf(setting);
  } catch (cause) {
    void vscode.window
      .showErrorMessage(problemWith(setting, cause), "Open Settings")
      .then((chosen) => {
        if (chosen) {
          void vscode.commands.executeCommand("workbench.action.openSettings", `coda.${setting}`);
        }
      });
    return undefined;
  }
}
