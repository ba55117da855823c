//! The stories are in `editors/vscode/test/`. Each makes its own repositories in the sandbox.

use end_to_end::{Run, Sandbox, project_root, skip, tool};

fn play(auto_save: &str) {
    let tools = ["node", "code-server", "chromium"].map(|name| tool("code-server", name));
    let [Some(node), Some(code_server), Some(chromium)] = tools else { return };
    let extension = project_root().join("editors/vscode");
    let script = extension.join("dist/drive.mjs");
    if !script.exists() {
        return skip("the extension is not built: run scripts/test editors");
    }
    let sandbox = Sandbox::new();
    sandbox.prepend_path(node.parent().unwrap());
    let mut command = sandbox.command(node);
    command.arg(script).arg(code_server).arg(chromium).arg(extension.join("coda.vsix"));
    let passed = ["CODA_SCREENSHOTS", "CODA_STORY"];
    command.envs(std::env::vars().filter(|(name, _)| passed.contains(&name.as_str())));
    Run::of(command.arg(auto_save)).ok().says("passed: ");
}

#[test]
fn every_story_with_auto_save_off() {
    play("off");
}

#[test]
fn every_story_with_auto_save_on() {
    play("afterDelay");
}
