mod commands;
mod diagnostics;
mod drafts;
mod features;
mod lists;
mod resuming;
mod survival;

use end_to_end::Checkout;
use serde_json::json;

use crate::client::Client;

/// Parks from line 4 of `src/retry.rs`, opens the draft, and gives its URI.
fn draft(client: &mut Client, repo: &Checkout) -> String {
    client.execute("coda.park", json!([repo.path.join("src/retry.rs"), 4]));
    let (path, _) = client.shown();
    client.open_file(&path)
}

/// Opens the record of that name, and gives its URI.
fn record(client: &mut Client, name: &str) -> String {
    client.execute("coda.show", json!([name]));
    let (path, _) = client.shown();
    client.open_file(&path)
}
