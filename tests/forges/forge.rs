//! A repository on a forge, a clone of it, and what people do there.

use std::sync::atomic::{AtomicUsize, Ordering};

use end_to_end::{Checkout, Run, Sandbox};
use serde_json::{Value, json};

use crate::servers::{self, request, wait_until};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Gitea,
    GitHub,
    GitLab,
}

pub struct User {
    pub name: String,
    pub token: String,
}

pub struct Forge {
    pub kind: Kind,
    pub port: u16,
    /// The owner of the repository, whose token the product gets.
    pub me: User,
    pub repo: Checkout,
}

impl Forge {
    /// `None` where the server is not installed.
    pub fn new(kind: Kind) -> Option<Self> {
        let sandbox = Sandbox::new();
        let name = format!("{kind:?}").to_lowercase();
        let port = if kind == Kind::Gitea {
            servers::gitea()?.port
        } else {
            let settings = json!({"kind": name, "folder": sandbox.path("forge"), "home": sandbox.path("home")});
            let port =
                request(servers::mocks()?.port, "POST", "/", "", &settings).1.as_u64().unwrap()
                    as u16;
            // A mock serves no git, so git goes straight to its repositories.
            let rule = format!("url.{}/.insteadOf", sandbox.path("forge").display());
            sandbox.at("").git(&[
                "config",
                "--global",
                &rule,
                &format!("http://127.0.0.1:{port}/"),
            ]);
            port
        };
        let forge = Self { kind, port, me: user(kind, "me"), repo: sandbox.init("project") };
        forge.call(&forge.me, "POST", "/user/repos", json!({"name": "project"}));
        forge.sign_in(&forge.me);
        forge.repo.git(&["remote", "add", "origin", &format!("{}.git", forge.url())]);
        forge.repo.git(&["config", "wrapup.forge", &name]);
        // A busy machine is not to be taken for a forge that hangs.
        forge.repo.git(&["config", "wrapup.forgeTimeout", "120"]);
        forge.repo.git(&["push", "-qu", "origin", "main"]);
        // Gitea digests a push in the background. A fork made before that starts out empty.
        wait_until("the forge has seen the first push", || {
            kind != Kind::Gitea || forge.api("GET", "", Value::Null)["empty"] == false
        });
        Some(forge)
    }

