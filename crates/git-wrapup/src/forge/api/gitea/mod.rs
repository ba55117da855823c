//! Gitea and Forgejo, through their REST API.

mod replies;
mod tracker;

use std::{sync::OnceLock, time::Duration};

use coda::{Result, git::ObjectId};

use self::replies::{PullRequest, Ref, Status, Statuses};
use super::{
    client::{Client, Pages, escaped, in_parallel},
    interface::{Among, Answer, Fact, Forge, Question, Search, Width},
    reply::{self, List},
    rest::{Post, Rest, numbers, once},
    terms,
};
use crate::{
    forge::{
        address::Address,
        model::{Guard, Hosted, LATELY, Pull, Stage, Text},
    },
    model::tracker::Key,
};

const ISSUES: &str = "issues?state=all&limit=50";
const OPEN_PAGES: usize = 6;
const CLOSED_PAGES: usize = 2;
const MAX_SEARCHES: usize = 200;
/// Each hit costs a request for its comments, so a name with more is searched for in links only.
const MAX_HITS_BY_NAME: usize = 20;
const VIEWS: [&str; 8] = ["branch", "src", "raw", "media", "tree", "commits", "compare", "archive"];

pub struct Gitea {
    rest: Rest,
    /// There is no filter by head, so the open and the latest closed pull requests are listed once.
    open: OnceLock<Result<Pages<PullRequest>>>,
    closed: OnceLock<Result<Pages<PullRequest>>>,
    /// Read only before a deletion is proposed, and where `open` is not all.
    all_open: OnceLock<Result<Vec<PullRequest>>>,
}

impl Gitea {
    pub fn new(client: Client) -> Self {
        let (open, closed, all_open) = Default::default();
        Self { rest: Rest::new(client, "/v1/user"), open, closed, all_open }
    }

    fn answer(&self, question: &Question) -> Result<Vec<Fact>> {
        let rest = &self.rest;
        Ok(match question {
            Question::Repository => rest.repository_facts()?,
            Question::IsAlias(slug) => rest.alias(slug)?,
            Question::MyOpenPulls => self.my_pulls(true)?,
            Question::MyLatestPulls => self.my_pulls(false)?,
            Question::MyLatestComments => self.my_comments()?,
            Question::Releases if rest.repository()?.has_releases == Some(false) => Vec::new(),
            Question::Releases => rest.releases("limit=50", "tags")?,
            Question::PullsNamed(name) => self.pulls_named(name)?,
            Question::PullsWith(id) => self.pulls(|head| head.commit().ok() == Some(*id))?,
            Question::CommitsOf(number) => {
                rest.commits("pulls", *number, "verification=false&files=false&limit=50")?
            }
            Question::Progress(number) => self.progress(*number)?,
            Question::Checks(id) => vec![self.checks(*id)?],
            Question::About(key) => Vec::from_iter(self.about(key.number())?),
            Question::Guard(branch) => self.guard(branch)?,
            Question::Search(search) => self.links(search)?,
            Question::LatestText => self.latest_text()?,
            Question::Comments(key) => self.comments(key)?.into_iter().map(Fact::Text).collect(),
            Question::More(..) => unreachable!("pages are turned here, not by the caller"),
        })
    }

    fn listed(&self, open: bool) -> Result<&Pages<PullRequest>> {
        let (cell, state, pages) = match open {
            true => (&self.open, "open", OPEN_PAGES),
            false => (&self.closed, "closed", CLOSED_PAGES),
        };
        once(cell, || {
            if self.rest.repository()?.has_pull_requests == Some(false) {
                return Ok(Pages { entries: Vec::new(), complete: true });
            }
            let path = format!("pulls?state={state}&sort=recentupdate&limit=50");
            let mut pulls = self.rest.pages::<PullRequest>(&path, pages)?;
            // A pull request whose commits are lost has an empty head, and says nothing of a branch.
            pulls.entries.retain(|pull| pull.head.sha.as_ref().is_none_or(|sha| !sha.0.is_empty()));
            Ok(pulls)
        })
    }

