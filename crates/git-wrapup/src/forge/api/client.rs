//! HTTP to one host, with a deadline, and failures worded for the person.

use std::{
    error::Error as _,
    sync::{LazyLock, Mutex, OnceLock},
    time::{Duration, Instant},
    vec::IntoIter,
};

use coda::{Context, Error, ErrorKind, Result, secret};
use rayon::prelude::*;
use reqwest::{Method, StatusCode, header::HeaderMap, redirect::Policy};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use super::reply::{List, lacks, remove_null_fields};
use crate::{
    forge::site::Token,
    model::tracker::{ForgeKind, Site},
};

const SET_UP: &str = "cannot set up HTTP";
pub const CONNECTIONS: usize = 8;

/// It is never dropped, which would wait for a name lookup that hangs and cannot be cancelled.
static RUNTIME: LazyLock<Result<Runtime>> =
    LazyLock::new(|| Builder::new_current_thread().enable_all().build().context(SET_UP));

pub struct Client {
    pub site: Site,
    pub token: Token,
    timeout: Duration,
    deadline: Mutex<Option<Instant>>,
    /// A refusal that any further request would only make worse.
    halted: OnceLock<Error>,
    /// Searches have a rate limit of their own.
    searches_halted: OnceLock<Error>,
    http: reqwest::Client,
}

struct Response {
    status: StatusCode,
    headers: HeaderMap,
    body: String,
    is_search: bool,
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// The first pages of a list.
pub struct Pages<T> {
    pub entries: Vec<T>,
    pub complete: bool,
}

/// It may hold both data and errors. Each field of `data` is decoded by itself, so that a broken
/// one costs no other.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GraphReply {
    pub data: Value,
    pub errors: List<ServerError>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ServerError {
    pub r#type: String,
    /// The names and indices that lead to the field that failed.
    path: Vec<Value>,
    #[serde(alias = "error_description")]
    message: Option<String>,
}

impl ServerError {
    /// The `nth` step of its path, if that is a name.
    pub fn step(&self, nth: usize) -> Option<&str> {
        self.path.get(nth)?.as_str()
    }

    /// Whether the field that failed is `name`, or inside it.
    pub fn is_in(&self, name: &str) -> bool {
        self.path.iter().any(|step| step == name)
    }

    /// GitHub says so of a query that took too long or too much.
    pub fn is_overload(&self) -> bool {
        let is_timeout = self.message.as_ref().is_some_and(|it| it.contains("timeout"));
        self.r#type == "RESOURCE_LIMITS_EXCEEDED" || is_timeout && self.path.is_empty()
    }
}

impl Client {
    pub fn new(site: &Site, token: Token, timeout: Duration) -> Result<Self> {
        // An error means that a provider is installed already.
        #[allow(deprecated, reason = "its successor would add a large C build to every install")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let agent = concat!("git-wrapup/", env!("CARGO_PKG_VERSION"));
        let mut builder = reqwest::Client::builder().user_agent(agent).redirect(Policy::none());
        if site.base.starts_with("http:") {
            // A proxy could read the token, and no certificate is needed.
            builder = builder.no_proxy().tls_certs_only([]);
        }
        let (site, http) = (site.clone(), builder.build().context(SET_UP)?);
        let (deadline, halted, searches_halted) = Default::default();
        Ok(Self { site, token, timeout, deadline, halted, searches_halted, http })
    }

    /// Sets the deadline of all further requests to `time` from now.
    pub fn allow(&self, time: Duration) {
        *self.deadline.lock().expect("nothing panics with it") = Some(Instant::now() + time);
    }

    /// The path of a repository in the REST API.
    pub fn root(&self, slug: &str) -> String {
        match self.site.kind {
            ForgeKind::GitLab => format!("/v4/projects/{}", escaped(slug)),
            ForgeKind::Gitea => format!("/v1/repos/{slug}"),
            ForgeKind::GitHub if self.site.api().ends_with("/api") => format!("/v3/repos/{slug}"),
            ForgeKind::GitHub => format!("/repos/{slug}"),
        }
    }

    pub fn graphql(&self, query: &str, variables: Value) -> Result<GraphReply> {
        let body = json!({"query": query, "variables": variables});
        self.accept(self.request(Method::POST, "/graphql", Some(body))?)
    }

    /// One field of a GraphQL reply that has no errors.
    pub fn field<T: DeserializeOwned>(&self, name: &str, query: &str, input: Value) -> Result<T> {
        let GraphReply { data, errors } = self.graphql(query, input)?;
        let error = errors.present().next();
        error.map_or_else(|| self.decode(&data[name]), |error| Err(self.explain(error)))
    }

    pub fn decode<T: DeserializeOwned>(&self, json: &Value) -> Result<T> {
        // The cause is not kept as a source, because it quotes the reply.
        let unexpected = |cause| format!("the expected form: {}", self.quote(&format!("{cause}")));
        T::deserialize(json).map_err(|cause: serde_json::Error| lacks(&unexpected(cause)))
    }

