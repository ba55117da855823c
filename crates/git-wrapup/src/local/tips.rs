//! Proves all of a repository's tips at once, and describes each.

use std::collections::HashMap;

use coda::{
    Result,
    git::{ObjectId, Objects, Repo, Trunk},
    landing::{
        Caption, Landing, Subject, {self},
    },
};

use super::facts::Tip;

pub struct Tips(HashMap<Subject, Tip>);

impl Tips {
    pub fn prove(
        repo: &Repo,
        objects: &Objects,
        trunk: &Result<Trunk>,
        subjects: Vec<Subject>,
    ) -> Self {
        let unknown = |subject: &Subject| {
            let landing = Landing::unknown("the trunk is not known");
            let caption = Caption::read(objects, subject.id(), &landing.verdict);
            (landing, caption)
        };
        let landings = match trunk {
            Ok(trunk) => landing::prove(repo, objects, trunk, &subjects),
            Err(_) => subjects.iter().map(unknown).collect(),
        };
        let describe = |(tip, (landing, Caption { subject, time, rebased })): (Subject, _)| {
            (tip, Tip { id: tip.id(), landing, merged: None, rebased, subject, time })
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
