//! Turns GitHub's answers into facts.

use coda::{Result, git::ObjectId};
use serde_json::Value;

use crate::forge::{
    address::Address,
    api::{Among, Fact, Question, json::Json},
    model::{Check, Guard, Key, Outcome, Place, Progress, Pull, Release, Stage, Text, Ticket},
};

/// `here` is the repository's name: what GitHub finds in any other is left out.
pub fn facts(question: &Question, data: &Value, here: &Value) -> Result<Vec<Fact>> {
    let mut reader = Reader { facts: Vec::new(), here };
    reader.read(question.first(), data)?;
    Ok(reader.facts)
}

struct Reader<'a> {
    facts: Vec<Fact>,
    here: &'a Value,
}

impl Reader<'_> {
    fn read(&mut self, question: &Question, data: &Value) -> Result<()> {
        match question {
            Question::Repository => self.facts.push(Fact::Repository {
                default_branch: data["defaultBranchRef"]["name"].text(),
                fork_of: data["parent"]["nameWithOwner"].as_str().map(str::to_owned),
            }),
            Question::MyOpenPulls => {
                self.threads(data)?;
                self.turn_page(question, data);
            }
            Question::MyLatestPulls | Question::PullsNamed(_) => {
                self.threads(&data["pullRequests"])?
            }
            Question::MyLatestComments => {
                for comment in data["issueComments"]["nodes"].list()? {
                    let place = Address::parse(&comment["url"].text()).and_then(Address::place);
                    if let Some(place) = place.filter(|_| self.is_here(comment)) {
                        self.facts.push(Fact::Text(text(comment, place)));
                    }
                }
            }
            Question::Releases => self.releases(data)?,
            Question::PullsWith(_) => {
                for node in nodes(&data["object"]["associatedPullRequests"]) {
                    self.thread(node)?;
                }
            }
            Question::CommitsOf(number) => {
                let commits = &data["pullRequest"]["commits"];
                let ids =
                    commits["nodes"].list()?.iter().map(|node| node["commit"]["oid"].commit());
                self.facts.push(Fact::Commits(*number, ids.collect::<Result<_>>()?));
                self.turn_page(question, commits);
            }
            Question::Progress(number) => {
                let pull = &data["pullRequest"];
                self.checks(pull["headRefOid"].commit()?, &pull["commits"]["nodes"][0]["commit"]);
                self.facts.push(Fact::Progress(*number, progress(pull)));
            }
            Question::Checks(id) => self.checks(*id, &data["object"]),
            Question::About(_) | Question::Comments(_) => {
                self.thread(&data["issueOrPullRequest"])?
            }
            Question::Guard(branch) => self.facts.push(Fact::Guard(branch.clone(), guard(data)?)),
            Question::Search(names, among) => {
                self.threads(data)?;
                match (self.turn_page(question, data), among) {
                    (true, _) => {}
                    (_, Among::Issues) => {
                        self.facts.push(Fact::Ask(Question::Search(names.clone(), Among::Pulls)))
                    }
                    _ => self.facts.extend(names.iter().cloned().map(Fact::Searched)),
                }
            }
            Question::LatestText => {
                self.threads(&data["issues"])?;
                self.threads(&data["pullRequests"])?;
            }
            Question::More(..) => unreachable!("a page is of a first question"),
        }
        Ok(())
    }

    fn releases(&mut self, repository: &Value) -> Result<()> {
        for release in repository["releases"]["nodes"].list()? {
            let (tag, draft) = (release["tagName"].text(), release["isDraft"].is_true());
            self.facts.push(Fact::Release(Release { tag, draft }));
        }
        for tag in nodes(&repository["refs"]) {
            let target = &tag["target"];
            let commit = target["target"]["oid"].commit().or(target["oid"].commit())?;
            self.facts.push(Fact::Tag(tag["name"].text(), commit));
        }
        Ok(())
    }

    fn is_here(&self, node: &Value) -> bool {
        !self.here.is_null() && node["repository"]["nameWithOwner"] == *self.here
    }

    /// Asks for the next page of `connection`, if it has one.
    fn turn_page(&mut self, question: &Question, connection: &Value) -> bool {
        let page = &connection["pageInfo"];
        let more = page["hasNextPage"].is_true();
        if more {
            self.facts.push(Fact::Ask(Question::More(
                Box::new(question.clone()),
                page["endCursor"].text(),
            )));
        }
        more
    }

    fn threads(&mut self, connection: &Value) -> Result<()> {
        connection["nodes"].list()?.iter().try_for_each(|node| self.thread(node))
    }

    /// An issue or a pull request, with whatever comments came with it.
    fn thread(&mut self, node: &Value) -> Result<()> {
        if !self.is_here(node) {
            return Ok(());
        }
        let ticket = ticket(node)?;
        let key = ticket.key.clone();
        for comment in nodes(&node["comments"]) {
            let place =
                Place { on: key.clone(), comment: Some(comment["fullDatabaseId"].number()?) };
            self.facts.push(Fact::Text(text(comment, place)));
        }
        self.turn_page(&Question::Comments(key.clone()), &node["comments"]);
        let closes = nodes(&node["closingIssuesReferences"]).filter(|issue| self.is_here(issue));
        let fact = match key {
            Key::Pull(number) => Fact::Pull(Pull {
                number,
                stage: match node["pullState"].as_str() {
                    Some("OPEN") => Stage::Open,
                    Some("MERGED") => Stage::Merged,
                    _ => Stage::Closed,
                },
                author: node["author"]["login"].text(),
                head: node["headRefOid"].commit()?,
                branch: node["headRefName"].text(),
                base: node["baseRefName"].text(),
                merged_as: node["mergeCommit"]["oid"].commit().ok(),
                closes: closes.map(|issue| issue["number"].number()).collect::<Result<_>>()?,
                ended: ticket.closed,
                title: ticket.title,
                url: ticket.url,
                description: ticket.description,
            }),
            _ => Fact::Ticket(ticket),
        };
        self.facts.push(fact);
        Ok(())
    }

    fn checks(&mut self, id: ObjectId, commit: &Value) {
        let contexts = &commit["statusCheckRollup"]["contexts"];
        let check = |node: &Value| Check {
            name: node["name"].text() + &node["context"].text(),
            outcome: match node["conclusion"].as_str().or(node["state"].as_str()) {
                Some("SUCCESS" | "NEUTRAL" | "SKIPPED" | "STALE") => Outcome::Passed,
                Some("PENDING" | "EXPECTED") | None => Outcome::Pending,
                Some(_) => Outcome::Failed,
            },
        };
        self.facts.push(Fact::Checks(id, nodes(contexts).map(check).collect()));
        self.turn_page(&Question::Checks(id), contexts);
    }
}

