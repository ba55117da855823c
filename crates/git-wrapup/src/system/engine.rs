//! Docker or Podman, through the Docker API.

use std::{
    collections::{BTreeSet, HashMap},
    io,
    path::PathBuf,
    time::Duration,
};

use bollard::{
    Docker,
    errors::Error as Failure,
    models::{ContainerSummary, ContainerSummaryStateEnum as State},
    query_parameters::{ListContainersOptions, ListImagesOptions, RemoveImageOptions},
};
use coda::{Context, Error, ErrorKind, Result};
use tokio::runtime::Runtime;

use super::checkout::real;

/// An engine that is starting up or asleep must not hold up a survey.
const TO_ANSWER: Duration = Duration::from_secs(2);
const TO_REMOVE: Duration = Duration::from_secs(120);
const COMPOSE_FOLDER: &str = "com.docker.compose.project.working_dir";

#[derive(Debug, Clone)]
pub struct Container {
    pub id: String,
    pub name: String,
    pub image_id: String,
    pub created: i64,
    pub running: bool,
    pub ports: BTreeSet<u16>,
    /// The folder of its Compose project.
    pub folder: Option<PathBuf>,
    /// The files and folders of this machine that it has mounted.
    pub mounts: Vec<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Image {
    pub id: String,
    pub tags: Vec<String>,
    pub created: i64,
    pub size: u64,
}

/// All that an engine holds, but for volumes, which are never touched.
#[derive(Debug, Clone)]
pub struct Inventory {
    pub host: String,
    pub containers: Vec<Container>,
    pub images: Vec<Image>,
}

pub struct Engine {
    host: String,
    docker: Docker,
    runtime: Runtime,
}

impl Engine {
    /// The engine that `DOCKER_HOST` or the current context names, or else the local one.
    pub fn find() -> Result<Self> {
        let named = bollard::context::resolve_host("").context("cannot read the Docker context")?;
        if !named.is_empty() {
            return Self::at(named);
        }
        let rootless =
            std::env::var("XDG_RUNTIME_DIR").map(|dir| format!("{dir}/podman/podman.sock"));
        let sockets =
            ["/var/run/docker.sock", &rootless.unwrap_or_default(), "/run/podman/podman.sock"];
        let socket = sockets.iter().find(|socket| std::path::Path::new(socket).exists());
        Self::at(format!("unix://{}", socket.unwrap_or(&sockets[0])))
    }

    pub fn at(host: String) -> Result<Self> {
        let docker = Docker::connect_with_host(&host).map_err(|failure| match failure {
            Failure::SocketNotFoundError(_) => absent(),
            _ => Error::new("the engine is reached by ssh or TLS, which is not supported")
                .hint("forward its socket, and set DOCKER_HOST to that"),
        })?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok(Self {
            host,
            docker: docker.with_timeout(TO_REMOVE),
            runtime: runtime.context("cannot reach the engine")?,
        })
    }

    pub fn is_local(&self) -> bool {
        !self.host.starts_with("tcp://") && !self.host.starts_with("http://")
    }