    fn pull(&self, request: &PullRequest) -> Result<Fact> {
        let PullRequest { post, head, base, merged, .. } = request;
        let ticket = self.rest.ticket(post, Key::Pull)?;
        let mut pull = Pull {
            author: post.author().to_owned(),
            branch: head.label.clone(),
            base: base.name.clone(),
            ..reply::pull(ticket, head.commit()?, post.merge_commit_sha.required().ok(), *merged)
        };
        // While its branch exists, a merged pull request may be given that branch's present tip as
        // its head, which would pass for proof of whatever was pushed later. Its own ref stays put.
        let own = format!("refs/pull/{}/head", pull.number);
        if pull.stage == Stage::Merged && head.name != own {
            let refs: List<Ref> = self.rest.find(&format!("git/{own}"))?.unwrap_or_default();
            let head = refs.present().find(|it| it.name == own).map(Ref::commit);
            pull.head = head.and_then(Result::ok).unwrap_or(ObjectId::null(pull.head.kind()));
        }
        Ok(Fact::Pull(pull))
    }

    fn pulls(&self, has_head: impl Fn(&Ref) -> bool) -> Result<Vec<Fact>> {
        let all = self.listed(true)?.entries.iter().chain(&self.listed(false)?.entries);
        all.filter(|pull| has_head(&pull.head)).map(|pull| self.pull(pull)).collect()
    }

    fn pulls_named(&self, name: &str) -> Result<Vec<Fact>> {
        let facts = self.pulls(|head| head.label == name)?;
        if !facts.is_empty() || self.listed(true)?.complete && self.listed(false)?.complete {
            return Ok(facts);
        }
        let base = escaped(&self.rest.repository()?.default_branch);
        let pull = self.rest.find(&format!("pulls/{base}/{}", escaped(name)))?;
        pull.iter().map(|pull| self.pull(pull)).collect()
    }

    fn my_pulls(&self, open: bool) -> Result<Vec<Fact>> {
        let (me, since) = (self.rest.me()?, jiff::Timestamp::now().as_second() - LATELY);
        let is_mine = |it: &&PullRequest| !me.is_empty() && it.post.author() == me;
        let is_current = |it: &&PullRequest| open || it.post.closed_at.seconds() >= Some(since);
        let mine = self.listed(open)?.entries.iter().filter(is_mine).filter(is_current).collect();
        in_parallel(mine, |pull| self.pull(pull)).collect()
    }

    fn progress(&self, number: u64) -> Result<Vec<Fact>> {
        let pull: PullRequest = self.rest.get(&format!("pulls/{number}"))?;
        let reviews = self.rest.all(&format!("pulls/{number}/reviews?limit=50"), 10)?;
        let base = self.rest.branch(&format!("branches/{}", escaped(&pull.base.name)))?;
        let progress = replies::progress(&pull, &reviews, &base);
        Ok(vec![self.checks(pull.head.commit()?)?, Fact::Progress(number, progress)])
    }

    fn checks(&self, id: ObjectId) -> Result<Fact> {
        let (mut checks, path) = (Vec::new(), format!("commits/{id}/status?limit=50"));
        for page in 1..=10 {
            let Statuses { statuses } = self.rest.get(&format!("{path}&page={page}"))?;
            checks.extend(statuses.present().map(Status::check));
            // Older servers do not say how many there are, and any may have smaller pages.
            if statuses.present().next().is_none() {
                break;
            }
        }
        Ok(Fact::Checks(id, checks))
    }

    fn guard(&self, branch @ Hosted { slug, name }: &Hosted) -> Result<Vec<Fact>> {
        let (root, is_here) = (self.rest.root(slug), *slug == self.rest.site.slug);
        let protected = self.rest.branch(&format!("{root}/branches/{}", escaped(name)))?.protected;
        let list = |root: &str| self.rest.all(&format!("{root}/pulls?state=open&limit=50"), 40);
        let here = match self.listed(true)? {
            Pages { entries, complete: true } => entries,
            _ => once(&self.all_open, || list(&self.rest.root(&self.rest.site.slug)))?,
        };
        let there = if is_here { here } else { &list(&root)? };
        let is_into_it = |pull: &&PullRequest| pull.base.name == *name;
        let base_of = numbers(there.iter().filter(is_into_it).map(|pull| &pull.post))?;
        let merged = self.listed(false)?.entries.iter().filter(|pull| is_here && pull.merged);
        let guard =
            Guard { protected, base_of, has_taken_work: merged.filter(is_into_it).count() > 1 };
        let from_it = here.iter().filter(|pull| pull.head.label == *name).map(|it| self.pull(it));
        from_it.chain([Ok(Fact::Guard(branch.clone(), guard))]).collect()
    }

