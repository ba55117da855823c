//! Starts the servers, once for all tests. Each ends when this process closes its standard input.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    os::unix::{fs::MetadataExt, process::CommandExt},
    process::{Child, Command, Stdio},
    sync::OnceLock,
    time::{Duration, Instant},
};

use end_to_end::{Run, project_root, tool};
use serde_json::Value;

pub struct Server {
    pub port: u16,
    /// The token of Gitea's administrator.
    pub token: String,
    _process: Child,
}

/// One request to a server on loopback: its status and its JSON. HTTP/1.0 has no chunks to undo.
pub fn request(
    port: u16,
    method: &str,
    path: &str,
    authorization: &str,
    body: &Value,
) -> (u16, Value) {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let head = format!(
        "{method} {path} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\nAuthorization: {authorization}\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    stream.write_all((head + &body).as_bytes()).unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub fn mocks() -> Option<&'static Server> {
    static SERVER: OnceLock<Server> = OnceLock::new();
    let node = tool("github-schema", "node")?;
    let packages = tool("github-schema", "../node_modules/graphql/package.json")?;
    Some(SERVER.get_or_init(|| {
        let mut process = Command::new(node)
            .arg(project_root().join("tests/forges/mocks/server.mjs"))
            .arg(packages.canonicalize().unwrap().ancestors().nth(3).unwrap())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let port = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Server { port: port.parse().unwrap(), token: String::new(), _process: process }
    }))
}

pub fn gitea() -> Option<&'static Server> {
    const NOBODY: u32 = 65_534;
    static SERVER: OnceLock<Server> = OnceLock::new();
    let program = tool("gitea", "gitea")?;
    Some(SERVER.get_or_init(|| {
        let folder = tempfile::Builder::new().prefix("wrapup-gitea").tempdir_in("/tmp").unwrap().keep();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        // Small pages, so that the tests get past the first.
        let settings = format!(
            "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
             DISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 60000\n\
             [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1\n\
             [api]\nMAX_RESPONSE_ITEMS = 10\n[cron.update_checker]\nENABLED = false\n[actions]\nENABLED = false\n[log]\nLEVEL = Error\n"
        );
        // Gitea refuses to run as root.
        let is_root = fs::metadata(&folder).unwrap().uid() == 0;
        if is_root {
            std::os::unix::fs::chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let shell = |script: &str| {
            let mut command = Command::new("/bin/sh");
            command.args(["-c", script]).current_dir(&folder).env_clear().env("SETTINGS", &settings);
            command.env("HOME", &folder).env("GITEA_WORK_DIR", &folder).env("USER", "nobody");
            command.env("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", program.parent().unwrap().display()));
            if is_root {
                command.uid(NOBODY).gid(NOBODY);
            }
            command
        };
        let created = Run::of(&mut shell(
            "printf %s \"$SETTINGS\" > app.ini && gitea -c \"$HOME/app.ini\" migrate && \
             gitea -c \"$HOME/app.ini\" admin user create --admin --access-token --username boss \
             --password password-1 --email boss@example.com --must-change-password=false",
        ));
        let token = created.ok().stdout.split_whitespace().last().unwrap().to_owned();
        let process = shell("gitea -c \"$HOME/app.ini\" web >log 2>&1 & read -r _; kill $!; wait; rm -rf \"$HOME\"")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("Gitea listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Server { port, token, _process: process }
    }))
}
