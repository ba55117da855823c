//! `git wrapup -h`, with the commands in groups. clap has no headings for commands.

use std::fmt::Write;

use super::output::BOLD;

const GROUPS: [(&str, &[&str]); 4] = [
    ("Every day", &["survey", "explain", "apply", "discard", "undo", "log", "free"]),
    ("Records", &["park", "parked", "show", "resume", "sync", "hint", "close"]),
    ("Agents", &["sessions", "start", "track", "note", "hook"]),
    ("Set-up", &["setup", "doctor", "completions"]),
];

pub fn grouped(program: clap::Command) -> clap::Command {
    let heading = program.get_styles().get_header();
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (title, names) in GROUPS {
        _ = writeln!(template, "\n{heading}{title}:{heading:#}");
        for name in names {
            let about = program.find_subcommand(name).and_then(|command| command.get_about());
            _ = writeln!(
                template,
                "  {BOLD}{name:<12}{BOLD:#} {}",
                about.cloned().unwrap_or_default()
            );
        }
    }
    _ = write!(
        template,
        "\n{heading}Options:{heading:#}\n{{options}}\n\n`git wrapup COMMAND -h` says more about one."
    );
    program.help_template(template)
}
