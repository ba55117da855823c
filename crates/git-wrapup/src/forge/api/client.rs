//! HTTP to one host, with a deadline, and failures worded for the person.

use std::{
    sync::{Mutex, OnceLock},
    time::{Duration, Instant},
};

use coda::{Context, Error, Result};
use reqwest::{Method, StatusCode, header::HeaderMap};
use serde_json::{Value, json};

use super::json::Json;
use crate::forge::site::{Kind, Site, Token};

pub struct Client {
    pub site: Site,
    pub token: Token,
    patience: Duration,
    deadline: Mutex<Option<Instant>>,
    /// A refusal that any further request would only make worse.
    halted: OnceLock<Error>,
    http: reqwest::Client,
    runtime: Option<tokio::runtime::Runtime>,
}

struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: String,
}

impl Reply {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

impl Client {
    pub fn new(site: &Site, token: Token, patience: Duration) -> Result<Self> {
        let attempt = "cannot set up HTTP";
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().context(attempt)?;
        // An error means that a provider is installed already.
        #[allow(deprecated, reason = "its successor would add a large C build to every install")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("git-wrapup/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none());
        if site.base.starts_with("http:") {
            // A proxy could read the token, and no certificate is needed.
            builder = builder.no_proxy().tls_certs_only([]);
        }
        Ok(Self {
            site: site.clone(),
            token,
            patience,
            deadline: Mutex::default(),
            halted: OnceLock::new(),
            http: builder.build().context(attempt)?,
            runtime: Some(runtime),
        })
    }

    /// Has all requests from now on end within `time`.
    pub fn allow(&self, time: Duration) {
        *self.deadline.lock().expect("nothing panics with it") = Some(Instant::now() + time);
    }

    /// The whole reply to a GraphQL document: it may hold both data and errors.
    pub fn graphql(&self, query: &str, variables: Value) -> Result<Value> {
        self.send(Method::POST, "/graphql", Some(json!({"query": query, "variables": variables})))
    }

    /// As [`Self::graphql`], where only a whole answer will do.
    pub fn data(&self, query: &str, variables: Value) -> Result<Value> {
        let mut reply = self.graphql(query, variables)?;
        let error = reply["errors"].each().next().map(|error| self.objection(error));
        error.map_or_else(|| Ok(reply["data"].take()), Err)
    }

    /// One entry of a GraphQL reply's `errors`.
    pub fn objection(&self, error: &Value) -> Error {
        match error["type"].as_str() {
            Some("RATE_LIMITED" | "RATE_LIMIT") => self.rate_limited(None),
            Some("NOT_FOUND") => self.said(error).hint(self.access()),
            Some("FORBIDDEN" | "INSUFFICIENT_SCOPES") => self.said(error).hint(self.scopes()),
            _ => self.said(error),
        }
    }

