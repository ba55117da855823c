//! Pull requests, on whom they wait, and the checks on the trunk after a merge.

use coda::{
    git::{ObjectId, short},
    text::some_of,
    time::DAY,
};

use super::proposals::quoted;
use crate::{
    forge::{
        api::Question,
        model::{Check, Outcome, Pull, Stage},
    },
    local::Local,
    model::{Item, Kind, Remark, State, tracker::Key},
    sources::forge::{
        branch::{Fit, ForgeBranch},
        facts::{Arrival, ForgeFacts},
    },
};

/// On whom something waits, and why.
type Wait = (String, String);

fn named(checks: &[Check], outcome: Outcome) -> Option<(usize, String)> {
    let mut names: Vec<_> =
        checks.iter().filter(|check| check.outcome == outcome).map(|it| &it.name).collect();
    names.dedup();
    (!names.is_empty()).then(|| (names.len(), coda::text::line(&some_of(&names, 3)).into_owned()))
}

fn failed(checks: &[Check], owner: &str) -> Option<Wait> {
    named(checks, Outcome::Failed).map(|(_, names)| (owner.to_owned(), format!("{names} failed")))
}

fn running(checks: &[Check]) -> Option<Wait> {
    let (count, names) = named(checks, Outcome::Pending)?;
    let (noun, verb) = if count == 1 { ("check", "is") } else { ("checks", "are") };
    Some((format!("the {noun} {names}"), format!("{names} {verb} running")))
}

/// What its author has to mend comes first, as nothing else can help until then.
fn wait(facts: &ForgeFacts, pull: &Pull) -> Option<Wait> {
    let progress = facts.answers.progress.get(&pull.number)?;
    let checks = facts.answers.checks.get(&pull.head).map_or(&[][..], Vec::as_slice);
    let author = if pull.description.mine { "you" } else { &pull.author };
    let on =
        |whom: &str, applies: bool, why: &str| applies.then(|| (whom.to_owned(), why.to_owned()));
    let reviewers = some_of(&progress.reviewers, 3);
    // Whoever was asked to look again has the next move.
    let objectors: Vec<_> = progress
        .changes_requested_by
        .iter()
        .filter(|it| !progress.reviewers.contains(it))
        .collect();
    [
        on("the merge queue", progress.queued, "it is in the merge queue"),
        on(author, progress.draft, "it is a draft"),
        on(author, progress.conflict, &format!("it conflicts with {}", pull.base)),
        on(author, !objectors.is_empty(), &format!("{} asked for changes", some_of(&objectors, 3))),
        failed(checks, author),
        on(
            author,
            progress.unmergeable,
            &format!("it conflicts with {}, or is still being checked", pull.base),
        ),
        on(author, progress.behind, &format!("it is behind {}", pull.base)),
        on(&reviewers, !reviewers.is_empty(), &format!("a review by {reviewers} is due")),
        running(checks),
        on(
            "a reviewer",
            progress.needs_approval,
            "it needs an approval, and nobody has been asked",
        ),
        on(author, progress.blocked, "a rule of the repository blocks it"),
        on("the forge", progress.automatic, "it is set to merge by itself"),
        on(
            if progress.needs_maintainer { "a maintainer" } else { "you" },
            true,
            "it is ready to merge",
        ),
    ]
    .into_iter()
    .flatten()
    .next()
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
            Stage::Merged if fit == Fit::Beyond => format!("it went on after {name} was merged"),
            Stage::Merged => format!("{name} was merged into {}", pull.base),
        },
        waiting_on: wait(facts, pull).filter(|_| pull.stage == Stage::Open).map(|(whom, _)| whom),
    })
}

pub fn items(facts: &ForgeFacts, local: &Local) -> Vec<Item> {
    let is_news =
        |pull: &&Pull| pull.stage != Stage::Closed || facts.is_claimed(&Key::Pull(pull.number));
    facts
        .pulls_since(local.now - DAY)
        .filter(is_news)
        .map(|pull| item(facts, local, pull))
        .collect()
}

fn item(facts: &ForgeFacts, local: &Local, pull: &Pull) -> Item {
    let (base, is_for_trunk) =
        (&pull.base, local.trunk.as_ref().map_or(true, |trunk| trunk.name == pull.base));
    let new = |state, what: String| {
        Item::new(Kind::Pr, pull.number, state, format!("{what}: {}", quoted(&pull.title)))
    };
    let landed = |commit: Option<ObjectId>| {
        let at = commit.map(|commit| format!(" as {}", short(&commit))).unwrap_or_default();
        let release = commit.and_then(|commit| facts.released.get(&commit));
        let release = release.map(|tag| format!(", released in {tag}")).unwrap_or_default();
        let how = if is_for_trunk {
            format!("merged into {base}")
        } else {
            format!("landed by way of {base}")
        };
        Item {
            landed_as: commit.map(|it| it.to_string()),
            ..new(State::Landed, format!("{how}{at}{release}"))
        }
    };
    let mut item = match (pull.stage, facts.arrivals.get(&pull.number)) {
        (Stage::Open, _) => match wait(facts, pull) {
            Some((whom, why)) => Item { waiting_on: Some(whom), ..new(State::InFlight, why) },
            None => new(State::InFlight, "open, and what it waits for was not checked".into()),
        },
        (Stage::Closed, _) => new(State::InFlight, "closed unmerged".into()),
        (_, Some(Arrival { commit, reverted: Some(revert) })) => new(
            State::InFlight,
            format!("merged as {}, and reverted by {}", short(commit), short(revert)),
        ),
        (_, Some(arrival)) => landed(Some(arrival.commit)),
        // The forge knows of a merge that this clone has not fetched.
        (_, None) if is_for_trunk => landed(pull.merged_as),
        (_, None) => Item {
            waiting_on: Some(base.clone()),
            ..new(
                State::InFlight,
                format!("merged into {base}, which has not taken it to the trunk"),
            )
        },
    };
    item.prove(
        format!("from {} at {} into {base}: {}", pull.branch, short(&pull.head), pull.url),
        None,
    );
    let about = facts.branch_ids(|branch| branch.pull.is_some_and(|(it, _)| it == pull.number));
    Item { touched: pull.ended.or(Some(pull.description.written)), about, ..item }
}

/// The checks on the user's last merge. Unless those passed, the trunk's tip has the last word.
pub fn trunk_checks(facts: &ForgeFacts, local: &Local) -> Option<Item> {
    let (trunk, (landed, mine)) = (local.trunk.as_ref().ok()?, facts.last_landing(local.now)?);
    let of = |commit| {
        Some((commit, facts.answers.checks.get(&commit).filter(|checks| !checks.is_empty())?))
    };
    let passed = |(_, checks): &(_, &Vec<Check>)| {
        checks.iter().all(|check| check.outcome == Outcome::Passed)
    };
    let (commit, checks) = of(mine).filter(passed).or(of(trunk.tip)).or(of(mine))?;
    let after =
        if commit == mine { String::new() } else { format!(", after your {}", short(&mine)) };
    let new = |state, what| {
        Item::new(Kind::Ci, &trunk.name, state, format!("{what} on {}{after}", short(&commit)))
    };
    let item = match failed(checks, "you").or(running(checks)) {
        Some((whom, why)) => Item { waiting_on: Some(whom), ..new(State::InFlight, why) },
        None => new(State::Landed, format!("{} passed", coda::text::count(checks.len(), "check"))),
    };
    let item = Item { touched: Some(landed), ..item };
    facts.answers.none_failed(|question| *question == Question::Checks(commit)).then_some(item)
}
