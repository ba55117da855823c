//! Proves all of a repository's tips at once, and describes each.

use std::collections::HashMap;

use coda::{
    Result,
    git::{ObjectId, Objects, Repo, Trunk},
    landing::{self, How, Landing, Subject, Verdict},
};

use super::Tip;

pub struct Tips(HashMap<Subject, Tip>);

impl Tips {
    pub fn prove(
        repo: &Repo,
        objects: &Objects,
        trunk: &Result<Trunk>,
        subjects: Vec<Subject>,
    ) -> Self {
        let landings = match trunk {
            Ok(trunk) => landing::prove(repo, objects, trunk, &subjects),
            Err(_) => vec![Landing::unknown("the trunk is not known"); subjects.len()],
        };
        let describe = |(subject, landing): (Subject, Landing)| {
            let about = |id| {
                objects
                    .commit(&id)
                    .map(|commit| (commit.subject().to_owned(), commit.time))
                    .unwrap_or_default()
            };
            let (title, time) = about(subject.id());
            let rebased = matches!(landing.verdict, Verdict::Landed { commit, how: How::Content } if about(commit).0 == title);
            (
                subject,
                Tip { id: subject.id(), landing, merged: None, rebased, subject: title, time },
            )
        };
        Self(subjects.into_iter().zip(landings).map(describe).collect())
    }

    pub fn commit(&self, id: ObjectId) -> Tip {
        self.0[&Subject::Commit(id)].clone()
    }

    pub fn stash(&self, id: ObjectId) -> Tip {
        self.0[&Subject::Stash(id)].clone()
    }
}
