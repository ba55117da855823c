//! Processes that a test starts, and ends again whatever happens.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use end_to_end::Checkout;

pub struct Running {
    pub child: Child,
    /// The line that it printed when it was ready.
    pub said: String,
}

const SERVER: &str = "import socket, time
listener = socket.create_server(('127.0.0.1', 0))
print(listener.getsockname()[1], flush=True)
time.sleep(300)";

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self { child: command.spawn().unwrap(), said: String::new() }
    }

    pub fn once_ready(command: &mut Command) -> Self {
        let mut running = Self::start(command.stdout(Stdio::piped()));
        BufReader::new(running.child.stdout.as_mut().unwrap())
            .read_line(&mut running.said)
            .unwrap();
        running.said.pop();
        running
    }

    pub fn idle(folder: &Checkout) -> Self {
        Self::start(folder.command("sleep").arg("300"))
    }

    /// A server on a loopback port, which it says. `python` is a command for `python3`.
    pub fn server(mut python: Command) -> Self {
        Self::once_ready(python.args(["-c", SERVER]))
    }

    pub fn pid(&self) -> String {
        self.child.id().to_string()
    }

    pub fn id(&self) -> String {
        format!("process:{}", self.pid())
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn end(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.end();
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
