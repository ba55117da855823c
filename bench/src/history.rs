//! Makes a project with a past: a trunk, and branches of which most were squash-merged into it.

use std::{collections::BTreeMap, fmt::Write as _, io::Write, process::Stdio};

use end_to_end::{Checkout, Sandbox};
use fastrand::Rng;

const LINES: usize = 80;

#[derive(Clone, Copy)]
pub struct Size {
    pub branches: usize,
    pub commits: usize,
    pub files: usize,
}

/// A file, a line of it, and that line's new revision.
type Edit = (usize, usize, usize);

struct Project {
    rng: Rng,
    /// The revision of each line of each file.
    files: Vec<[usize; LINES]>,
    stream: std::io::BufWriter<std::process::ChildStdin>,
    marks: usize,
}

impl Project {
    /// A few files get most of the edits, as lock files and changelogs do.
    fn edits(&mut self) -> Vec<Edit> {
        let count = self.rng.usize(1..=4);
        let edit = |_| {
            (
                (self.rng.f64().powi(3) * self.files.len() as f64) as usize,
                self.rng.usize(..LINES),
                self.rng.usize(1..),
            )
        };
        (0..count).map(edit).collect()
    }

    /// Commits `edits` on top of the trunk as it stands, and returns the changed files.
    fn commit(
        &mut self,
        branch: &str,
        from: Option<usize>,
        edits: &[Edit],
    ) -> BTreeMap<usize, [usize; LINES]> {
        let mut changed = BTreeMap::new();
        for &(file, line, revision) in edits {
            changed.entry(file).or_insert(self.files[file])[line] = revision;
        }
        self.marks += 1;
        let (mark, time) = (self.marks, 1_600_000_000 + self.marks * 600);
        let mut text = format!(
            "commit refs/heads/{branch}\nmark :{mark}\ncommitter A <a@example.com> {time} +0000\ndata <<E\nChange {mark}\nE\n"
        );
        from.inspect(|from| writeln!(text, "from :{from}").unwrap());
        for (file, lines) in &changed {
            writeln!(
                text,
                "M 644 inline part{}/module{}/file{file}.rs\ndata <<E",
                file % 12,
                file / 12 % 14
            )
            .unwrap();
            lines.iter().enumerate().for_each(|(line, revision)| {
                writeln!(text, "let value_{file}_{line} = compute({revision});").unwrap()
            });
            text += "E\n";
        }
        self.stream.write_all(text.as_bytes()).unwrap();
        changed
    }

    fn advance(&mut self, edits: &[Edit]) -> usize {
        for (file, lines) in self.commit("main", None, edits) {
            self.files[file] = lines;
        }
        self.marks
    }
}

/// A fresh clone, packed as a server would send it, with a local branch for each topic.
pub fn make(sandbox: &Sandbox, name: &str, size: Size) -> Checkout {
    let origin = sandbox.at(format!("{name}.git"));
    sandbox.at("").git(&["init", "-q", "--bare", &format!("{name}.git")]);
    let mut import = origin
        .command("git")
        .args(["fast-import", "--quiet"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let stream = std::io::BufWriter::new(import.stdin.take().unwrap());
    let mut project =
        Project { rng: Rng::with_seed(1), files: vec![[0; LINES]; size.files], stream, marks: 0 };
    let mut tip = project.advance(&(0..size.files).map(|file| (file, 0, 0)).collect::<Vec<_>>());
    let mut squashes: BTreeMap<usize, Vec<Edit>> = BTreeMap::new();
    let mut branches = 0;
    for nth in 0..size.commits {
        if branches * size.commits <= nth * size.branches && branches < size.branches {
            let edits = project.edits();
            project.commit(&format!("topic/{branches}"), Some(tip), &edits);
            if branches % 10 < 7 {
                squashes.entry(nth + project.rng.usize(..10)).or_default().extend(edits);
            }
            branches += 1;
        }
        let edits = squashes.remove(&nth).unwrap_or_else(|| project.edits());
        tip = project.advance(&edits);
    }
    drop(project);
    assert!(import.wait().unwrap().success());
    origin.git(&["repack", "-adfq"]);
    sandbox.at("").git(&["clone", "-q", &format!("{name}.git"), name]);
    let clone = sandbox.at(name);
    clone.sh(r#"git for-each-ref --format='%(refname:lstrip=3) %(objectname)' refs/remotes/origin/topic | while read -r name tip; do
            printf 'create refs/heads/%s %s\ndelete refs/remotes/origin/%s\n' $name $tip $name
            printf '[branch "%s"]\n\tremote = origin\n\tmerge = refs/heads/%s\n' $name $name >> .git/config
        done | git update-ref --stdin"#);
    origin.sh(
        "git for-each-ref --format='delete %(refname)' refs/heads/topic | git update-ref --stdin",
    );
    clone
}