pub fn nodes(connection: &Value) -> impl Iterator<Item = &Value> {
    connection["nodes"].each()
}

/// An issue, or what a pull request has in common with one.
pub fn ticket(node: &Value) -> Result<Ticket> {
    let number = node["number"].number()?;
    let key = if node["pullState"].is_null() { Key::Issue(number) } else { Key::Pull(number) };
    Ok(Ticket {
        title: node["title"].text(),
        url: node["url"].text(),
        open: node["state"] == "OPEN" || node["pullState"] == "OPEN",
        reopened: node["stateReason"] == "REOPENED",
        closed: node["closedAt"].time(),
        labels: nodes(&node["labels"]).map(|label| label["name"].text()).collect(),
        description: text(node, Place { on: key.clone(), comment: None }),
        key,
    })
}

fn text(node: &Value, place: Place) -> Text {
    Text {
        place,
        body: node["body"].text(),
        mine: node["viewerDidAuthor"].is_true(),
        written: node["createdAt"].time().unwrap_or_default(),
        handle: node["id"].text(),
    }
}

fn guard(repository: &Value) -> Result<Guard> {
    let keeps =
        |rule: &Value| ["DELETION", "UPDATE", "PULL_REQUEST"].contains(&&*rule["type"].text());
    let (branch, based) = (&repository["ref"], repository["pullRequests"]["nodes"].list()?);
    Ok(Guard {
        protected: !branch["refUpdateRule"].is_null() || nodes(&branch["rules"]).any(keeps),
        base_of: based.iter().map(|pull| pull["number"].number()).collect::<Result<_>>()?,
    })
}

fn progress(pull: &Value) -> Progress {
    let reviewer = |request: &Value| {
        let who = &request["requestedReviewer"];
        who["login"].as_str().or(who["slug"].as_str()).unwrap_or("a team").to_owned()
    };
    let reviewers: Vec<String> = nodes(&pull["reviewRequests"]).map(reviewer).collect();
    let objections =
        nodes(&pull["latestOpinionatedReviews"]).filter(|it| it["state"] == "CHANGES_REQUESTED");
    Progress {
        draft: pull["isDraft"].is_true(),
        conflict: pull["mergeable"] == "CONFLICTING",
        unmergeable: false,
        behind: pull["mergeStateStatus"] == "BEHIND",
        queued: pull["isInMergeQueue"].is_true(),
        automatic: !pull["autoMergeRequest"].is_null(),
        changes_requested_by: objections.map(|review| review["author"]["login"].text()).collect(),
        reviewers,
        needs_approval: pull["reviewDecision"] == "REVIEW_REQUIRED",
        blocked: pull["mergeStateStatus"] == "BLOCKED",
        needs_maintainer: matches!(
            pull["repository"]["viewerPermission"].as_str(),
            Some("READ" | "TRIAGE")
        ),
    }
}
