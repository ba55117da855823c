use end_to_end::{Run, project_root, tool};

use crate::project::{assert_parked_and_resumed, billing};

#[test]
fn it_parks_hints_commits_and_resumes() {
    let Some(emacs) = tool("emacs", "emacs") else { return };
    let repo = billing();
    let mut command = repo.command(emacs);
    command.env("CODA_EL", project_root().join("editors/emacs/coda.el"));
    Run::of(command.args(["--batch", "-l"]).arg(project_root().join("tests/editors/emacs.el")))
        .ok();
    assert_parked_and_resumed(&repo);
}
