//! Asking git about the suspects alone gives the same answer as asking about everything.

use std::path::PathBuf;

use end_to_end::{Checkout, Sandbox};
use fastrand::Rng;

const FOLDERS: [&str; 6] = [".", "src", "src/deep", "src.d", "build", "a [b]*"];

fn project() -> Checkout {
    let repo = Sandbox::new().init("project");
    repo.write(".gitignore", "build/\n*.log\ncache/\n");
    for folder in FOLDERS {
        (0..3).for_each(|nth| repo.write(format!("{folder}/f{nth}"), "one\n"));
    }
    // Older than the index, so that nothing is a suspect from the start.
    repo.sh("ln -s f0 link; find . -name .git -prune -o -exec touch -h -t 202001010000 {} +
        git add -Af; git commit -qm Start");
    repo
}

fn suspects(repo: &Checkout) -> Option<Vec<PathBuf>> {
    let tree = repo.rev("HEAD^{tree}").parse().unwrap();
    coda::git::suspects(&repo.path, &repo.path.join(".git"), tree)
}

fn status(repo: &Checkout, paths: &[PathBuf]) -> String {
    let mut args = vec!["--literal-pathspecs", "--no-optional-locks", "status", "--porcelain=v2"];
    args.extend(["-uall", "--ignored=matching", "--ignore-submodules=none", "--"]);
    args.extend(paths.iter().map(|path| path.to_str().unwrap()));
    repo.git(&args)
}

fn mischief(rng: &mut Rng) -> String {
    let (folder, file) = (rng.choice(FOLDERS).unwrap(), rng.u8(..3));
    let script = rng.choice([
        "echo more >> $f",
        "echo two > $f",
        "rm $f",
        "rm $f; mkdir $f; echo x > $f/inner",
        "rm $f; ln -s elsewhere $f",
        "chmod +x $f",
        "touch $f",
        "touch new ':(top)odd'",
        "touch x.log",
        "mkdir -p cache/sub; touch cache/sub/x",
        "mkdir -p empty/inner",
        "mkdir logs; touch logs/x.log",
        "for n in $(seq 40); do touch many$n; done",
        "git init -q nested; git -C nested commit -q --allow-empty -m x",
        "git init -q sub; git -C sub commit -q --allow-empty -m x; git add -f sub; git commit -qm x",
        "touch sub/dirty",
        "mv deep moved; ln -s moved deep",
        "rm -r deep",
        "git update-index --chmod=+x $f; git commit -qm Mode",
        "git rm -q --cached $f; git commit -qm Untrack",
        "git commit -qam Commit",
        "git update-index --index-version 4",
        "git update-index --split-index",
        "git status",
    ]);
    format!("(cd '{folder}' && f=f{file} && {{ {}; }}) >/dev/null 2>&1 || true", script.unwrap())
}

#[test]
fn no_change_escapes_the_sieve() {
    let seeds = std::env::var("WRAPUP_SEEDS").map_or(30, |count| count.parse().unwrap());
    let mut narrowed = 0;
    for seed in 0..seeds {
        let (mut rng, repo) = (Rng::with_seed(seed), project());
        for step in 0..6 {
            repo.sh(&mischief(&mut rng));
            let Some(suspects) = suspects(&repo) else { continue };
            narrowed += u64::from(suspects != [PathBuf::from(".")]);
            let found = if suspects.is_empty() { String::new() } else { status(&repo, &suspects) };
            assert_eq!(found, status(&repo, &[]), "seed {seed}, step {step}: {suspects:?}");
        }
    }
    assert!(narrowed > 4 * seeds, "only {narrowed} were narrowed");
}

#[test]
fn an_untouched_worktree_has_no_suspects_and_a_backdated_edit_is_one() {
    let repo = project();
    assert_eq!(suspects(&repo), Some(Vec::new()));
    repo.sh("sleep 0.05; echo two > src/f1; touch -t 202001010000 src/f1");
    assert_eq!(suspects(&repo), Some(vec!["src/f1".into()]));
}

#[test]
fn an_index_that_differs_from_head_or_marks_a_file_is_left_to_git() {
    for script in [
        "echo two > f0; git add f0",
        "echo two > f0; git add f0; git write-tree",
        "touch new; git add -N new",
        "git update-index --assume-unchanged f0; git write-tree",
        "git update-index --skip-worktree f0; git write-tree",
        "echo damaged > .git/index",
    ] {
        let repo = project();
        repo.sh(script);
        assert_eq!(suspects(&repo), None, "{script}");
    }
}
