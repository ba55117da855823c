//! Leaves seeded random work in a checkout, and reads all that a restore has to bring back.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::PathBuf,
};

use fastrand::Rng;

use crate::Checkout;

/// Some are a file in one round and a folder in another.
const NAMES: [&[u8]; 16] = [
    b"a.txt",
    b"src",
    b"src/lib.rs",
    b"src/deep/er/mod.rs",
    b"src/deep",
    b"with space.md",
    b"-dash",
    b"line\nbreak",
    b"tab\t\"quote\" back\\slash",
    "größe/日本語.txt".as_bytes(),
    b"latin-\xe9",
    b":(glob)*?[x]",
    b"crlf.bat",
    b".hidden",
    b"dir/one",
    b"dir/two",
];

/// Commits a few files to the trunk and pushes it. Clone after this.
pub fn start(repo: &Checkout, rng: &mut Rng) {
    repo.write(".gitignore", "*.log\n");
    repo.write(".gitattributes", "* text=auto\n");
    (0..12).for_each(|_| put(repo, rng));
    repo.sh("git add -A 2>/dev/null; git commit -qm Base; git push -q origin main");
}

/// Makes `branch`, with commits, stashes, perhaps a conflict, and changes of every kind.
pub fn leave(repo: &Checkout, rng: &mut Rng, branch: &str) {
    let commit = |rng: &mut Rng| {
        (0..rng.usize(1..6)).for_each(|_| edit(repo, rng));
        repo.sh("git add -A 2>/dev/null; git commit -q --allow-empty -m Work");
    };
    repo.git(&["switch", "-qc", branch]);
    (0..rng.usize(..3)).for_each(|_| commit(rng));
    for nth in 0..rng.usize(..3) {
        repo.write(format!("stashed-{nth}"), format!("{}\n", rng.u64(..)));
        repo.git(&["stash", "-qu", "-m", &format!("idea {nth}")]);
    }
    if rng.u8(..3) == 0 {
        let clash = |rng: &mut Rng| {
            repo.write("clash.txt", format!("{}\n", rng.u64(..)));
            commit(rng);
        };
        repo.git(&["switch", "-q", "--detach"]);
        clash(rng);
        let theirs = repo.rev("HEAD");
        repo.git(&["switch", "-q", branch]);
        clash(rng);
        repo.try_git(&[if rng.bool() { "merge" } else { "cherry-pick" }, &theirs]);
    }
    for _ in 0..rng.usize(1..25) {
        let path = name(rng);
        let git = |args: &[&str]| {
            let mut git = repo.command("git");
            git.arg("--literal-pathspecs").args(args).arg("--").arg(&path);
            git
        };
        // Any of these may be refused, as for a path that is not there.
        _ = match rng.u8(..10) {
            0 | 1 => git(&["add"]).output(),
            2 => git(&["add", "-N"]).output(),
            3 => git(&["rm", "--cached", "-f"]).output(),
            4 => git(&["mv"]).arg(name(rng)).output(),
            _ => {
                edit(repo, rng);
                continue;
            }
        };
    }
}

/// All that git says of a checkout's work, and its files.
pub fn state(repo: &Checkout) -> String {
    let said = repo.sh("git rev-parse HEAD; git symbolic-ref -q HEAD || true
        git status --porcelain=v2 -uall; git ls-files -s; git diff --binary 2>/dev/null; git diff --cached --binary
        git stash list --format='%H %gs'
        for head in MERGE_HEAD CHERRY_PICK_HEAD; do git rev-parse -q --verify $head || true; done");
    // git rewrites the line endings of what it checks out, and keeps neither empty folders nor most of a mode.
    let changed =
        repo.command("git").args(["ls-files", "-z", "--others", "--exclude-standard"]).output();
    let (untracked, files) = (changed.unwrap().stdout, repo.snapshot());
    let untracked = untracked.split(|byte| *byte == 0).filter(|path| !path.is_empty());
    let files = untracked.map(|path| files.get_key_value(&PathBuf::from(OsStr::from_bytes(path))));
    format!("{said}\n{:?}", files.collect::<Vec<_>>())
}

fn name(rng: &mut Rng) -> PathBuf {
    OsStr::from_bytes(NAMES[rng.usize(..NAMES.len())]).into()
}

fn edit(repo: &Checkout, rng: &mut Rng) {
    let path = repo.path.join(name(rng));
    match rng.u8(..6) {
        0 => _ = fs::remove_file(path),
        1 if path.symlink_metadata().is_ok_and(|it| it.is_file()) => {
            let mode = [0o644, 0o755, 0o600][rng.usize(..3)];
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        }
        _ => put(repo, rng),
    }
}

/// Writes a file or a link, in place of whatever is in its way.
fn put(repo: &Checkout, rng: &mut Rng) {
    let name = name(rng);
    let path = repo.path.join(&name);
    let folders: Vec<_> = name.ancestors().collect();
    folders.iter().rev().for_each(|folder| _ = fs::remove_file(repo.path.join(folder)));
    _ = fs::remove_dir_all(&path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    match rng.u8(..8) {
        0 => std::os::unix::fs::symlink(["a.txt", "nowhere", "../up"][rng.usize(..3)], path),
        1 => fs::write(path, ""),
        2 => fs::write(path, [0, 255, 13, 10, rng.u8(..), rng.u8(..)]),
        3 => fs::write(path, format!("one\r\n{}\r\n", rng.u8(..4))),
        _ => fs::write(path, format!("one\n{}\nthree", rng.u8(..4))),
    }
    .unwrap();
}