    pub fn explain(&self, error: &ServerError) -> Error {
        let said = self.server_error(error.message.as_deref().unwrap_or_default());
        match &*error.r#type {
            _ if error.is_overload() => said.of_kind(ErrorKind::Overloaded),
            "RATE_LIMITED" | "RATE_LIMIT" => self.rate_limited(None, !error.path.is_empty()),
            "NOT_FOUND" => said.hint(self.access_hint()),
            "FORBIDDEN" | "INSUFFICIENT_SCOPES" => said.hint(self.scopes_hint()),
            _ => said,
        }
    }

    pub fn write(&self, method: Method, path: &str, body: Value) -> Result<()> {
        self.accept::<Value>(self.request(method, path, Some(body))?).map(drop)
    }

    pub fn post(&self, path: &str, body: Value) -> Result<()> {
        self.write(Method::POST, path, body)
    }

    /// As [`Self::post`], and returns what was made.
    pub fn create<T: DeserializeOwned>(&self, path: &str, body: Value) -> Result<T> {
        self.accept(self.request(Method::POST, path, Some(body))?)
    }

    pub fn delete(&self, path: &str) -> Result<()> {
        self.accept::<Value>(self.request(Method::DELETE, path, None)?).map(drop)
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.accept(self.request(Method::GET, path, None)?)
    }

