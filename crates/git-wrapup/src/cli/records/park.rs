//! `git wrapup park`

use std::path::Path;

use coda::{
    Error, Result, anchor,
    git::Repo,
    record::Record,
    saved::Files,
    store::{
        Outcome, Receipt, Saving, Secrets, {self},
    },
    text,
};
use git_wrapup::parking::{Drafted, Request};
use serde_json::json;

use crate::cli::{
    candidates, here, output,
    ritual::{next_action, stop::Stop},
};

#[derive(clap::Args)]
#[command(mut_args = offer_records)]
pub struct Args {
    #[command(flatten)]
    request: Request,
    /// Commit it even though it holds something that looks like a token or a key
    #[arg(long)]
    allow_secret: bool,
    /// With --supersedes: save the work as it is now, even if that drops some of what was saved
    #[arg(long, requires = "supersedes", conflicts_with = "draft")]
    save_again: bool,
    /// Print {"record", "path", "committed", "question", "saved", "not_saved"}
    #[arg(long)]
    json: bool,
}

fn offer_records(arg: clap::Arg) -> clap::Arg {
    if arg.get_id() == "supersedes" { arg.add(candidates::open_records()) } else { arg }
}

pub fn run(args: Args) -> Result<()> {
    let (repo, store) = here::records()?;
    let may_ask = output::is_interactive() && !args.json;
    let secrets = if args.allow_secret { Secrets::Allow } else { Secrets::Ask };
    let saving = if args.save_again { Saving::Replace } else { Saving::ALL };
    let record = || args.request.record(&repo, &store);
    let saved = args.request.unchanged_draft(&store);
    let mut outcome = match saved {
        Some(draft) => store.commit(draft, secrets, saving)?,
        None if args.request.draft => {
            return store.draft(&record()?.record).map(|it| args.drafted(&it));
        }
        None => {
            let Drafted { record, status, files } = record()?;
            let share = files.as_deref().filter(|_| !args.save_again);
            let saving = share.map_or(saving, |files| Saving::Take(Files::Only(files)));
            // While the person answers, the checkout may change.
            let status = status.filter(|_| !may_ask);
            store.park(&answered(record, &repo, may_ask)?, secrets, saving, status.as_ref())?
        }
    };
    if let Outcome::Held { path, question } = &outcome
        && may_ask
        && next_action::keeps_secret(question).or_else(stopped)?
    {
        outcome = store.commit(path, Secrets::Allow, saving)?;
    }
    match outcome {
        Outcome::Committed { name, path, record, work } => {
            let was_asked = record.confirmed || (may_ask && saved.is_none());
            let question = (!was_asked && !anchor::has_anchor(&record.next_action))
                .then_some(anchor::QUESTION);
            let correcting =
                here::command(format!("park --supersedes {}", text::shell_word(&name)));
            let asked = question.map(|asked| format!("\n{asked}\nIf so: {correcting} --next TEXT"));
            let saved = work.saved.as_ref().map(|saved| match work.is_earlier {
                true => format!("\nIt keeps the work that was saved before: {saved}.\nTo save the work as it is now: {correcting} --save-again"),
                false => format!("\nSaved with it: {saved}."),
            });
            let said =
                format!("Parked {name}{}{}", saved.unwrap_or_default(), asked.unwrap_or_default());
            args.report(&path, Some(&work), question, &said);
            work.not_saved.iter().for_each(|what| output::warn(format_args!("not saved: {what}")));
            Ok(())
        }
        Outcome::Held { path, question } => {
            args.report(&path, None, Some(&question), &question);
            let command = store::finishing(&path);
            let hint =
                format!("take that out and run `{command}`, or add --allow-secret to keep it");
            Err(Error::new(format!("not committed; the draft is {}", path.display())).hint(hint))
        }
    }
}

fn answered(mut record: Record, repo: &Repo, may_ask: bool) -> Result<Record> {
    if may_ask && !record.confirmed && !next_action::complete(repo, &mut record).or_else(stopped)? {
        return Err(
            Error::new("nothing was parked").hint("type a next action; any text is accepted")
        );
    }
    if record.next_action.trim().is_empty() {
        return Err(Error::new("a record needs a next action")
            .hint("give it with --next TEXT; any text is accepted"));
    }
    Ok(record)
}

fn stopped(stop: Stop) -> Result<bool> {
    match stop {
        Stop::Cancelled => Ok(false),
        Stop::Failed(error) => Err(error),
    }
}

impl Args {
    fn drafted(&self, path: &Path) {
        // The path alone, so that `$EDITOR "$(git wrapup park --draft)"` works.
        self.report(path, None, None, &path.to_string_lossy());
        if !self.json {
            output::aside(format!("This is a draft; `{}` commits it.", store::finishing(path)));
        }
    }

    /// A draft has no `work`.
    fn report(&self, path: &Path, work: Option<&Receipt>, question: Option<&str>, said: &str) {
        if !self.json {
            return output::say(text::lines(said));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let path = path.to_string_lossy();
        let Receipt { saved, not_saved, .. } = work.cloned().unwrap_or_default();
        let all = json!({
            "record": name, "path": path, "committed": work.is_some(), "question": question,
            "saved": saved, "not_saved": not_saved,
        });
        output::json(&all);
    }
}
