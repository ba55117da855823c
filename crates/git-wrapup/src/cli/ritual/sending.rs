//! Offers to send the work that has just been parked. Nothing starts ticked.

use coda::store::Store;

use super::{stop::Asked, written};
use crate::cli::{
    outgoing, output,
    screen::prompt::{self, Row},
};

/// `parked` has the names of the records.
pub fn offer(store: &Store, parked: &[String]) -> Asked<()> {
    let Some(remote) = store.remote().ok().filter(|_| !parked.is_empty()) else { return Ok(()) };
    let mut unsent = written::noting(|_| store.unsent(remote)).unwrap_or_default();
    unsent.retain(|work| parked.contains(&work.entry.name));
    if unsent.is_empty() {
        return Ok(());
    }
    let rows: Vec<Row> =
        unsent.iter().map(|it| Row::new(&it.entry.name, &it.snapshot.summary(), false)).collect();
    let question = format!("The work is saved here. Send any to {remote}, for another machine?");
    let enter = |count| if count == 0 { "sends none".into() } else { format!("shows {count}") };
    let mut ticks = prompt::tick(&output::one_line(question), &rows, enter)?.into_iter();
    unsent.retain(|_| ticks.next() == Some(true));
    if unsent.is_empty() || written::noting(|_| outgoing::print(store, remote, &unsent)).is_none() {
        return Ok(());
    }
    let help = "Enter does not send it · y sends it, and all records · Esc stops";
    if prompt::key(&[help.into()], "yn")? != Some('y') {
        output::say("No work was sent.");
        return Ok(());
    }
    let sent = written::noting(|written| {
        let said = outgoing::send(store, remote, &unsent, true)?;
        written.push(format!("the saved work on {remote}"));
        Ok(said)
    });
    sent.into_iter().for_each(output::say);
    Ok(())
}
