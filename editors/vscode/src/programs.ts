import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

const programs = { serverPath: "coda-lsp", wrapupPath: "git-wrapup" };
type Setting = keyof typeof programs;

/** The programs that come with the extension. One that is built without them has no such folder. */
const bundled = join(__dirname, "..", "bin");

/** The program that the setting names, or else the extension's own, or else the one on PATH. */
export function pathOf(setting: Setting): string {
  const chosen = vscode.workspace.getConfiguration("coda").get<string>(setting);
  return chosen || (existsSync(bundled) ? join(bundled, programs[setting]) : programs[setting]);
}

/** Makes `git wrapup` work in terminals. A copy that is already on PATH comes first. */
export function offerInTerminals(context: vscode.ExtensionContext): void {
  if (existsSync(bundled)) {
    context.environmentVariableCollection.append("PATH", delimiter + bundled);
  }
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
