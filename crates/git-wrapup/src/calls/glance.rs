//! A quick look at a shell command. Most only search, print or run tests, and need not be read.

use crate::agents::transcript::Needs;

/// It must never say less than reading the command would find.
pub fn needs(command: &str) -> Needs {
    let (mut writes, mut has_git, mut has_verb) = (false, false, false);
    for word in words(command) {
        match word {
            b"gh" | b"glab" | b"tea" | b"fj" | b"docker" | b"podman" | b"mktemp" | b"commit"
            | b"wrapup" => return Needs::Output,
            word if is_detaching(word) => return Needs::Output,
            b"mkdir" | b"touch" | b"tee" | b"cp" | b"o" | b"output" => writes = true,
            b"git" => has_git = true,
            b"branch" | b"switch" | b"checkout" | b"worktree" | b"merge" | b"rebase" | b"reset"
            | b"pull" | b"cherry" | b"revert" | b"am" | b"stash" | b"clone" | b"init" | b"cd"
            | b"pushd" | b"C" => has_verb = true,
            _ => {}
        }
    }
    let redirects = |at: usize| {
        let target = command[at + 1..].trim_start();
        !["&1", "&2", "/dev/null"].iter().any(|harmless| target.starts_with(harmless))
    };
    if has_lone_ampersand(command) {
        Needs::Output
    } else if writes
        || has_git && has_verb
        || memchr::memchr_iter(b'>', command.as_bytes()).any(redirects)
    {
        Needs::Times
    } else {
        Needs::Nothing
    }
}

/// Whether a command may leave a process running when it returns.
pub fn may_detach(command: &str) -> bool {
    has_lone_ampersand(command) || words(command).any(is_detaching)
}

fn words(command: &str) -> impl Iterator<Item = &[u8]> {
    command.as_bytes().split(|byte| !byte.is_ascii_alphanumeric())
}

fn is_detaching(word: &[u8]) -> bool {
    matches!(word, b"setsid" | b"daemon" | b"daemonize" | b"start")
}

fn has_lone_ampersand(command: &str) -> bool {
    let is_lone = |at: usize| {
        !command[..at].ends_with(['&', '>', '|']) && !command[at + 1..].starts_with(['&', '>'])
    };
    memchr::memchr_iter(b'&', command.as_bytes()).any(is_lone)
}
