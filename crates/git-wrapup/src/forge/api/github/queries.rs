//! The GraphQL for each question.

use itertools::Itertools;
use serde_json::Value;

use crate::forge::{
    api::interface::{Among, Question, Search},
    model::Hosted,
};

const LATEST: &str = "orderBy: {field: UPDATED_AT, direction: DESC}";
const PAGE: &str = "pageInfo { hasNextPage endCursor }";

const FRAGMENTS: &str = "\
    fragment Pull on PullRequest { id number title url body createdAt closedAt viewerDidAuthor \
        pullState: state author { login } headRefOid headRefName baseRefName mergeCommit { oid } \
        repository { nameWithOwner } \
        closingIssuesReferences(first: 10) { nodes { number repository { nameWithOwner } } } } \
    fragment Ticket on Issue { id number title url body createdAt closedAt viewerDidAuthor \
        state stateReason repository { nameWithOwner } labels(first: 100) { nodes { name } } } \
    fragment Comment on IssueComment { id fullDatabaseId body createdAt viewerDidAuthor }";

/// A query of `fields`. An unused fragment is an error, so a field that is skipped uses them all.
pub fn document(fields: &str) -> String {
    let skipped = "node(id: \"\") @skip(if: true) { ...Pull ...Ticket ...Comment }";
    format!("query {{\n{fields}{skipped}\n}}\n{FRAGMENTS}\n")
}

/// A JSON string is a GraphQL string too.
pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

pub fn repository(slug: &str) -> String {
    let (owner, name) = slug.split_once('/').unwrap_or((slug, ""));
    format!("repository(owner: {}, name: {})", quoted(owner), quoted(name))
}

/// In the syntax of `type: ISSUE`, the qualifiers bind every term.
fn link_search(search: &Search) -> String {
    let among = if search.among == Among::Pulls { "is:pr" } else { "is:issue" };
    let terms = search.terms.iter().map(|term| format!("\"{term}\""));
    format!("{among} in:body,comments {}", terms.format(" OR "))
}

/// With `teams`, a team that is asked for a review is named.
pub fn field(slug: &str, question: &Question, teams: bool) -> String {
    let team = if teams { "... on Team { slug }" } else { "" };
    let (question, after) = match question {
        Question::More(question, cursor) => (&**question, format!(", after: {}", quoted(cursor))),
        first => (first, String::new()),
    };
    let here = |fields: String| format!("{} {{ {fields} }}", repository(slug));
    let commit =
        |id, fields| here(format!("object(oid: \"{id}\") {{ ... on Commit {{ {fields} }} }}"));
    let pull = |number, fields| here(format!("pullRequest(number: {number}) {{ {fields} }}"));
    let search = |query: &str, size, nodes: &str| {
        let query = quoted(&format!("repo:{slug} {query}"));
        let search = format!("search(type: ISSUE, query: {query}, first: {size}{after})");
        format!("{search} {{ {PAGE} nodes {{ {nodes} }} }}")
    };
    let checks = format!(
        "statusCheckRollup {{ contexts(first: 100{after}) {{ {PAGE} nodes {{ \
         ... on CheckRun {{ name conclusion startedAt checkSuite {{ workflowRun {{ event workflow {{ name }} }} }} }} \
         ... on StatusContext {{ context state createdAt }} }} }} }}"
    );
    let either = |more: String| {
        format!("... on Issue {{ ...Ticket {more} }} ... on PullRequest {{ ...Pull {more} }}")
    };
    let comments =
        |after| format!("comments(first: 100{after}) {{ {PAGE} nodes {{ ...Comment }} }}");
    let numbered =
        |number, fields| here(format!("issueOrPullRequest(number: {number}) {{ {fields} }}"));

    match question {
        Question::Repository => here("defaultBranchRef { name } parent { nameWithOwner }".into()),
        Question::IsAlias(other) => format!("{} {{ nameWithOwner }}", repository(other)),
        Question::MyOpenPulls => search("is:pr is:open author:@me", 100, "...Pull"),
        Question::MyLatestPulls => {
            format!("viewer {{ pullRequests(first: 50, {LATEST}) {{ nodes {{ ...Pull }} }} }}")
        }
        Question::MyLatestComments => format!(
            "viewer {{ issueComments(first: 100, {LATEST}) {{ nodes {{ ...Comment url \
             repository {{ nameWithOwner }} }} }} }}"
        ),
        Question::Releases => here(
            "releases(first: 50, orderBy: {field: CREATED_AT, direction: DESC}) { nodes { tagName isDraft } } \
             refs(refPrefix: \"refs/tags/\", first: 50, orderBy: {field: TAG_COMMIT_DATE, direction: DESC}) \
             { nodes { name target { oid ... on Tag { target { oid } } } } }"
                .into(),
        ),
        // Forks may have many of the same name, which must not crowd out an open one.
        Question::PullsNamed(name) => here(format!(
            "pullRequests(headRefName: {0}, first: 5, {LATEST}) {{ nodes {{ ...Pull }} }} \
             others: pullRequests(headRefName: {0}, states: OPEN, first: 20) {{ nodes {{ ...Pull }} }}",
            quoted(name)
        )),
        Question::PullsWith(id) => commit(id, "associatedPullRequests(first: 5) { nodes { ...Pull } }".into()),
        Question::CommitsOf(number) => {
            pull(number, format!("commits(first: 100{after}) {{ {PAGE} nodes {{ commit {{ oid }} }} }}"))
        }
        Question::Progress(number) => pull(
            number,
            format!(
                "isDraft mergeable mergeStateStatus reviewDecision isInMergeQueue headRefOid \
                 autoMergeRequest {{ enabledAt }} repository {{ viewerPermission }} \
                 reviewRequests(first: 20) {{ nodes {{ requestedReviewer {{ ... on Actor {{ login }} {team} }} }} }} \
                 latestOpinionatedReviews(first: 20) {{ nodes {{ state author {{ login }} }} }} \
                 commits(last: 1) {{ nodes {{ commit {{ {checks} }} }} }}"
            ),
        ),
        Question::Checks(id) => commit(id, checks),
        Question::About(key) => numbered(key.number(), either(String::new())),
        Question::Comments(key) => numbered(key.number(), either(comments(&*after))),
        Question::Guard(Hosted { slug, name }) => format!(
            "{0} {{ viewerPermission ref(qualifiedName: {1}) {{ refUpdateRule {{ pattern }} \
             branchProtectionRule {{ pattern }} rules(first: 100) {{ {PAGE} nodes {{ type }} }} }} \
             pullRequests(baseRefName: {2}, states: OPEN, first: 10) {{ nodes {{ number }} }} \
             others: pullRequests(baseRefName: {2}, states: MERGED, first: 2) {{ nodes {{ number }} }} }}",
            repository(slug),
            quoted(&format!("refs/heads/{name}")),
            quoted(name)
        ),
        Question::Search(it) => search(&link_search(it), 30, &either(comments(""))),
        Question::LatestText => {
            let comments = "comments(last: 20) { nodes { ...Comment } }";
            here(format!(
                "issues(first: 20, {LATEST}) {{ nodes {{ ...Ticket {comments} }} }} \
                 pullRequests(first: 20, {LATEST}) {{ nodes {{ ...Pull {comments} }} }}"
            ))
        }
        Question::More(..) => unreachable!("a page is of a first question"),
    }
}
