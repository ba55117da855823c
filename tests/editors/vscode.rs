use end_to_end::{Run, project_root, skip, tool};

use crate::project::{assert_parked_and_resumed, billing};

#[test]
fn it_parks_hints_commits_and_resumes() {
    let tools = ["node", "code-server", "chromium"].map(|name| tool("code-server", name));
    let [Some(node), Some(code_server), Some(chromium)] = tools else { return };
    let extension = project_root().join("editors/vscode");
    let script = extension.join("dist/drive.mjs");
    if !script.exists() {
        return skip("the extension is not built: run scripts/steps/editors");
    }
    let repo = billing();
    repo.sandbox.prepend_path(node.parent().unwrap());
    let mut command = repo.command(node);
    command.arg(script).arg(code_server).arg(chromium).arg(extension.join("coda.vsix"));
    // Names a file for the picture in the manual.
    command.args(std::env::var_os("CODA_SCREENSHOT"));
    Run::of(&mut command).ok();
    assert_parked_and_resumed(&repo);
}
