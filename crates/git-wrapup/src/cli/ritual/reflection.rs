//! The third step: what landed, what was parked, and whatever the person chooses to write.

use coda::{
    secret,
    store::{Reflection, Secrets},
};

use super::{Asked, Visit, heading, next_action, prompt::Line, wrapped, written};
use crate::cli::{output, records::close};

pub fn run(visits: &mut [Visit]) -> Asked<()> {
    heading("Summary");
    for visit in visits.iter_mut() {
        for event in &visit.facts.records.events {
            // The fact is stated and no sentence is offered. Only the person's own words are recorded.
            output::say(wrapped("Noted earlier: ", &format!("{}.", event.fact)));
            output::say("Anything you want to record about it?");
            visit.reflection.words.extend(words()?);
        }
    }
    let mut all = Reflection::default();
    for Visit { reflection, .. } in visits.iter() {
        all.landed.extend_from_slice(&reflection.landed);
        all.parked.extend_from_slice(&reflection.parked);
        all.closed.extend_from_slice(&reflection.closed);
    }
    close::print_summary(&all);
    output::say("Anything you want to write down about the session?");
    visits[0].reflection.words.extend(words()?);

    for visit in visits.iter_mut().filter(|visit| !visit.reflection.is_empty()) {
        let mut written = written::list();
        match visit.store.reflect(&visit.reflection, Secrets::Allow) {
            Ok(saved) => {
                written.push(format!("the closure summary {}", saved.path.display()));
                output::say(close::saved_in(&visit.repo, &saved));
            }
            Err(error) => {
                drop(written);
                visit.report(&error);
            }
        }
    }
    Ok(())
}

fn words() -> Asked<Option<String>> {
    let mut words = String::new();
    loop {
        words = Line::holding(&words).ask("Enter alone writes nothing · Esc stops")?;
        match secret::question(&words) {
            Some(question) if !next_action::keeps_secret(&question)? => {}
            _ => return Ok(Some(words).filter(|words| !words.is_empty())),
        }
    }
}
