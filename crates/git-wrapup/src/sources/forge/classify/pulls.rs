//! Pull requests, on whom they wait, and the checks on a target after a merge.

use std::sync::Arc;

use coda::{
    git::{ObjectId, short},
    target::{Landed, Target},
    text::{count, some_of},
    time::DAY,
};
use itertools::Itertools;

use super::proposals::quoted;
use crate::{
    forge::{
        api::Question,
        model::{Check, CheckResult, Pull, Stage},
    },
    local::Local,
    model::{Headline, Item, Kind, Remark, State, tracker::Key},
    sources::forge::{
        branch::{Fit, ForgeBranch},
        facts::{Arrival, ForgeFacts},
    },
};

/// On whom something waits, and why.
type Wait = (String, String);

fn named(checks: &[&Check], result: CheckResult) -> Option<(usize, String)> {
    let names =
        checks.iter().filter(|it| it.result == result).map(|it| &it.name).dedup().collect_vec();
    (!names.is_empty()).then(|| (names.len(), coda::text::line(&some_of(&names, 3)).into_owned()))
}

fn failed(checks: &[&Check], owner: &str) -> Option<Wait> {
    let (_, names) = named(checks, CheckResult::Failed)?;
    Some((owner.to_owned(), format!("{names} failed")))
}

fn running(checks: &[&Check]) -> Option<Wait> {
    let (count, names) = named(checks, CheckResult::Pending)?;
    let (noun, verb) = if count == 1 { ("check", "is") } else { ("checks", "are") };
    Some((format!("the {noun} {names}"), format!("{names} {verb} running")))
}

/// What its author has to mend comes first, as nothing else can help until then.
fn wait(facts: &ForgeFacts, pull: &Pull) -> Option<Wait> {
    let progress = facts.answers.progress.get(&pull.number)?;
    let checks = &facts.answers.checks(pull.head);
    let knows_checks = facts.answers.none_failed(|it| *it == Question::Checks(pull.head));
    let author = if pull.description.mine { "you" } else { &pull.author };
    let merger = if progress.needs_maintainer { "a maintainer" } else { "you" };
    let reviewers = some_of(&progress.reviewers, 3);
    // Whoever was asked to look again has the next move.
    let objectors = progress.changes_requested_by.iter();
    let objectors: Vec<_> = objectors.filter(|it| !progress.reviewers.contains(it)).collect();
    let conflicts = format!("it conflicts with {}", pull.base);
    let no_reviewer = "it needs an approval, and nobody has been asked";
    let on = |whom: &str, applies: bool, why: &str| applies.then(|| (whom.into(), why.into()));
    let waits = [
        on("the merge queue", progress.queued, "it is in the merge queue"),
        on(author, progress.draft, "it is a draft"),
        on(author, progress.conflict, &conflicts),
        on(author, !objectors.is_empty(), &format!("{} asked for changes", some_of(&objectors, 3))),
        failed(checks, author),
        on(author, progress.unmergeable, &format!("{conflicts}, or is still being checked")),
        on(author, progress.behind, &format!("it is behind {}", pull.base)),
        on(&reviewers, !reviewers.is_empty(), &format!("a review by {reviewers} is due")),
        running(checks),
        on("a reviewer", progress.needs_approval, no_reviewer),
        on(
            "the forge",
            progress.undecided,
            "the forge has yet to work out whether it can be merged",
        ),
        on(author, progress.blocked && knows_checks, "a rule of the repository blocks it"),
        on("the forge", progress.automatic, "it is set to merge by itself"),
        on(merger, knows_checks, "it is ready to merge"),
    ];
    waits.into_iter().flatten().next()
}

/// What its pull request says of a branch.
pub fn remark(facts: &ForgeFacts, branch: &ForgeBranch) -> Option<Remark> {
    let (number, fit) = branch.pull?;
    let (pull, name) = (&facts.answers.pulls[&number], facts.site.as_ref()?.pull_name(number));
    Some(Remark {
        proof: format!("{name} has its head at {}: {}", short(&pull.head), pull.url),
        news: match pull.stage {
            Stage::Open => format!("{name} is open"),
            Stage::Closed => format!("{name} was closed unmerged"),
            Stage::Merged if fit == Fit::Beyond => {
                format!("it has commits from after {name} was merged")
            }
            Stage::Merged => format!("{name} was merged into {}", pull.base),
        },
        waiting_on: wait(facts, pull).filter(|_| pull.stage == Stage::Open).map(|(whom, _)| whom),
    })
}