    pub fn send(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value> {
        self.accept(self.request(method, path, body)?)
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        self.send(Method::GET, path, None)
    }

    /// `None` where the forge has no such thing.
    pub fn find(&self, path: &str) -> Result<Option<Value>> {
        let reply = self.request(Method::GET, path, None)?;
        (reply.status != StatusCode::NOT_FOUND).then(|| self.accept(reply)).transpose()
    }

    /// The entries on the first `most` pages of a list, and whether those are all. `path` has a
    /// query. The next page is asked for by number, so that no reply can steer the token elsewhere.
    pub fn pages(&self, path: &str, most: usize) -> Result<(Vec<Value>, bool)> {
        let mut entries = Vec::new();
        for page in 1..=most {
            let reply = self.request(Method::GET, &format!("{path}&page={page}"), None)?;
            let linked = reply.header("link").map(|link| link.contains("rel=\"next\""));
            let total = reply.header("x-total-count").and_then(|total| total.parse::<usize>().ok());
            let page = self.accept(reply)?;
            entries.extend_from_slice(page.list()?);
            let more = linked.or(total.map(|total| entries.len() < total)).unwrap_or(false);
            if !more || page.list()?.is_empty() {
                return Ok((entries, true));
            }
        }
        Ok((entries, false))
    }

    /// As [`Self::pages`], where part of the list would mislead.
    pub fn all(&self, path: &str, most: usize) -> Result<Vec<Value>> {
        match self.pages(path, most)? {
            (entries, true) => Ok(entries),
            (entries, false) => {
                Err(Error::new(format!("the answer has more than {} entries", entries.len())))
            }
        }
    }

    fn request(&self, method: Method, path: &str, body: Option<Value>) -> Result<Reply> {
        if let Some(refusal) = self.halted.get() {
            return Err(refusal.clone());
        }
        let deadline = *self.deadline.lock().expect("nothing panics with it");
        let time =
            deadline.map_or(Some(self.patience), |at| at.checked_duration_since(Instant::now()));
        let url = format!("{}{path}", self.site.api());
        let request = self.http.request(method, url).bearer_auth(self.token.secret());
        let mut request = request.timeout(time.ok_or_else(|| self.late())?);
        if let Some(body) = &body {
            request = request.json(body);
        }
        let exchange = async {
            let response = request.send().await?;
            let (status, headers) = (response.status(), response.headers().clone());
            Ok(Reply { status, headers, body: response.text().await? })
        };
        let runtime = self.runtime.as_ref().expect("it is there until the drop");
        runtime.block_on(exchange).map_err(|failure| self.unreached(&failure))
    }

    fn late(&self) -> Error {
        let (host, seconds) = (self.site.host(), self.patience.as_secs_f32());
        Error::new(format!("{host} did not answer within {seconds} s"))
            .hint("try again, or allow more seconds with `git config wrapup.forgeTimeout 30`")
    }

    fn unreached(&self, failure: &reqwest::Error) -> Error {
        if failure.is_timeout() {
            return self.late();
        }
        let mut cause: &dyn std::error::Error = failure;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        Error::new(format!("cannot reach {}: {cause}", self.site.host()))
            .hint("check the network, or use --offline")
    }

    fn accept(&self, reply: Reply) -> Result<Value> {
        let (host, status) = (self.site.host(), reply.status);
        let json = serde_json::from_str::<Value>(&reply.body);
        let wait = reply.header("retry-after").and_then(|seconds| seconds.parse().ok());
        let spent =
            reply.header("x-ratelimit-remaining") == Some("0") || reply.body.contains("rate limit");
        let refusal = || match &json {
            Ok(json) if json["message"].is_string() => self.said(json),
            _ => Error::new(format!("{host} answered {status}")),
        };
        Err(match status.as_u16() {
            204 => return Ok(Value::Null),
            200..300 => {
                return json.map_err(|_| {
                    Error::new(format!("{host} did not answer in JSON"))
                        .hint("check wrapup.forge, and whether a sign-in page is in the way")
                });
            }
            300..=399 => Error::new(format!("{host} redirects, and a token follows no redirect"))
                .hint("if the repository has moved, update the remote's URL"),
            401 => self.halt(
                Error::new(format!("{host} rejected the token from {}", self.token.source))
                    .hint("it may have expired: renew it"),
            ),
            429 => self.rate_limited(wait),
            403 if spent || wait.is_some() => self.rate_limited(wait),
            403 => refusal().hint(self.scopes()),
            404 => refusal().hint(self.access()),
            500.. => Error::new(format!("{host} answered {status}")).hint("try again later"),
            _ => refusal(),
        })
    }

    fn rate_limited(&self, wait: Option<u64>) -> Error {
        let when = wait.map_or("later".into(), |seconds| format!("in {seconds} s"));
        let error = Error::new(format!("the rate limit of {} is used up", self.site.host()));
        self.halt(error.hint(format!("try again {when}")))
    }

    fn halt(&self, error: Error) -> Error {
        self.halted.get_or_init(|| error).clone()
    }

    /// The server's own words, which may quote the request.
    fn said(&self, error: &Value) -> Error {
        let message = error["message"].text().replace(self.token.secret(), "[token]");
        let message: String = coda::text::line(&message).chars().take(200).collect();
        Error::new(format!("{} says: {message}", self.site.host()))
    }

    fn access(&self) -> String {
        format!("check that the token from {} can see {}", self.token.source, self.site.slug)
    }

    fn scopes(&self) -> String {
        let scopes = match self.site.kind {
            Kind::GitHub => "the scope repo",
            Kind::Gitea => "the scopes read:user, read:repository and write:issue",
            Kind::GitLab => "the scope api",
        };
        format!("the token from {} needs {scopes}, and its owner the right", self.token.source)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // A name lookup that hangs cannot be cancelled, and is not waited for.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// `text` as one segment of a URL's path, or one value of its query.
pub fn escaped(text: &str) -> String {
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}
