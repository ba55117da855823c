//! The man pages, made from the same definitions as `--help`.

/// The file name and text of `git-wrapup(1)`, and of a page for each command.
pub fn pages(program: clap::Command) -> Vec<(String, String)> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let commands = program.get_subcommands().filter(|command| !command.is_hide_set());
    let page = |command: &clap::Command| {
        let page = clap_mangen::Man::new(command.clone())
            .source(concat!("git-wrapup ", env!("CARGO_PKG_VERSION")))
            .manual("Git Manual");
        let mut roff = Vec::new();
        page.render(&mut roff).expect("writing to memory does not fail");
        (page.get_filename(), String::from_utf8_lossy(&roff).into_owned())
    };
    std::iter::once(&program).chain(commands).map(page).collect()
}
