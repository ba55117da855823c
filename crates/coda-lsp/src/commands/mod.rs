//! The commands: everything in the server that writes, and the lists that plugins ask for.

mod drafts;
mod threads;

use coda::{Result, record};
use lsp_types::{Command, ExecuteCommandParams, MessageType};
use serde_json::{Value, json};

use crate::{
    client::Client,
    document::Page,
    wire::{Answer, Code, Failure},
    workspace::Workspace,
};

pub const PARK: &str = "coda.park";
const COMMIT: &str = "coda.commit";
const DISCARD: &str = "coda.discard";
pub const SUPERSEDE: &str = "coda.supersede";
const RESUME: &str = "coda.resume";
pub const JUMP: &str = "coda.jump";
pub const SHOW: &str = "coda.show";

type Handler = fn(&Call) -> Result<Value>;

pub const ALL: [(&str, Handler); 8] = [
    (PARK, drafts::park),
    (COMMIT, drafts::commit),
    (DISCARD, drafts::discard),
    (SUPERSEDE, drafts::supersede),
    (RESUME, threads::resume),
    (JUMP, threads::jump),
    (SHOW, threads::show),
    ("coda.parked", threads::parked),
];

/// The second argument of `coda.commit` that answers the question about a secret.
const ALLOW_SECRET: &str = "allow-secret";
const COMMIT_SECRET: &str = "Commit it with the secret";

pub struct Call<'a> {
    client: Client,
    workspace: &'a Workspace,
    arguments: Vec<Value>,
}

impl Call<'_> {
    /// An argument as text. Helix sends whatever reads as JSON as that, so `4` may be either.
    fn argument(&self, index: usize) -> Option<String> {
        match self.arguments.get(index)? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        }
    }

    fn say(&self, message: &str) {
        self.client.say(MessageType::INFO, message);
    }
}

pub fn execute(client: Client, workspace: &Workspace, params: ExecuteCommandParams) -> Answer {
    let Some((_, handler)) = ALL.iter().find(|(name, _)| *name == params.command) else {
        return Err(Code::InvalidParams.because(format!("there is no command {}", params.command)));
    };
    let answer = handler(&Call { client, workspace, arguments: params.arguments });
    // Helix writes a failed request to its log, and nowhere else.
    answer
        .map_err(Failure::from)
        .inspect_err(|failure| client.say(MessageType::ERROR, &failure.message))
}

/// `command` with the document as its argument.
pub fn on(page: &Page, title: &str, command: &str) -> Command {
    Command::new(title.into(), command.into(), Some(vec![json!(page.document.uri)]))
}

/// What can be done with the record that `page` is.
pub fn for_record(page: &Page) -> Vec<Command> {
    let standing = page.standing;
    if standing.is_parked() {
        return vec![
            on(page, "Resume this record", RESUME),
            on(page, "Supersede this record", SUPERSEDE),
        ];
    }
    let mut commands = Vec::new();
    if page.is_record && standing.root.is_some() && !standing.is_committed() {
        commands.push(on(page, "Commit this draft", COMMIT));
        if record::secret_question(page.text.as_str()).is_some() {
            let arguments = vec![json!(page.document.uri), json!(ALLOW_SECRET)];
            commands.push(Command::new(COMMIT_SECRET.into(), COMMIT.into(), Some(arguments)));
        }
        commands.extend(standing.name.is_some().then(|| on(page, "Discard this draft", DISCARD)));
    }
    commands
}