    fn about(&self, number: u64) -> Result<Option<Fact>> {
        let fact = |issue: Post| match issue.pull_request {
            None => self.rest.ticket(&issue, Key::Issue).map(Fact::Ticket),
            Some(_) => self.pull(&self.rest.get(&format!("pulls/{number}"))?),
        };
        self.rest.find(&format!("issues/{number}"))?.map(fact).transpose()
    }

    /// This list has no pages.
    fn comments(&self, key: &Key) -> Result<Vec<Text>> {
        let comments = self.rest.list(&format!("issues/{}/comments", key.number()))?;
        comments.iter().map(|comment| self.rest.comment(comment, key.clone())).collect()
    }

    /// In a list across issues, only a comment's URL says what it is on.
    fn listed_comment(&self, comment: &Post) -> Result<Option<Text>> {
        let place = Address::parse(&comment.html_url).and_then(Address::place);
        place.filter(|it| it.comment.is_some()).map(|it| self.rest.text(comment, it)).transpose()
    }

    fn my_comments(&self) -> Result<Vec<Fact>> {
        let me = self.rest.me()?;
        let feed = format!("/v1/users/{me}/activities/feeds?only-performed-by=true&limit=50");
        let mut facts = Vec::new();
        for post in self.rest.comments_here(self.rest.pages(&feed, 2)?.entries)? {
            // The feed leaves out a comment's author.
            let comment = self.listed_comment(&post)?;
            facts.extend(comment.map(|comment| Fact::Text(Text { mine: true, ..comment })));
        }
        Ok(facts)
    }

    fn links(&self, search: &Search) -> Result<Vec<Fact>> {
        let mut facts = Vec::new();
        for term in &search.terms {
            let path = format!("{ISSUES}&q={}", escaped(term));
            let hits = match search.width {
                Width::Name => self.rest.pages(&path, 1)?,
                _ => Pages { entries: self.rest.all(&path, 4)?, complete: true },
            };
            if search.width == Width::Name
                && (!hits.complete || hits.entries.len() > MAX_HITS_BY_NAME)
            {
                let compared = format!("{}...", self.rest.repository()?.default_branch);
                let terms =
                    terms::after(terms::views(&VIEWS).chain([compared]), &search.branches[0].name);
                let narrower = Search { terms, width: Width::NameInView, ..search.clone() };
                return Ok(vec![Fact::Ask(Question::Search(narrower))]);
            }
            for hit in hits.entries {
                let hit = self.rest.ticket(&hit, Key::Issue)?;
                facts.extend([Fact::Ask(Question::Comments(hit.key)), Fact::Text(hit.description)]);
            }
        }
        Ok(facts)
    }

    fn latest_text(&self) -> Result<Vec<Fact>> {
        let since = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(15);
        let since = format!("since={}", since.strftime("%FT%TZ"));
        let issues = self.rest.issues(&format!("{ISSUES}&{since}"))?;
        let mut texts: Vec<_> = issues.into_iter().map(|it| it.description).collect();
        for comment in self.rest.pages(&format!("issues/comments?limit=50&{since}"), 2)?.entries {
            texts.extend(self.listed_comment(&comment)?);
        }
        Ok(texts.into_iter().map(Fact::Text).collect())
    }
}

impl Forge for Gitea {
    fn ask(&self, questions: Vec<Question>, time: Duration) -> Vec<Answer> {
        self.rest.allow(time);
        in_parallel(questions, |question| (question.clone(), self.answer(&question))).collect()
    }

    fn searches(&self, branches: &[Hosted]) -> Vec<Search> {
        let search = |branch: &Hosted| Search {
            branches: vec![branch.clone()],
            terms: terms::spellings(&branch.name),
            among: Among::All,
            width: Width::Name,
        };
        branches.iter().take(MAX_SEARCHES).map(search).collect()
    }
}
