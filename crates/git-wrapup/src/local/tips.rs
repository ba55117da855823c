//! Proves all of a repository's tips at once, and describes each.

use std::collections::HashMap;

use coda::{
    git::{Objects, Refs, Repo},
    landing::{self, Caption, Landing, Question},
    target::Targets,
};

use super::facts::Tip;

pub struct Tips<'a>(HashMap<Question<'a>, Tip>);

impl<'a> Tips<'a> {
    pub fn prove(
        repo: &Repo,
        objects: &Objects,
        refs: &Refs,
        targets: &mut Targets,
        questions: Vec<Question<'a>>,
    ) -> Self {
        let mut judged = landing::prove(repo, objects, refs, targets, &questions).into_iter();
        let describe = |question: Question<'a>| {
            let id = question.0.id();
            let unknown = || {
                let landing = Landing::unknown("the trunk is not known");
                let Caption { subject, time, .. } = Caption::read(objects, id, &landing.verdict);
                Tip {
                    id,
                    landing,
                    target: None,
                    merged: None,
                    rebased: false,
                    subject,
                    time,
                    landed_at: None,
                }
            };
            (question, judged.next().map_or_else(unknown, |judged| Tip::new(id, judged)))
        };
        Self(questions.into_iter().map(describe).collect())
    }

    pub fn get(&self, question: Question<'a>) -> Tip {
        self.0[&question].clone()
    }
}