    fn ask<T>(
        &self,
        limit: Duration,
        request: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T> {
        match self.runtime.block_on(async { tokio::time::timeout(limit, request).await }) {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(Failure::DockerResponseServerError { message, .. })) => {
                Err(Error::new(format!("the engine says: {message}")))
            }
            Ok(Err(failure)) => {
                let first: &(dyn std::error::Error + 'static) = &failure;
                let root = std::iter::successors(Some(first), |error| error.source()).last();
                // An engine that has quit may leave its socket behind.
                match root.and_then(|root| root.downcast_ref()).map(io::Error::kind) {
                    Some(io::ErrorKind::ConnectionRefused) => Err(absent()),
                    _ => Err(root.unwrap_or(first).to_string()).context("cannot reach the engine"),
                }
            }
            Err(_) => {
                Err(Error::new(format!("the engine did not answer within {} s", limit.as_secs()))
                    .of_kind(ErrorKind::Timeout))
            }
        }
    }

    /// With `sized`, only the containers with those ids, and their sizes.
    fn list(&self, sized: Option<Vec<String>>) -> Result<Vec<ContainerSummary>> {
        let (size, filters) =
            (sized.is_some(), sized.map(|ids| HashMap::from([("id".to_owned(), ids)])));
        let options = ListContainersOptions { all: true, size, filters, limit: None };
        self.ask(TO_ANSWER, self.docker.list_containers(Some(options)))
    }

    /// Images can be placed only by a ledger, so with no session they need not be listed.
    pub fn inventory(&self, with_images: bool) -> Result<Inventory> {
        let containers = self.list(None)?.into_iter().filter_map(Container::new).collect();
        let images = || self.ask(TO_ANSWER, self.docker.list_images(None::<ListImagesOptions>));
        let images = if with_images { images()? } else { Vec::new() };
        let images = images.into_iter().map(|image| Image {
            id: digits(&image.id).to_owned(),
            tags: image.repo_tags.into_iter().filter(|tag| !tag.starts_with("<none>")).collect(),
            created: image.created,
            size: image.size.max(0) as u64,
        });
        Ok(Inventory { host: self.host.clone(), containers, images: images.collect() })
    }

    /// The engine walks each container for its size, so it is asked for these alone, and one that
    /// takes too long costs only the sizes.
    pub fn sizes(&self, ids: Vec<String>) -> HashMap<String, u64> {
        if ids.is_empty() {
            return HashMap::new();
        }
        let measured = self.list(Some(ids)).unwrap_or_default().into_iter();
        measured.filter_map(|one| Some((one.id?, one.size_rw.unwrap_or(0).max(0) as u64))).collect()
    }

    /// Stops a container as its image asks to be stopped, then removes it without its volumes.
    pub fn remove_container(&self, id: &str) -> Result<()> {
        self.ask(TO_REMOVE, async {
            let stopped = self.docker.stop_container(id, None).await.map(drop);
            // One that was run with --rm removes itself once it has stopped.
            match stopped.and(self.docker.remove_container(id, None).await) {
                Err(Failure::DockerResponseServerError { status_code: 404, .. }) => Ok(()),
                Err(Failure::DockerResponseServerError { status_code: 409, message })
                    if message.contains("in progress") =>
                {
                    Ok(())
                }
                removed => removed,
            }
        })
    }

    /// Never by force: an engine refuses an image that a container still uses.
    pub fn remove_image(&self, id: &str, tags: &[String]) -> Result<()> {
        let inventory = self.inventory(true)?;
        let Some(image) = inventory.images.iter().find(|image| image.id == id) else {
            return Ok(());
        };
        if image.tags != tags {
            return Err(Error::new("its tags have changed since the survey"));
        }
        if let Some(user) = inventory.containers.iter().find(|container| container.image_id == id) {
            return Err(Error::new(format!("the container {} uses it", user.name))
                .hint(format!("remove that first: git wrapup apply container:{}", user.name)));
        }
        // By its id, an image with several tags can only be forced. Its parents are not ours to prune.
        for name in tags.iter().skip(1).map(String::as_str).chain([id]) {
            let options = RemoveImageOptions { noprune: true, ..Default::default() };
            self.ask(TO_REMOVE, self.docker.remove_image(name, Some(options), None))?;
        }
        Ok(())
    }
}

fn absent() -> Error {
    Error::new("no engine is running").of_kind(ErrorKind::Absent)
}

impl Container {
    fn new(listed: ContainerSummary) -> Option<Self> {
        let id = listed.id?;
        let name = listed.names.into_iter().flatten().next();
        let ports = listed.ports.into_iter().flatten().filter_map(|port| port.public_port);
        let folder =
            listed.labels.and_then(|mut labels| labels.remove(COMPOSE_FOLDER)).map(PathBuf::from);
        // Docker Desktop shows this machine's files under /host_mnt.
        let mounts = listed.mounts.into_iter().flatten().filter_map(|mount| mount.source);
        Some(Self {
            name: name
                .as_deref()
                .map_or(short(&id), |name| name.trim_start_matches('/'))
                .to_owned(),
            id,
            image_id: digits(&listed.image_id.unwrap_or_default()).to_owned(),
            created: listed.created.unwrap_or_default(),
            running: matches!(
                listed.state,
                Some(State::RUNNING | State::PAUSED | State::RESTARTING)
            ),
            ports: ports.collect(),
            folder: folder.map(|folder| real(&folder)),
            mounts: mounts
                .map(|source| real(source.strip_prefix("/host_mnt").unwrap_or(&source).as_ref()))
                .collect(),
        })
    }

    /// The words that it is known by, each as [`plain_name`] gives it.
    pub fn names(&self) -> [&str; 2] {
        [plain_name(&self.name), short(&self.id)]
    }

    pub fn is_called(&self, word: &str) -> bool {
        self.names().contains(&plain_name(word))
    }
}

impl Image {
    /// Its first tag as people type it, or else its short id.
    pub fn name(&self) -> &str {
        self.tags.first().map_or(short(&self.id), |tag| familiar(tag))
    }

    /// The words that it is known by, each as [`plain_name`] gives it.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tags.iter().map(|tag| plain_name(tag)).chain([short(&self.id)])
    }

    pub fn is_called(&self, word: &str) -> bool {
        self.names().any(|name| name == plain_name(word))
    }
}

/// One form for all the ways to write the name, the tag or the id of a container or an image.
pub fn plain_name(word: &str) -> &str {
    match digits(word) {
        id if id.len() >= 12 && id.bytes().all(|digit| digit.is_ascii_hexdigit()) => short(id),
        _ => familiar(word.strip_suffix(":latest").unwrap_or(word)),
    }
}

/// Podman spells out the registry that Docker leaves unsaid.
fn familiar(tag: &str) -> &str {
    ["localhost/", "docker.io/library/", "docker.io/"]
        .iter()
        .find_map(|prefix| tag.strip_prefix(prefix))
        .unwrap_or(tag)
}

fn digits(id: &str) -> &str {
    id.strip_prefix("sha256:").unwrap_or(id)
}

fn short(id: &str) -> &str {
    id.get(..12).unwrap_or(id)
}
