import { delimiter, dirname, isAbsolute } from "node:path";
import * as vscode from "vscode";
import { currentFolder } from "./folders";
import { findProgram } from "./programs";

/** The ritual's last lines are commands to type, so the person's shell takes over from it. */
const RITUAL_THEN_SHELL = 'trap : INT; "$0"; exec "$1"';

export async function wrapUp(): Promise<void> {
  const program = await findProgram("wrapupPath");
  const cwd = program && (await currentFolder());
  if (!cwd) {
    return;
  }
  const shellArgs = ["-c", RITUAL_THEN_SHELL, program, vscode.env.shell || "sh"];
  const env = isAbsolute(program) ? { PATH: dirname(program) + delimiter + process.env.PATH } : {};
  // Transient, or VS Code would run the ritual again when it restores the window.
  const options = { name: "Wrap up", cwd, shellPath: "/bin/sh", shellArgs, env, isTransient: true };
  vscode.window.createTerminal(options).show();
}
