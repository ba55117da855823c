//! Chooses each tip's target, and proves it against that.

use std::{collections::HashMap, sync::Arc};

use itertools::Itertools;

use super::{
    choice::{Case, Next, Why},
    places::Place,
    prover::Prover,
    tagged,
    verdict::{Caption, Landing, Subject, Verdict},
};
use crate::{
    git::Refs,
    target::{Landed, Target, Targets},
};

/// A tip, and the branch that it is, is a copy of, or was stashed on.
pub type Question<'a> = (Subject, Option<&'a str>);

#[derive(Debug, Clone)]
pub struct Judged {
    pub landing: Landing,
    pub caption: Caption,
    pub target: Arc<Target>,
    pub why: Why,
}

impl Judged {
    pub fn landed(&self) -> Option<Landed> {
        Some(Landed { commit: self.landing.landed_as()?, target: self.target.clone() })
    }
}

/// The answer to each question, in order. There must be a trunk.
pub fn judge(
    prover: &mut Prover,
    targets: &Targets,
    refs: &Refs,
    questions: &[Question],
) -> Vec<Judged> {
    let places = place(prover, targets, questions);
    let branches =
        questions.iter().filter(|it| own_line(targets, it).is_none()).filter_map(|it| it.1);
    let (repo, objects, taking) = (prover.repo, prover.objects, taking_work(targets));
    let has_choice = taking.len() > 1;
    let origins = prover.origins(refs, &branches.filter(|_| has_choice).unique().collect_vec());
    let case = |(&(subject, branch), place)| Case {
        repo,
        objects,
        targets: &taking,
        origins: &origins,
        subject,
        branch,
        place,
    };
    let cases = questions.iter().zip(places).map(case).collect_vec();

    let choices = cases.iter().map(Case::first_choice).collect_vec();
    let first = questions.iter().zip(&choices).map(|(question, (target, why))| {
        match own_line(targets, question) {
            Some(line) if line.remote.is_none() => (question.0, taking[0].clone(), Why::OnlyHere),
            Some(line) => (question.0, line.clone(), Why::OwnCopy),
            None => (question.0, taking[*target].clone(), why.clone()),
        }
    });
    let mut judged = against(prover, first.collect());

    let next =
        itertools::izip!(&cases, &choices, &judged).map(|(case, choice, judged)| {
            match judged.why {
                Why::OwnCopy | Why::OnlyHere => Next::Keep,
                _ => case.next(choice, &judged.landing, &judged.caption),
            }
        });
    let next = next.collect_vec();
    let others = |next: &Next| match next {
        Next::Instead(others, why) => (others.clone(), why.clone()),
        Next::Try(others) => (others.clone(), Why::MergedInto),
        Next::Keep | Next::Unsettled(_) => (Vec::new(), Why::MergedInto),
    };
    let again = cases.iter().zip(&next).flat_map(|(case, next)| {
        let ((others, why), taking) = (others(next), &taking);
        others.into_iter().map(move |other| (case.subject, taking[other].clone(), why.clone()))
    });
    let mut again = against(prover, again.collect()).into_iter();
    for (judged, next) in judged.iter_mut().zip(next) {
        let answers = again.by_ref().take(others(&next).0.len()).collect_vec().into_iter();
        let has_landed = |it: &Judged| it.landing.landed_as().is_some();
        let better = match next {
            Next::Keep => None,
            Next::Instead(..) => answers.into_iter().find_or_first(|it| !has_landed(it)),
            Next::Try(_) => answers.into_iter().find(has_landed),
            Next::Unsettled(original) => {
                judged.landing.verdict = Verdict::Copied { original };
                None
            }
        };
        if let Some(better) = better {
            *judged = better;
        }
    }
    judged
}

/// Each subject against the target beside it, in order.
pub fn against(prover: &mut Prover, asked: Vec<(Subject, Arc<Target>, Why)>) -> Vec<Judged> {
    let mut proved = HashMap::new();
    for (name, group) in asked.iter().into_group_map_by(|(_, target, _)| target.name.clone()) {
        let subjects = group.iter().map(|(subject, ..)| *subject).collect_vec();
        proved.insert(name, prover.prove(&group[0].1, &subjects).into_iter());
    }
    let answer = |(_, target, why): (_, Arc<Target>, _)| {
        let (landing, caption) = proved.get_mut(&target.name)?.next()?;
        Some(Judged { landing, caption, target, why })
    };
    asked.into_iter().filter_map(answer).collect()
}

fn taking_work(targets: &Targets) -> Vec<Arc<Target>> {
    targets.iter().filter(|it| it.takes_work()).cloned().collect()
}

/// A long-lived branch is compared with the remote's copy of it.
fn own_line<'a>(targets: &'a Targets, question: &Question) -> Option<&'a Arc<Target>> {
    let (Subject::Commit(_), Some(branch)) = question else { return None };
    targets.get(branch)
}

fn place(prover: &mut Prover, targets: &Targets, questions: &[Question]) -> Vec<Place> {
    let known = taking_work(targets);
    // The trunk's tip stands in for a long-lived branch, whose place does not matter.
    let tip = |it| if own_line(targets, it).is_some() { known[0].tip } else { it.0.id() };
    prover.place(&known, &questions.iter().map(tip).collect_vec())
}

/// Adds the branches that release tags show to be long-lived, if one of the tips has such a release.
pub fn add_tagged(prover: &mut Prover, targets: &mut Targets, refs: &Refs, questions: &[Question]) {
    let (repo, unnamed) = (prover.repo, tagged::unnamed(refs, targets));
    if unnamed.is_empty() || questions.iter().all(|it| own_line(targets, it).is_some()) {
        return;
    }
    let tags = tagged::tags(repo, prover.objects);
    if tags.is_empty() {
        return;
    }
    let places = place(prover, targets, questions);
    if places.iter().flat_map(|place| &place.own).any(|id| tags.contains_key(id)) {
        targets.add(tagged::lines(prover, &taking_work(targets), &unnamed, &tags));
    }
}
