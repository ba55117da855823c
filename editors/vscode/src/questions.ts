import * as vscode from "vscode";

/** VS Code marks a hint with three dots and no words. This writes the question beside it, faintly. */
export function showQuestions(): vscode.Disposable {
  const color = new vscode.ThemeColor("editorCodeLens.foreground");
  const faint = vscode.window.createTextEditorDecorationType({
    after: { color, fontStyle: "italic", margin: "0 0 0 2em" },
  });
  const decorate = () => {
    for (const editor of vscode.window.visibleTextEditors) {
      const questions = vscode.languages
        .getDiagnostics(editor.document.uri)
        .filter(({ source, code }) => source === "coda" && code === "next-action")
        .map(({ range, message }) => {
          const { end } = editor.document.lineAt(editor.document.validatePosition(range.end)).range;
          const renderOptions = { after: { contentText: message } };
          return { range: new vscode.Range(end, end), renderOptions };
        });
      editor.setDecorations(faint, questions);
    }
  };
  return vscode.Disposable.from(
    faint,
    vscode.languages.onDidChangeDiagnostics(decorate),
    vscode.window.onDidChangeVisibleTextEditors(decorate),
  );
}