pub fn items(facts: &ForgeFacts, local: &Local) -> Vec<Item> {
    let is_news = |it: &&Pull| it.stage != Stage::Closed || facts.is_claimed(&Key::Pull(it.number));
    facts.pulls_since(local.now - DAY).filter(is_news).map(|it| item(facts, local, it)).collect()
}

fn item(facts: &ForgeFacts, local: &Local, pull: &Pull) -> Item {
    let (base, title) = (&pull.base, quoted(&pull.title));
    let target = facts.target(local, base);
    let is_for_target = local.trunk.is_err() || target.is_some();
    let new = |state, why: &str| Item {
        headline: Headline::new(why, &pull.title),
        ..Item::new(Kind::Pr, pull.number, state, format!("{why}: {title}"))
    };
    let in_flight = |waiting_on, why: &str| Item { waiting_on, ..new(State::InFlight, why) };
    let landed = |commit: Option<ObjectId>, target: Option<&Arc<Target>>| {
        let how = if is_for_target { "merged into" } else { "landed by way of" };
        let at = commit.map(|commit| format!(" as {}", short(&commit))).unwrap_or_default();
        let release = commit.and_then(|commit| facts.released.get(&commit));
        let release = release.map(|tag| format!(", released in {tag}")).unwrap_or_default();
        let not_yet = commit.map(|commit| local.not_yet(&commit)).unwrap_or_default();
        let item = new(State::Landed, &format!("{how} {base}{at}{not_yet}{release}"));
        Item {
            landed_as: commit.map(|it| it.to_string()),
            landed_in: target.map(|it| it.label()),
            ..item
        }
    };
    let mut item = match (pull.stage, facts.arrivals.get(&pull.number)) {
        (Stage::Open, _) => match wait(facts, pull) {
            Some((whom, why)) => in_flight(Some(whom), &why),
            None => in_flight(None, "open, and what it waits for was not checked"),
        },
        (Stage::Closed, _) => in_flight(None, "closed unmerged"),
        (_, Some(Arrival { landed: Landed { commit, .. }, reverted: Some(by) })) => {
            in_flight(None, &format!("merged as {}, and reverted by {}", short(commit), short(by)))
        }
        (_, Some(arrival)) => landed(Some(arrival.landed.commit), Some(&arrival.landed.target)),
        // The forge knows of a merge that this clone has not fetched.
        (_, None) if is_for_target => landed(pull.merged_as, target),
        (_, None) => {
            let why = format!("merged into {base}, and has not reached the trunk from there");
            in_flight(Some(base.clone()), &why)
        }
    };
    let Pull { branch, head, url, .. } = pull;
    item.prove(format!("from {branch} at {} into {base}: {url}", short(head)), None);
    let about = facts.branch_ids(|branch| branch.pull.is_some_and(|(it, _)| it == pull.number));
    item.headline.goes_with = about.first().cloned();
    Item { touched: pull.ended.or(Some(pull.description.written)), about, ..item }
}

/// The checks on the user's last merge. Unless those passed, the target's tip has the last word.
pub fn checks_after_merge(facts: &ForgeFacts, local: &Local) -> Option<Item> {
    let (landed, &Landed { commit: mine, ref target }) = facts.last_landing(local.now)?;
    let of = |id| Some((id, facts.answers.checks(id))).filter(|(_, checks)| !checks.is_empty());
    let passed = |checks: &[&Check]| checks.iter().all(|it| it.result == CheckResult::Passed);
    let (commit, checks) = of(mine).filter(|(_, it)| passed(it)).or(of(target.tip)).or(of(mine))?;
    let after =
        if commit == mine { String::new() } else { format!(", after your {}", short(&mine)) };
    let (waiting_on, what) = failed(&checks, "you").or(running(&checks)).unzip();
    let state = if waiting_on.is_some() { State::InFlight } else { State::Landed };
    let what = what.unwrap_or_else(|| format!("{} passed", count(checks.len(), "check")));
    let reason = format!("{what} on {}{after}", short(&commit));
    let item = Item::new(Kind::Ci, &target.name, state, reason);
    let item = Item { waiting_on, touched: Some(landed), ..item };
    facts.answers.none_failed(|question| *question == Question::Checks(commit)).then_some(item)
}
