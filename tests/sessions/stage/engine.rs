//! A real Podman, with its storage, settings and socket inside the sandbox.

use std::{os::unix::net::UnixStream, process::Stdio};

use end_to_end::{Checkout, Sandbox, tool};

use super::{Running, eventually};

pub struct Podman {
    _service: Running,
    folder: Checkout,
}

impl Podman {
    /// Starts it, points `DOCKER_HOST` at it, and puts a `podman` that uses it on PATH.
    pub fn start(sandbox: &Sandbox) -> Option<Self> {
        let real = tool("podman", "podman")?;
        let folder = sandbox.at("engine");
        let (top, tools) = (folder.path.display(), real.parent().unwrap().display());
        folder.write(
            ".config/containers/policy.json",
            r#"{"default": [{"type": "insecureAcceptAnything"}]}"#,
        );
        folder.write(
            "containers.conf",
            format!(
                "[engine]\nlock_type = 'file'\nevents_logger = 'none'\ncgroup_manager = 'cgroupfs'\n\
                 tmp_dir = '{top}/tmp'\n[network]\nnetwork_config_dir = '{top}/networks'\n"
            ),
        );
        folder.write(
            "bin/podman",
            format!(
                "#!/bin/sh\nHOME={top} CONTAINERS_CONF_OVERRIDE={top}/containers.conf PATH={tools}:$PATH \
                 exec {tools}/podman --log-level error --root {top}/root --runroot {top}/run --storage-driver vfs \"$@\"\n"
            ),
        );
        // Copied by a child: a file that a thread of this process is writing cannot be run yet.
        folder.sh("mv bin/podman script && install script bin/podman");
        sandbox.prepend_path(&folder.path.join("bin"));

        let socket = folder.path.join("api.sock");
        let host = format!("unix://{}", socket.display());
        sandbox.set_env("DOCKER_HOST", &host);
        let mut service = folder.command(folder.path.join("bin/podman"));
        let service = Running::start(
            service.args(["system", "service", "--time", "300", &host]).stdout(Stdio::null()),
        );
        eventually("Podman's socket", || UnixStream::connect(&socket).is_ok());
        Some(Self { _service: service, folder })
    }

    /// The command that makes an image of about 100 kB, unlike any other.
    pub fn import(&self, tag: &str) -> String {
        let archive = self.folder.path.join(format!("{:x}.tar", fastrand::u64(..)));
        self.folder.write("data", tag.repeat(100_000 / tag.len()));
        self.folder.sh(&format!("tar cf {} data", archive.display()));
        format!("podman import -q {} {tag}", archive.display())
    }

    pub fn create(name: &str, image: &str, options: &str) -> String {
        format!("podman create --network none --name {name} {options} {image} /data")
    }

    pub fn containers(&self) -> Vec<String> {
        self.list("ps -a --format '{{.Names}}'")
    }

    pub fn images(&self) -> Vec<String> {
        self.list("images --format '{{.Repository}}:{{.Tag}}' | sed s,localhost/,,")
    }

    pub fn list(&self, arguments: &str) -> Vec<String> {
        self.folder.sh(&format!("podman {arguments} | sort")).lines().map(str::to_owned).collect()
    }
}