    /// `None` where the forge has no such thing.
    pub fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        let reply = self.request(Method::GET, path, None)?;
        (reply.status != StatusCode::NOT_FOUND).then(|| self.accept(reply)).transpose()
    }

    /// Where `path` has moved to, if it has.
    pub fn new_address(&self, path: &str) -> Result<Option<String>> {
        let reply = self.request(Method::GET, path, None)?;
        match reply.status.as_u16() {
            300..400 => Ok(reply.header("location").map(str::to_owned)),
            403 | 404 => Ok(None),
            _ => self.accept::<Value>(reply).map(|_| None),
        }
    }

    /// The first page of a list.
    pub fn list<T: DeserializeOwned + Default>(&self, path: &str) -> Result<Vec<T>> {
        self.get::<List<T>>(path)?.required()
    }

    /// Up to `max` pages of a list. `path` has a query. The next page is asked for by number, so
    /// that no reply can steer the token elsewhere.
    pub fn pages<T: DeserializeOwned + Default>(&self, path: &str, max: usize) -> Result<Pages<T>> {
        let mut entries = Vec::new();
        for page in 1..=max {
            let reply = self.request(Method::GET, &format!("{path}&page={page}"), None)?;
            let linked = reply.header("link").map(|link| link.contains("rel=\"next\""));
            let total = reply.header("x-total-count").and_then(|total| total.parse::<usize>().ok());
            let before = entries.len();
            entries.extend(self.accept::<List<T>>(reply)?.required()?);
            // GitLab removes what may not be seen after paging, so even an empty page may have a next.
            let counted = total.map(|total| (before + 1..total).contains(&entries.len()));
            if !linked.or(counted).unwrap_or(false) {
                return Ok(Pages { entries, complete: true });
            }
        }
        Ok(Pages { entries, complete: false })
    }

    /// As [`Self::pages`], where part of the list would mislead.
    pub fn all<T: DeserializeOwned + Default>(&self, path: &str, max: usize) -> Result<Vec<T>> {
        let Pages { entries, complete } = self.pages(path, max)?;
        let too_long = format!("the answer has more than {} entries", entries.len());
        if complete { Ok(entries) } else { Err(Error::new(too_long)) }
    }

    /// A `path` that does not start with `/` is relative to the repository.
    fn request(&self, method: Method, path: &str, body: Option<Value>) -> Result<Response> {
        let is_search = path.starts_with("search?");
        if let Some(refusal) =
            self.halted.get().or(self.searches_halted.get().filter(|_| is_search))
        {
            return Err(refusal.clone());
        }
        let deadline = *self.deadline.lock().expect("nothing panics with it");
        let left = |deadline: Instant| deadline.checked_duration_since(Instant::now());
        let time = deadline.map_or(Some(self.timeout), left).ok_or_else(|| self.timed_out())?;
        let path = match path {
            "" => self.root(&self.site.slug),
            _ if path.starts_with('/') => path.to_owned(),
            _ => format!("{}/{path}", self.root(&self.site.slug)),
        };
        let request = self.http.request(method.clone(), self.site.api() + &path);
        let mut request = request.bearer_auth(self.token.secret()).timeout(time);
        if let Some(body) = &body {
            request = request.json(body);
        }
        let exchange = async {
            let response = request.send().await?;
            let (status, headers) = (response.status(), response.headers().clone());
            Ok(Response { status, headers, body: response.text().await?, is_search })
        };
        let runtime = RUNTIME.as_ref().map_err(Error::clone)?;
        let started = Instant::now();
        let reply = runtime.block_on(exchange);
        let status = reply.as_ref().ok().map(|reply| reply.status.as_u16());
        tracing::debug!(status, time = ?started.elapsed(), "{method} {path}");
        reply.map_err(|failure| self.unreachable(failure))
    }

    fn timed_out(&self) -> Error {
        let (host, seconds) = (self.site.host(), self.timeout.as_secs_f32());
        Error::new(format!("{host} did not answer within {seconds} s"))
            .of_kind(ErrorKind::Timeout)
            .hint("try again, or allow more seconds with `git config wrapup.forgeTimeout 30`")
    }

    fn unreachable(&self, failure: reqwest::Error) -> Error {
        if failure.is_timeout() {
            return self.timed_out();
        }
        let causes = std::iter::successors(failure.source(), |&cause| cause.source());
        let cause = causes.last().unwrap_or(&failure);
        // Only the deepest cause says what happened, so the message has that one.
        let attempt = format!("cannot reach {}", self.site.host());
        let message = secret::hide(format!("{attempt}: {cause}"));
        let mut error = Error::caused(attempt, failure);
        error.message = message;
        error.hint("check the network, or use --offline")
    }

    fn accept<T: DeserializeOwned>(&self, reply: Response) -> Result<T> {
        let (host, status) = (self.site.host(), reply.status);
        let wait = reply.header("retry-after").and_then(|seconds| seconds.parse().ok());
        let none_left = reply.header("x-ratelimit-remaining") == Some("0");
        let is_limited = none_left || wait.is_some() || reply.body.contains("rate limit");
        let refusal = || match serde_json::from_str(&reply.body) {
            Ok(ServerError { message: Some(message), .. }) => self.server_error(&message),
            _ => Error::new(format!("{host} answered {status}")),
        };
        let broke_down = || Error::new(format!("{host} answered {status}")).hint("try again later");
        Err(match status.as_u16() {
            204 => return self.decode(&Value::Null),
            200..300 => {
                let mut json = serde_json::from_str(&reply.body).map_err(|_| {
                    Error::new(format!("{host} did not answer in JSON"))
                        .hint("check wrapup.forge, and whether a sign-in page is in the way")
                })?;
                remove_null_fields(&mut json);
                return self.decode(&json);
            }
            300..=399 => Error::new(format!(
                "{host} redirects, and tokens are never sent through a redirect"
            ))
            .hint("if the repository has moved, update the remote's URL"),
            401 => {
                let rejected = format!("{host} rejected the token from {}", self.token.source);
                self.halted
                    .get_or_init(|| Error::new(rejected).hint("it may have expired: renew it"))
                    .clone()
            }
            429 => self.rate_limited(wait, reply.is_search),
            403 if is_limited => self.rate_limited(wait, reply.is_search),
            403 => refusal().hint(self.scopes_hint()),
            404 => refusal().hint(self.access_hint()),
            502 | 504 => broke_down().of_kind(ErrorKind::Overloaded),
            500.. => broke_down(),
            _ => refusal(),
        })
    }

    fn rate_limited(&self, wait: Option<u64>, is_search: bool) -> Error {
        let when = wait.map_or("later".into(), |seconds| format!("in {seconds} s"));
        let error = Error::new(format!("the rate limit of {} is used up", self.site.host()));
        let error = error.of_kind(ErrorKind::RateLimited).hint(format!("try again {when}"));
        let halted = if is_search { &self.searches_halted } else { &self.halted };
        halted.get_or_init(|| error).clone()
    }

    fn server_error(&self, message: &str) -> Error {
        Error::new(format!("{} says: {}", self.site.host(), self.quote(message)))
    }

    /// Makes the server's own words safe to print. They may repeat the request.
    fn quote(&self, words: &str) -> String {
        coda::text::line(&words.replace(self.token.secret(), "[token]")).chars().take(200).collect()
    }

    fn access_hint(&self) -> String {
        format!("check that the token from {} can see {}", self.token.source, self.site.slug)
    }

    fn scopes_hint(&self) -> String {
        let scopes = match self.site.kind {
            ForgeKind::GitHub if self.token.secret().starts_with("github_pat_") => {
                return format!(
                    "the token from {} is fine-grained: give it this repository's contents, issues \
                     and pull requests. Only another kind, as from `gh auth login`, can read checks",
                    self.token.source
                );
            }
            ForgeKind::GitHub => "the scope repo",
            ForgeKind::Gitea => "the scopes read:user, read:repository and write:issue",
            ForgeKind::GitLab => "the scope api",
        };
        format!(
            "the token from {} needs {scopes}, and its owner needs permission",
            self.token.source
        )
    }
}

/// `text` as one segment of a URL's path, or one value of its query.
pub fn escaped(text: &str) -> String {
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Runs jobs that wait on the network, on threads that the landing proof does not need.
pub fn in_parallel<T: Send, R: Send>(jobs: Vec<T>, run: impl Fn(T) -> R + Sync) -> IntoIter<R> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.len().clamp(1, CONNECTIONS));
    let pool = pool.build().expect("threads can be started");
    pool.install(|| jobs.into_par_iter().with_max_len(1).map(&run).collect::<Vec<_>>()).into_iter()
}