    pub fn token_variable(&self) -> &'static str {
        match self.kind {
            Kind::Gitea => "GITEA_TOKEN",
            Kind::GitHub => "GH_ENTERPRISE_TOKEN",
            Kind::GitLab => "GITLAB_TOKEN",
        }
    }

    pub fn sign_in(&self, user: &User) {
        self.repo.sandbox.set_env(self.token_variable(), &user.token);
        if self.kind == Kind::Gitea {
            let header = format!("Authorization: token {}", user.token);
            self.repo.git(&["config", "--global", "http.extraHeader", &header]);
        }
    }

    /// Someone else who may write to the repository.
    pub fn colleague(&self) -> User {
        let colleague = user(self.kind, "other");
        self.api(
            "PUT",
            &format!("/collaborators/{}", colleague.name),
            json!({"permission": "write"}),
        );
        colleague
    }

    /// Someone else, who has a fork of it.
    pub fn contributor(&self) -> User {
        let contributor = user(self.kind, "other");
        self.api_as(&contributor, "POST", "/forks", json!({}));
        contributor
    }

    pub fn push_to_fork(&self, owner: &User, refspec: &str) {
        self.sign_in(owner);
        self.repo.git(&["push", "-q", &format!("{}.git", self.url_of(owner)), refspec]);
        self.sign_in(&self.me);
    }

    pub fn url(&self) -> String {
        self.url_of(&self.me)
    }

    pub fn url_of(&self, owner: &User) -> String {
        format!("http://127.0.0.1:{}/{}/project", self.port, owner.name)
    }

    fn attempt(&self, user: &User, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let api = if self.kind == Kind::Gitea { "/api/v1" } else { "/control" };
        request(self.port, method, &format!("{api}{path}"), &format!("Bearer {}", user.token), body)
    }

    #[track_caller]
    fn call(&self, user: &User, method: &str, path: &str, body: Value) -> Value {
        // Gitea digests a push in the background, and fails a request that collides with that.
        let (mut status, mut reply) = (500, Value::Null);
        wait_until("the forge takes a request", || {
            (status, reply) = self.attempt(user, method, path, &body);
            status != 500
        });
        assert!(status < 300, "{method} {path}: {status} {reply}");
        reply
    }

    /// Calls Gitea's API for the repository, or a mock's imitation of it.
    #[track_caller]
    pub fn api_as(&self, user: &User, method: &str, path: &str, body: Value) -> Value {
        self.call(user, method, &format!("/repos/{}/project{path}", self.me.name), body)
    }

    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: Value) -> Value {
        self.api_as(&self.me, method, path, body)
    }

    /// Changes the state of a mock.
    pub fn arrange(&self, fields: Value) {
        self.call(&self.me, "PATCH", "/mock", fields);
    }

    /// Has a mock answer over TLS as well, and returns the port.
    pub fn over_tls(&self, key: &str, cert: &str) -> Value {
        self.call(&self.me, "POST", "/tls", json!({"key": key, "cert": cert}))
    }

    /// Adds many issues or pull requests to a mock at once.
    pub fn seed(&self, threads: Vec<Value>) {
        self.call(&self.me, "POST", "/mock/threads", threads.into());
    }

    /// Adds an issue to a mock that is so old that only a search finds it.
    pub fn seed_old(&self, body: &str) {
        let old = json!({"title": "Old", "body": body, "updated": "2020-01-01T00:00:00Z"});
        self.seed([vec![old], vec![json!({"title": "Newer"}); 20]].concat());
    }

    /// Gives the repository a new name, and returns its new address. The remote keeps the old one.
    pub fn rename(&self) -> String {
        match self.kind {
            Kind::Gitea => self.api("PATCH", "", json!({"name": "renamed"})),
            _ => {
                let slug = format!("{}/renamed", self.me.name);
                self.call(&self.me, "POST", "/mock/rename", json!({"slug": slug}))
            }
        };
        self.url().replace("/project", "/renamed")
    }

    /// What a mock was asked, and what it would have refused.
    pub fn seen(&self) -> Value {
        self.call(&self.me, "GET", "/mock", Value::Null)
    }

    pub fn requests(&self) -> Vec<Value> {
        self.seen()["log"].as_array().unwrap().clone()
    }

    pub fn issue(&self, title: &str, body: &str) -> u64 {
        self.api("POST", "/issues", json!({"title": title, "body": body}))["number"]
            .as_u64()
            .unwrap()
    }

    pub fn label(&self, issue: u64, name: &str) {
        self.api("POST", "/labels", json!({"name": name, "color": "#000000"}));
        self.api("POST", &format!("/issues/{issue}/labels"), json!({"labels": [name]}));
    }

    pub fn comment(&self, issue: u64, body: &str) -> u64 {
        self.api("POST", &format!("/issues/{issue}/comments"), json!({"body": body}))["id"]
            .as_u64()
            .unwrap()
    }

    /// An issue's state, its labels, and its description followed by its comments.
    pub fn view(&self, issue: u64) -> (String, Vec<String>, Vec<String>) {
        let each = |list: &Value, field: &str| -> Vec<String> {
            list.as_array()
                .unwrap()
                .iter()
                .map(|it| it[field].as_str().unwrap().to_owned())
                .collect()
        };
        let found = self.api("GET", &format!("/issues/{issue}"), Value::Null);
        let mut texts =
            each(&self.api("GET", &format!("/issues/{issue}/comments"), Value::Null), "body");
        texts.insert(0, found["body"].as_str().unwrap().to_owned());
        (found["state"].as_str().unwrap().to_owned(), each(&found["labels"], "name"), texts)
    }

    /// Makes a branch off `main` that adds `NAME.md`, and pushes it.
    pub fn branch(&self, name: &str) -> String {
        let tip =
            self.repo.branch(name, &format!("{}.md", name.replace(['/', '#'], "-")), "one\ntwo\n");
        self.repo.git(&["push", "-qu", "origin", name]);
        tip
    }

    /// Tags a commit, pushes the tag, and waits until the forge has filed it.
    pub fn tag(&self, name: &str, commit: &str) {
        self.repo.git(&["tag", "-am", name, name, commit]);
        self.repo.git(&["push", "-q", "origin", name]);
        // Gitea files a tag in the background, and in doing so publishes any draft for it. Its API
        // reads tags from git; this page reads what was filed.
        let page = format!("/{}/project/releases/tag/{name}", self.me.name);
        wait_until("the forge has filed the tag", || {
            self.kind != Kind::Gitea || request(self.port, "GET", &page, "", &Value::Null).0 == 200
        });
    }

    pub fn pull_as(&self, user: &User, head: &str, base: &str, title: &str, body: &str) -> u64 {
        let pull = json!({"head": head, "base": base, "title": title, "body": body});
        let mut number = None;
        // Gitea learns of a pushed branch a moment after the push.
        wait_until("the pull request is open", || {
            number = self
                .attempt(user, "POST", &format!("/repos/{}/project/pulls", self.me.name), &pull)
                .1["number"]
                .as_u64();
            number.is_some()
        });
        number.unwrap()
    }

    pub fn pull(&self, branch: &str, body: &str) -> u64 {
        self.pull_as(&self.me, branch, "main", &format!("Add {branch}"), body)
    }

    /// Waits until the forge has seen a push to a pull request, and knows that it can be merged.
    pub fn settle(&self, pull: u64, tip: &str) {
        wait_until("the pull request can be merged", || {
            let pull = self.api("GET", &format!("/pulls/{pull}"), Value::Null);
            pull["mergeable"] == true && pull["head"]["sha"] == tip
        });
    }

    /// Squashes a pull request on the forge, and returns the new commit.
    pub fn merge(&self, pull: u64) -> String {
        let path = format!("/repos/{}/project/pulls/{pull}/merge", self.me.name);
        wait_until("the merge is accepted", || {
            self.attempt(&self.me, "POST", &path, &json!({"Do": "squash"})).0 == 200
        });
        self.api("GET", &format!("/pulls/{pull}"), Value::Null)["merge_commit_sha"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// A new branch whose pull request has been merged: the pull request and the commit.
    pub fn landed(&self, branch: &str, body: &str) -> (u64, String) {
        self.branch(branch);
        let pull = self.pull(branch, body);
        (pull, self.merge(pull))
    }

    pub fn status(&self, commit: &str, check: &str, state: &str) {
        self.api("POST", &format!("/statuses/{commit}"), json!({"context": check, "state": state}));
    }

    /// How this forge writes a reference to a pull request.
    pub fn reference(&self, pull: u64) -> String {
        format!("{}{pull}", if self.kind == Kind::GitLab { '!' } else { '#' })
    }

    /// The page of `path` at a branch or, given 40 digits, a commit.
    pub fn link(&self, at: &str, path: &str) -> String {
        let view = match self.kind {
            Kind::Gitea if at.len() == 40 => "src/commit",
            Kind::Gitea => "src/branch",
            Kind::GitHub => "blob",
            Kind::GitLab => "-/blob",
        };
        format!("{}/{view}/{at}{path}", self.url())
    }

    pub fn apply(&self, id: &str) -> Run {
        self.repo.wrapup(&["apply", id, "--yes"])
    }
}

impl Drop for Forge {
    fn drop(&mut self) {
        if self.kind != Kind::Gitea {
            let complaints = self.seen()["complaints"].take();
            eprintln!("the mock's complaints: {complaints:#}");
            assert!(complaints == json!([]) || std::thread::panicking());
        }
    }
}

fn user(kind: Kind, role: &str) -> User {
    static USERS: AtomicUsize = AtomicUsize::new(0);
    let name = format!("{role}{}", USERS.fetch_add(1, Ordering::Relaxed));
    if kind != Kind::Gitea {
        return User { token: format!("secret-of-{name}"), name };
    }
    let server = servers::gitea().unwrap();
    let post = |path: &str, authorization: &str, body| {
        let (status, reply) =
            request(server.port, "POST", &format!("/api/v1{path}"), authorization, &body);
        assert_eq!(status, 201, "{path}: {reply}");
        reply
    };
    let account = json!({
        "username": name, "email": format!("{name}@example.com"), "password": "password-1", "must_change_password": false
    });
    post("/admin/users", &format!("Bearer {}", server.token), account);
    // Only a password makes tokens; this is boss:password-1.
    let boss = "Basic Ym9zczpwYXNzd29yZC0x";
    let token =
        post(&format!("/users/{name}/tokens"), boss, json!({"name": "tests", "scopes": ["all"]}));
    User { token: token["sha1"].as_str().unwrap().to_owned(), name }
}
