//! The report and the tick list in one: the ritual's first screen, and the review of old work.

mod filter;
mod list;
mod ticks;
mod view;

use std::time::{Duration, Instant};

use crossterm::event::KeyCode;
use git_wrapup::{
    execute::{Chosen, Intent},
    model::Survey,
    session::entry::NoteKind,
};
use itertools::Itertools;

use self::{filter::Filter, list::List, view::View};
pub use self::{list::Layout, ticks::Changed};
use super::{
    disk,
    layout::width,
    output::{self, dim},
    report,
    rows::{
        outline::{self, Entry},
        words::Reader,
    },
    screen::{Cancelled, Input, Screen, Wanted, line::Field, prompt::moved},
};

/// How often it looks whether more sizes have been measured.
const TICK: Duration = Duration::from_millis(100);
const KEYS: Wanted = Wanted::Keys(" xanjkhl?");

pub enum Answer {
    Go(Vec<Chosen>),
    /// The person has something to note first.
    Note(NoteKind),
    /// The person wants to free what undo keeps.
    Free,
}

struct Board<'a> {
    list: List<'a>,
    view: View,
    screen: Screen,
    filter: Field,
}

/// Once the ritual goes on or stops, the rows that were not ticked stay on the screen.
pub fn ask(survey: &Survey, layout: Layout, changed: &mut Changed) -> Result<Answer, Cancelled> {
    let list = List::new(survey, layout, changed);
    let mut board =
        Board { list, view: View::default(), screen: Screen::open()?, filter: Field::default() };
    let answer = board.run();
    let Board { mut list, screen, .. } = board;
    drop(screen);
    *changed = list.changed();
    if layout != Layout::Review && !matches!(answer, Ok(Answer::Note(_) | Answer::Free)) {
        let stays = |at: &usize| answer.is_err() || !list.ticks.has(*at);
        let staying = (0..list.pieces.len()).filter(stays).collect_vec();
        list.sizes.wait(Some(Instant::now()));
        let entries = match layout {
            Layout::ByRepository => outline::by_repository(survey, &list.pieces, &list.sizes),
            _ => outline::by_state(&list.pieces, &staying, true),
        };
        list.sizes.stop();
        report::print_entries(&entries, &list.pieces, &list.sizes, Reader::List);
        report::print_unchecked(survey.unchecked.iter().filter(|it| !it.routine));
        if !entries.is_empty() && matches!(&answer, Ok(Answer::Go(chosen)) if !chosen.is_empty()) {
            output::say("");
        }
    }
    answer
}

