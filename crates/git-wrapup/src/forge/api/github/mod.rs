//! GitHub and GitHub Enterprise, through GraphQL. Each question is one aliased field of a query.

mod queries;
mod replies;
mod tracker;

use std::time::Duration;

use coda::Result;
use serde_json::json;

use self::replies::Named;
use super::{
    client::{Client, GraphReply, ServerError, in_parallel},
    interface::{Among, Answer, Fact, Forge, Question},
    reply::lacks,
};

/// GitHub ends a query after ten seconds, so none carries more than this many look-ups.
const LOOK_UPS: usize = 250;
/// Of the 30 searches that a minute allows, this leaves enough for the `apply` that follows.
const SEARCHES: usize = 10;
/// A search takes five operators, and 256 characters besides them and its qualifiers.
const TERMS: usize = 6;
const TERM_CHARACTERS: usize = 256;

pub struct GitHub {
    pub client: Client,
}

impl GitHub {
    fn batch(&self, questions: Vec<Question>) -> Vec<Answer> {
        let slug = &self.client.site.slug;
        let send = |teams| {
            let field = |(n, it)| format!("q{n}: {}\n", queries::field(slug, it, teams));
            let fields: String = questions.iter().enumerate().map(field).collect();
            // A renamed repository answers to its old name, but its nodes carry the new one.
            let here = format!("here: {} {{ nameWithOwner }}\n", queries::repository(slug));
            self.client.graphql(&queries::document(&(fields + &here)), json!({}))
        };
        let mut reply = send(true);
        // A team's name takes the scope read:org, without which GitHub refuses the whole query.
        let first_error = reply.as_ref().ok().and_then(|reply| reply.errors.present().next());
        if first_error.is_some_and(|error| error.r#type == "INSUFFICIENT_SCOPES")
            && questions.iter().any(|question| matches!(question.first(), Question::Progress(_)))
        {
            reply = send(false);
        }
        // A failure in a field that may not be null, such as a search, takes all the data with it.
        // The questions that were not at fault are then asked again.
        let errors = reply.iter().filter(|it| it.data.is_null()).flat_map(|it| it.errors.present());
        let at_fault: Vec<&str> = errors.filter_map(|error| error.step(0)).collect();
        let aliased = questions.into_iter().enumerate().map(|(n, it)| (format!("q{n}"), it));
        let (mut answered, mut again): (Vec<_>, Vec<_>) =
            aliased.partition(|(alias, _)| at_fault.contains(&&**alias));
        if answered.is_empty() {
            answered = std::mem::take(&mut again);
        }
        let answer = |(alias, question): (String, Question)| match &reply {
            Ok(reply) => (question.clone(), self.facts(reply, &alias, &question)),
            Err(error) => (question, Err(error.clone())),
        };
        let again: Vec<_> = again.into_iter().map(|(_, question)| question).collect();
        let later = if again.is_empty() { Vec::new() } else { self.batch(again) };
        answered.into_iter().map(answer).chain(later).collect()
    }

    /// Errors come with HTTP 200, beside the data that they do not affect.
    fn facts(&self, reply: &GraphReply, alias: &str, question: &Question) -> Result<Vec<Fact>> {
        let (data, client) = (&reply.data[alias], &self.client);
        let harmless = |error: &ServerError| match question {
            // A number that someone wrote need not be an issue's.
            Question::About(_) => error.r#type == "NOT_FOUND" && !data.is_null(),
            // These span all repositories, also those that the token may not see.
            Question::MyLatestPulls | Question::MyLatestComments => {
                error.r#type == "FORBIDDEN" && error.step(2) == Some("nodes")
            }
            _ => false,
        };
        let concerns = |error: &&ServerError| {
            let field = error.step(0).filter(|_| reply.data.is_object());
            field.is_none_or(|field| field == "here" || field == alias && !harmless(error))
        };
        if let Some(error) = reply.errors.present().find(concerns) {
            return Err(client.explain(error));
        }
        let here = client.decode::<Named>(&reply.data["here"]).unwrap_or_default().name;
        if data.is_null() || here.is_empty() {
            return Err(lacks("an answer"));
        }
        replies::facts(question, client.decode(data)?, &here)
    }
}

impl Forge for GitHub {
    fn ask(&self, questions: Vec<Question>, time: Duration) -> Vec<Answer> {
        self.client.allow(time);
        let cost = |question: &Question| match question {
            Question::Guard(_) | Question::Progress(_) => 2,
            Question::Search(..) | Question::MyOpenPulls => 9,
            _ => 1,
        };
        // Dealt out in turn, so that the slow ones do not all wait in one request.
        let requests = questions.iter().map(cost).sum::<usize>().div_ceil(LOOK_UPS);
        let mut batches = vec![Vec::new(); requests];
        for (n, question) in questions.into_iter().enumerate() {
            batches[n % requests].push(question);
        }
        in_parallel(batches, |batch| self.batch(batch)).flatten().collect()
    }

    fn searches(&self, names: &[String]) -> Vec<Question> {
        let mut groups: Vec<Vec<String>> = Vec::new();
        for name in names {
            let has_room = |group: &&mut Vec<String>| {
                let terms = group.iter().chain([name]).flat_map(|it| queries::terms(it));
                let lengths: Vec<_> = terms.map(|term| term.len() + 3).collect();
                lengths.len() <= TERMS && lengths.iter().sum::<usize>() <= TERM_CHARACTERS
            };
            match groups.last_mut().filter(has_room) {
                Some(group) => group.push(name.clone()),
                None => groups.push(vec![name.clone()]),
            }
        }
        // For an app that acts for a user, as in a codespace, a search of both kinds finds nothing.
        let is_app = self.client.token.secret().starts_with("ghu_");
        let among = if is_app { Among::Issues } else { Among::All };
        let most = if is_app { SEARCHES / 2 } else { SEARCHES };
        groups.into_iter().take(most).map(|names| Question::Search(names, among)).collect()
    }

    fn batches(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        forge::{model::Hosted, site::Token},
        model::tracker::{ForgeKind, Site},
    };

    #[test]
    fn a_broken_answer_fails_only_its_question_and_a_late_one_is_a_timeout() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let base = format!("http://{}", silent.local_addr().unwrap());
        let site = Site { kind: ForgeKind::GitHub, base, slug: "o/r".into() };
        let github =
            GitHub { client: Client::new(&site, Token::new("s3cret"), Duration::ZERO).unwrap() };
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
