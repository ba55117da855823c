//! GitHub and GitHub Enterprise, through GraphQL. Each question is one aliased field of a query.

mod queries;
mod replies;
mod searches;
mod tracker;

use std::{
    collections::HashMap,
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use coda::{Error, ErrorKind, Result};
use itertools::Itertools;
use serde_json::json;

use self::replies::{Named, Root};
use super::{
    client::{CONNECTIONS, Client, GraphReply, ServerError, in_parallel},
    interface::{Answer, Fact, Forge, Question, Search},
    reply::lacks,
};
use crate::forge::model::Hosted;

/// GitHub ends a query that takes ten seconds or too many resources. With the two fields that every
/// query has, this stays below the 25 that other clients have found to be safe.
const MAX_LOOK_UPS: usize = 22;
const MAX_SEARCHES_IN_A_QUERY: usize = 6;
/// After this many questions have failed even alone, GitHub is down, and no query is halved again.
const MAX_LONE_FAILURES: usize = 2;

pub struct GitHub {
    client: Client,
    /// The repository's present name. Look-ups follow a rename, and searches do not.
    name: OnceLock<String>,
    lone_failures: AtomicUsize,
    /// The protected branches of each repository, where GraphQL may not tell.
    protected: Mutex<HashMap<String, Result<Vec<Named>>>>,
}

impl GitHub {
    pub fn new(client: Client) -> Self {
        let (name, lone_failures, protected) = Default::default();
        Self { client, name, lone_failures, protected }
    }

    fn slug(&self) -> &str {
        self.name.get().unwrap_or(&self.client.site.slug)
    }

    fn send(&self, questions: &[Question], teams: bool) -> Result<GraphReply> {
        let slug = self.slug();
        let field = |(n, it)| format!("q{n}: {}\n", queries::field(slug, it, teams));
        let fields: String = questions.iter().enumerate().map(field).collect();
        let here = "{ nameWithOwner defaultBranchRef { name } }";
        let here = format!("here: {} {here}\n", queries::repository(slug));
        let reply = self.client.graphql(&queries::document(&(fields + &here)), json!({}))?;
        let has = |is_it: fn(&Question) -> bool| questions.iter().any(|it| is_it(it.first()));
        if let Some(name) = reply.data["here"]["nameWithOwner"].as_str()
            && !self.name.get_or_init(|| name.into()).eq_ignore_ascii_case(slug)
            && has(|it| matches!(it, Question::MyOpenPulls | Question::Search(_)))
        {
            return self.send(questions, teams);
        }
        if let Some(overload) = reply.errors.present().find(|error| error.is_overload()) {
            return Err(self.client.explain(overload));
        }
        // A team's name takes the scope read:org, without which GitHub refuses the whole query.
        let lacks_scope = reply.errors.present().any(|it| it.r#type == "INSUFFICIENT_SCOPES");
        match lacks_scope && teams && has(|it| matches!(it, Question::Progress(_))) {
            true => self.send(questions, false),
            false => Ok(reply),
        }
    }

    fn batch(&self, questions: Vec<Question>) -> Vec<Answer> {
        let reply = match self.send(&questions, true) {
            Ok(reply) => reply,
            Err(error) => return self.halve(questions, &error),
        };
        // A failure in a field that may not be null, such as a search, takes all the data with it.
        // The questions that were not at fault are then asked again.
        let errors = reply.errors.present().filter(|_| reply.data.is_null());
        let at_fault: Vec<&str> = errors.filter_map(|error| error.step(0)).collect();
        let aliased = questions.into_iter().enumerate().map(|(n, it)| (format!("q{n}"), it));
        let (mut answered, mut again): (Vec<_>, Vec<_>) =
            aliased.partition(|(alias, _)| at_fault.contains(&&**alias));
        if answered.is_empty() {
            answered = std::mem::take(&mut again);
        }
        let answer = |(alias, question): (String, Question)| {
            let facts = self.facts(&reply, &alias, &question);
            (question, facts)
        };
        let again: Vec<_> = again.into_iter().map(|(_, question)| question).collect();
        let later = if again.is_empty() { Vec::new() } else { self.batch(again) };
        answered.into_iter().map(answer).chain(later).collect()
    }

    /// Asks again in two halves, if the query failed for its size.
    fn halve(&self, mut questions: Vec<Question>, error: &Error) -> Vec<Answer> {
        let is_overload = error.kind == ErrorKind::Overloaded;
        let is_alone = is_overload && questions.len() == 1;
        let failures = self.lone_failures.fetch_add(is_alone.into(), Relaxed);
        if !is_overload || is_alone || failures >= MAX_LONE_FAILURES {
            return questions.into_iter().map(|it| (it, Err(error.clone()))).collect();
        }
        let second = questions.split_off(questions.len() / 2);
        [questions, second].into_iter().flat_map(|half| self.batch(half)).collect()
    }

    /// Errors come with HTTP 200, beside the data that they do not affect.
    fn facts(&self, reply: &GraphReply, alias: &str, question: &Question) -> Result<Vec<Fact>> {
        let (data, client) = (&reply.data[alias], &self.client);
        let concerns = |error: &&ServerError| {
            let field = error.step(0).filter(|_| reply.data.is_object());
            field.is_none_or(|field| field == "here" || field == alias)
        };
        let errors = reply.errors.present().filter(concerns).collect_vec();
        if matches!(question, Question::IsAlias(_))
            && data.is_null()
            && errors.iter().any(|it| it.r#type == "NOT_FOUND" && it.step(0) == Some(alias))
        {
            return Ok(Vec::new());
        }
        if let Some(error) = errors.iter().find(|it| data.is_null() || !is_partial(it, question)) {
            return Err(client.explain(error));
        }
        let here: Named = client.decode(&reply.data["here"]).unwrap_or_default();
        if data.is_null() || here.name.is_empty() {
            return Err(lacks("an answer"));
        }
        let root: Root = client.decode(data)?;
        if let Question::Search(search) = question
            && root.hits.next_page().is_some()
            && let Some(narrower) = searches::narrower(search, &here.default_branch())
        {
            return Ok(narrower.into_iter().map(|it| Fact::Ask(Question::Search(it))).collect());
        }
        let is_admin = root.viewer_permission == "ADMIN";
        let mut facts = replies::facts(question, root, &here.name)?;
        let refused = |field| errors.iter().find(|it| it.is_in(field) && !it.is_in("workflowRun"));
        match &mut facts[..] {
            [Fact::Checks(id, _), ..] if let Some(error) = refused("statusCheckRollup") => {
                let failed = Fact::Failed(Question::Checks(*id), client.explain(error));
                facts.push(failed);
            }
            // An admin is shown a classic protection only in the field that was refused.
            [Fact::Guard(branch, guard)]
                if is_admin && refused("branchProtectionRule").is_some() =>
            {
                guard.protected |= self.is_protected(branch)?;
            }
            _ => {}
        }
        Ok(facts)
    }

    fn is_protected(&self, Hosted { slug, name }: &Hosted) -> Result<bool> {
        let path = format!("{}/branches?protected=true&per_page=100", self.client.root(slug));
        let mut known = self.protected.lock().expect("asking does not panic");
        let all = known.entry(slug.clone()).or_insert_with(|| self.client.all(&path, 10));
        Ok(all.as_ref().map_err(Error::clone)?.iter().any(|branch| branch.name == *name))
    }
}

/// Whether the rest of the answer stands in spite of `error`.
fn is_partial(error: &ServerError, question: &Question) -> bool {
    let is_forbidden_in = |fields: &[&str]| {
        error.r#type == "FORBIDDEN" && fields.iter().any(|field| error.is_in(field))
    };
    match question.first() {
        // A number that someone wrote need not be an issue's.
        Question::About(_) => error.r#type == "NOT_FOUND",
        // These span all repositories, also those that the token may not see.
        Question::MyLatestPulls | Question::MyLatestComments => is_forbidden_in(&["nodes"]),
        // A fine-grained token may read none of these.
        Question::Progress(_) => is_forbidden_in(&["statusCheckRollup", "requestedReviewer"]),
        Question::Checks(_) => is_forbidden_in(&["workflowRun"]),
        Question::Guard(_) => is_forbidden_in(&["branchProtectionRule"]),
        _ => false,
    }
}

impl Forge for GitHub {
    fn ask(&self, questions: Vec<Question>, time: Duration) -> Vec<Answer> {
        self.client.allow(time);
        self.lone_failures.store(0, Relaxed);
        let (searches, others): (Vec<_>, Vec<_>) =
            questions.into_iter().partition(|it| matches!(it.first(), Question::Search(_)));
        // Searches are slow, and have a rate limit of their own. They come in pairs.
        let size = (2 * searches.len().div_ceil(2 * CONNECTIONS)).clamp(2, MAX_SEARCHES_IN_A_QUERY);
        let mut batches: Vec<Vec<Question>> = Vec::new();
        let mut room = 0;
        for question in others {
            let cost = match question {
                Question::MyOpenPulls | Question::LatestText => 6,
                Question::Guard(_) | Question::Progress(_) => 2,
                _ => 1,
            };
            match batches.last_mut().filter(|_| cost <= room) {
                Some(batch) => batch.push(question),
                None => {
                    batches.push(vec![question]);
                    room = MAX_LOOK_UPS;
                }
            }
            room -= cost;
        }
        batches.extend(searches.chunks(size).map(<[_]>::to_vec));
        in_parallel(batches, |batch| self.batch(batch)).flatten().collect()
    }

    fn searches(&self, branches: &[Hosted]) -> Vec<Search> {
        searches::by_name(branches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        forge::site::Token,
        model::tracker::{ForgeKind, Site},
    };

    #[test]
    fn a_broken_answer_fails_only_its_question_and_a_late_one_is_a_timeout() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let base = format!("http://{}", silent.local_addr().unwrap());
        let site = Site { kind: ForgeKind::GitHub, base, slug: "o/r".into() };
        let github = GitHub::new(Client::new(&site, Token::new("s3cret"), Duration::ZERO).unwrap());
        let guard = Question::Guard(Hosted { slug: "o/r".into(), name: "a".into() });

        let mut reply = json!({"errors": null, "data": {
            "here": {"nameWithOwner": "o/r"},
            "good": {"ref": null, "new": 1, "pullRequests": {"nodes": [{"number": 7, "author": null}]}},
            "no_list": {"pullRequests": {"nodes": null}},
            "no_number": {"pullRequests": {"nodes": [null]}},
            "echo": {"pullRequests": "Bearer s3cret"},
        }});
        crate::forge::api::reply::remove_null_fields(&mut reply);
        let reply = github.client.decode(&reply).unwrap();
        let facts = |alias| github.facts(&reply, alias, &guard);
        assert!(matches!(&facts("good").unwrap()[..], [Fact::Guard(_, it)] if it.base_of == [7]));
        for alias in ["no_list", "no_number", "echo", "missing"] {
            let message = facts(alias).unwrap_err().message;
            assert!(message.contains("lacks") && !message.contains("s3cret"), "{message}");
        }

        let (_, late) = github.ask(vec![guard], Duration::ZERO).remove(0);
        assert_eq!(late.unwrap_err().kind, coda::ErrorKind::Timeout);
    }
}
