//! The third step: what landed, what was parked, and whatever the person chooses to write.

use coda::store::{Reflection, Store};
use git_wrapup::{across::RepoSurvey, closing, model::Kind};

use super::{next_action::own_words, stop::Asked, written};
use crate::cli::{
    layout::wrapped,
    output,
    summary::{print_summary, saved_in},
};

/// There is one reflection for each part, which already names what was parked and closed there.
pub fn run(parts: &[RepoSurvey], reflections: &mut [Reflection]) -> Asked<()> {
    let mut all = Reflection::default();
    for (part, reflection) in parts.iter().zip(reflections.iter_mut()) {
        for event in part.survey.items.iter().filter(|item| item.kind == Kind::Event) {
            // The fact is stated and no sentence is offered. Only the person's own words are recorded.
            output::say(wrapped("Noted earlier: ", &format!("{}.", event.reason)));
            reflection.words.extend(own_words("Anything you want to record about it?")?);
        }
        reflection.landed = closing::landed(&part.repo, &part.survey);
        closing::keep_news(&part.repo, reflection);
        all.landed.extend_from_slice(&reflection.landed);
        all.parked.extend_from_slice(&reflection.parked);
        all.closed.extend_from_slice(&reflection.closed);
    }
    print_summary(&all);
    reflections[0].words.extend(own_words("Anything you want to write down about the session?")?);

    for (part, reflection) in parts.iter().zip(reflections).filter(|(_, it)| !it.is_empty()) {
        let saved = written::noting(|written| {
            let saved = Store::open(&part.repo)?.reflect(reflection)?;
            closing::note_saved(&part.repo, reflection);
            written.push(format!("the closure summary {}", saved.path.display()));
            Ok(saved)
        });
        if let Some(saved) = saved {
            output::say(saved_in(&part.repo, &saved));
        }
    }
    Ok(())
}