impl Board<'_> {
    fn run(&mut self) -> Result<Answer, Cancelled> {
        // The cursor starts on the first proposal, unless what is at risk would then scroll away.
        self.view.lines(&self.list, self.keys());
        let first = self.list.first_proposal().filter(|at| *at < self.view.page);
        self.list.cursor = first.unwrap_or(self.list.cursor);
        let is_ritual = self.list.layout != Layout::Review;
        loop {
            let Some(key) = self.input(false)?.plain() else { continue };
            let (stops, list) = (self.list.stops(), &mut self.list);
            let at = stops.partition_point(|stop| *stop < list.cursor);
            match key {
                _ if let Some(to) = moved(key, at, stops.len(), self.view.page) => {
                    list.cursor = stops[to]
                }
                KeyCode::Enter => return Ok(Answer::Go(list.ticks.chosen())),
                KeyCode::Char(' ' | 'x') => list.toggle(),
                KeyCode::Char(letter @ ('a' | 'n')) => list.set_all(letter == 'a'),
                KeyCode::Right | KeyCode::Char('l') => list.set_open(true),
                KeyCode::Left | KeyCode::Char('h') => list.set_open(false),
                KeyCode::Char('?') => self.view.shows_evidence ^= true,
                KeyCode::Char('/') => self.edit_filter()?,
                KeyCode::Char('d') if is_ritual => return Ok(Answer::Note(NoteKind::Decision)),
                KeyCode::Char('f') if is_ritual => return Ok(Answer::Note(NoteKind::Finding)),
                KeyCode::Char('F') if is_ritual && self.kept().is_some() => {
                    return Ok(Answer::Free);
                }
                _ => {}
            }
        }
    }

    /// Draws the list, again as sizes come in, until there is some input.
    fn input(&mut self, is_filtering: bool) -> Result<Input, Cancelled> {
        self.list.sizes.wait(Some(Instant::now()));
        self.draw(is_filtering);
        loop {
            let wanted = if is_filtering { Wanted::Text } else { KEYS };
            if let Some(input) = self.screen.keyboard.next_within(TICK, wanted)? {
                return Ok(input);
            }
            if self.list.sizes.wait(Some(Instant::now())) {
                self.draw(is_filtering);
            }
        }
    }

    fn draw(&mut self, is_filtering: bool) {
        if self.screen.keyboard.is_ahead() {
            return;
        }
        if !is_filtering {
            return self.screen.draw(&self.view.lines(&self.list, self.keys()), None);
        }
        let (mut typed, (row, column)) = self.filter.layout('/');
        let usage = "Words, a glob or an age such as >30d · Enter keeps it · Esc clears it";
        let help = dim(self.list.filter.problem.as_deref().unwrap_or(usage));
        let lines = self.view.lines(&self.list, vec![typed.swap_remove(row), help]);
        self.screen.draw(&lines, Some((lines.len() - 2, column)));
    }

    fn edit_filter(&mut self) -> Result<(), Cancelled> {
        loop {
            match self.input(true) {
                Ok(input) if input.plain() == Some(KeyCode::Enter) => return Ok(()),
                Ok(input) => self.filter.edit(input, &mut self.screen),
                Err(Cancelled::Escape) => {
                    self.filter = Field::default();
                    self.list.set_filter(Filter::default());
                    return Ok(());
                }
                Err(interrupt) => return Err(interrupt),
            }
            self.list.set_filter(Filter::new(self.filter.text()));
        }
    }

    fn kept(&self) -> Option<String> {
        Some(self.list.survey.kept_bytes).filter(|bytes| *bytes >= disk::NOTICEABLE).map(disk::size)
    }

    /// The lines that say what the keys do.
    fn keys(&self) -> Vec<String> {
        let list = &self.list;
        let (is_ritual, has_boxes) =
            (list.layout != Layout::Review, list.ticks.offers.iter().any(Option::is_some));
        let (applied, dropped): (Vec<_>, Vec<_>) =
            list.ticks.all().partition(|it| it.intent == Intent::Apply);
        let enter = match (applied.len(), dropped.len()) {
            (0, 0) if has_boxes => "Enter leaves all".into(),
            (0, 0) => "Enter goes on".into(),
            (applied, 0) => format!("Enter cleans up {applied}"),
            (0, dropped) => format!("Enter drops {dropped} unlanded"),
            (applied, dropped) => format!("Enter cleans up {applied} and drops {dropped} unlanded"),
        };
        let fold = list
            .places
            .get(list.cursor)
            .filter(|it| matches!(list.outline[it.entry], Entry::Fold(..)));
        let main = [
            Some(&*enter),
            has_boxes.then_some("Space ticks"),
            fold.map(|place| if list.is_open(*place) { "Left closes" } else { "Right opens" }),
            Some("Esc stops"),
        ];
        let filter = format!(
            "/ filter{}{}",
            if list.filter.is_on() { ": " } else { "" },
            self.filter.text().trim()
        );
        let more = [
            Some(&*filter),
            Some("? evidence"),
            has_boxes.then_some("a all · n none"),
            is_ritual.then_some("note: d decision, f finding"),
        ];
        let free = self.kept().filter(|_| is_ritual);
        let free = free
            .map(|size| dim(format_args!("Undo keeps {size} from earlier clean-ups · F frees it")));
        let more = packed(&more).into_iter().map(dim);
        free.into_iter().chain(packed(&main)).chain(more).collect()
    }
}

/// Joins the parts with dots, on as few lines as they fit on.
fn packed(parts: &[Option<&str>]) -> Vec<String> {
    let fits = |line: &str| console::measure_text_width(line) <= width();
    let join = |line: String, part: String| {
        let joined = format!("{line} · {part}");
        if fits(&joined) { Ok(joined) } else { Err((line, part)) }
    };
    parts.iter().flatten().map(|part| part.to_string()).coalesce(join).collect()
}
