import * as vscode from "vscode";

/**
 * VS Code marks a hint with three dots and no words. This writes the question after the answer, as
 * an inlay hint, which wraps with its line.
 */
export function showQuestions(): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const provideInlayHints = (document: vscode.TextDocument) =>
    vscode.languages
      .getDiagnostics(document.uri)
      .filter(({ source, code }) => source === "coda" && code === "next-action")
      .map(({ range, message }) => {
        const { end } = document.lineAt(document.validatePosition(range.end)).range;
        return { position: end, label: `  ${message}` };
      });
  const provider = { provideInlayHints, onDidChangeInlayHints: changed.event };
  return vscode.Disposable.from(
    changed,
    vscode.languages.registerInlayHintsProvider({ language: "markdown" }, provider),
    vscode.languages.onDidChangeDiagnostics(() => changed.fire()),
  );
}
