//! Shows the proposed threads. Enter accepts them; the person can merge, split, rename or skip.

use coda::{
    text,
    thread::{Thread, Work},
};
use itertools::Itertools;

use super::stop::Asked;
use crate::cli::{
    layout::{fit, wrapped},
    output,
    screen::{
        line::Line,
        prompt::{self, Row},
    },
};

/// More threads than this are listed in full only when the person changes the grouping.
const SHOWN: usize = 7;

pub fn confirm(mut threads: Vec<Thread>) -> Asked<Vec<Thread>> {
    while !threads.is_empty() {
        let rows = listing(&threads);
        let can_split = threads.iter().any(|thread| thread.pieces().len() > 1);
        let (m, merging) = if threads.len() > 1 { ("m", "m merge · ") } else { ("", "") };
        let (s, splitting) = if can_split { ("s", "s split · ") } else { ("", "") };
        let help = format!("Enter accepts · {merging}{splitting}r rename · x skip · Esc stops");
        match prompt::key(&[&rows[..], &[help]].concat(), &format!("{m}{s}rx"))? {
            Some('m') => merge(&mut threads)?,
            Some('s') => split(&mut threads)?,
            Some('r') => rename(&mut threads)?,
            Some(_) => skip(&mut threads)?,
            None => {
                output::say(rows.join("\n"));
                break;
            }
        }
    }
    Ok(threads)
}

fn listing(threads: &[Thread]) -> Vec<String> {
    let mut rows =
        vec![format!("The live work looks like {}:", text::count(threads.len(), "thread"))];
    for (thread, number) in threads.iter().zip(1..).take(SHOWN) {
        rows.push(fit(&format!("  {number}. {}", text::line(&thread.title))));
        rows.push(fit(&format!("     {}", text::line(&thread.reason))));
    }
    if threads.len() > SHOWN {
        rows.push(format!("  and {} more", threads.len() - SHOWN));
    }
    rows
}

fn merge(threads: &mut Vec<Thread>) -> Asked<()> {
    let chosen = choose(threads, "Which belong together?", "merges")?;
    if let [first, _, ..] = chosen[..] {
        let merged = Thread::merge(take(threads, &chosen));
        threads.insert(first, merged);
    }
    Ok(())
}

fn split(threads: &mut Vec<Thread>) -> Asked<()> {
    for at in choose(threads, "Which do you want to split?", "splits")?.into_iter().rev() {
        let row = |piece: Work| Row::new(&name(&piece), "", false);
        let rows: Vec<Row> = threads[at].pieces().into_iter().map(row).collect();
        let question = format!("What moves out of \"{}\"?", text::line(&threads[at].title));
        let moves = prompt::tick(&question, &rows, |count| format!("moves {count}"))?;
        if moves.contains(&true) && moves.contains(&false) {
            let (kept, moved) = threads[at].split(&moves);
            threads.splice(at..=at, [kept, moved]);
        }
    }
    Ok(())
}

fn rename(threads: &mut [Thread]) -> Asked<()> {
    for at in choose(threads, "Which do you want to rename?", "renames")? {
        let title = Line::open("", &text::line(&threads[at].title))?
            .ask("Enter keeps this title · Ctrl-U clears · Esc stops")?;
        if !title.is_empty() {
            threads[at].title = title;
        }
    }
    Ok(())
}

fn skip(threads: &mut Vec<Thread>) -> Asked<()> {
    let chosen = choose(threads, "Which do you want to leave unparked?", "skips")?;
    let titles = take(threads, &chosen).into_iter().map(|thread| thread.title).collect_vec();
    if !titles.is_empty() {
        output::say(wrapped("Left unparked: ", &text::some_of(&titles, 3)));
    }
    Ok(())
}

/// The places of the threads that the person ticks. With one thread there is nothing to ask.
fn choose(threads: &[Thread], question: &str, verb: &str) -> Asked<Vec<usize>> {
    if threads.len() == 1 {
        return Ok(vec![0]);
    }
    let rows = threads.iter().map(|it| Row::new(&it.title, &it.reason, false)).collect_vec();
    let ticks = prompt::tick(question, &rows, |count| format!("{verb} {count}"))?;
    Ok(ticks.into_iter().positions(|ticked| ticked).collect())
}

fn take(threads: &mut Vec<Thread>, chosen: &[usize]) -> Vec<Thread> {
    let mut places = 0..;
    threads.extract_if(.., |_| places.next().is_some_and(|at| chosen.contains(&at))).collect()
}

fn name(piece: &Work) -> String {
    match (piece.changed.first(), piece.stash) {
        (Some(file), _) => file.clone(),
        (None, Some(_)) => format!("stash: {}", piece.label),
        (None, None) => piece.item.replacen(':', " ", 1),
    }
}
