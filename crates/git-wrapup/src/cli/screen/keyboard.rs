//! Tells keys that a person pressed for this question from pasted text and from keys pressed too early.

use std::{
    collections::VecDeque,
    io::{self, IsTerminal},
    time::Duration,
};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};

/// No person types two keys this close together.
const BURST_GAP: Duration = Duration::from_millis(8);
/// A paste may arrive in pieces, and is over after this much silence.
const PASTE_GAP: Duration = Duration::from_millis(100);

pub enum Cancelled {
    Escape,
    /// Ctrl-C or Ctrl-D, or the terminal has gone.
    Interrupt,
}

/// What a question has a use for.
#[derive(Clone, Copy)]
pub enum Wanted {
    OneKey,
    /// These letters, and the keys that are no letters.
    Keys(&'static str),
    Text,
}

pub enum Input {
    Key(KeyEvent),
    /// Its line breaks have become spaces.
    Pasted(String),
    Resized,
}

impl Input {
    /// The key, unless Ctrl or Alt was held.
    pub fn plain(&self) -> Option<KeyCode> {
        let Self::Key(key) = self else { return None };
        (key.modifiers - KeyModifiers::SHIFT).is_empty().then_some(key.code)
    }

    pub fn letter(&self) -> Option<char> {
        self.plain()?.as_char()
    }

    fn is_enter(&self) -> bool {
        self.plain() == Some(KeyCode::Enter)
    }

    fn into_text(self) -> String {
        match (self.plain(), self) {
            (_, Self::Pasted(text)) => text,
            (Some(KeyCode::Char(letter)), _) => letter.into(),
            (Some(KeyCode::Enter | KeyCode::Tab), _) => " ".into(),
            _ => String::new(),
        }
    }
}

#[derive(Default)]
pub struct Keyboard {
    unread: VecDeque<Input>,
}

impl Keyboard {
    /// Whether more keys have arrived already, so that drawing can wait.
    pub fn is_ahead(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Takes the letters that come next, as far as they have arrived already.
    pub fn letters(&mut self) -> String {
        let next = || self.unread.pop_front_if(|it| it.letter().is_some())?.letter();
        std::iter::from_fn(next).collect()
    }

    /// `None` if nothing comes within `time`.
    pub fn next_within(
        &mut self,
        time: Duration,
        wanted: Wanted,
    ) -> Result<Option<Input>, Cancelled> {
        if self.is_ahead() {
            return Ok(self.unread.pop_front());
        }
        if !is_more_within(time)? {
            return if io::stdin().is_terminal() { Ok(None) } else { Err(Cancelled::Interrupt) };
        }
        let mut burst = vec![read()?];
        while is_more_within(BURST_GAP)? {
            burst.push(read()?);
        }
        if was_typed(&burst, wanted) {
            self.unread.extend(burst);
            return Ok(self.unread.pop_front());
        }
        while is_more_within(PASTE_GAP)? {
            burst.push(read()?);
        }
        Ok(Some(Input::Pasted(burst.into_iter().map(Input::into_text).collect())))
    }
}

/// Not every terminal marks a paste, and a slow line bunches real keys. A bunch counts as typed if the
/// question has a use for all of it, and nothing follows an Enter.
fn was_typed(burst: &[Input], wanted: Wanted) -> bool {
    let before_last = &burst[..burst.len() - 1];
    let has_use = |input: &Input| match (wanted, input) {
        (Wanted::Text, _) | (_, Input::Resized) => true,
        (Wanted::OneKey, _) | (_, Input::Pasted(_)) => false,
        (Wanted::Keys(letters), _) => input.letter().is_none_or(|it| letters.contains(it)),
    };
    before_last.is_empty() || !before_last.iter().any(Input::is_enter) && burst.iter().all(has_use)
}

fn is_more_within(time: Duration) -> Result<bool, Cancelled> {
    // On a busy machine crossterm's time can run out before it has looked at all.
    let poll = |time| event::poll(time).or(Err(Cancelled::Interrupt));
    Ok(poll(time)? || poll(Duration::from_millis(1))?)
}

fn read() -> Result<Input, Cancelled> {
    match event::read().or(Err(Cancelled::Interrupt))? {
        Event::Key(key) => match (key.code, key.modifiers) {
            (KeyCode::Esc, _) => Err(Cancelled::Escape),
            (KeyCode::Char('c' | 'd'), KeyModifiers::CONTROL) => Err(Cancelled::Interrupt),
            // A line feed.
            (KeyCode::Char('j'), KeyModifiers::CONTROL) => Ok(Input::Key(KeyCode::Enter.into())),
            (KeyCode::Char(letter), _) if letter.is_control() => {
                Ok(Input::Key(KeyCode::Null.into()))
            }
            _ => Ok(Input::Key(key)),
        },
        Event::Paste(text) => {
            let text = text.replace("\r\n", " ").replace(['\r', '\n', '\t'], " ");
            Ok(Input::Pasted(text.replace(char::is_control, "")))
        }
        _ => Ok(Input::Resized),
    }
}

/// Takes the input that arrived before the question, with the rest of any paste that it is part of.
/// It may end in half a key, for which crossterm would wait.
pub fn take_early_input() -> Result<Vec<u8>, Cancelled> {
    let is_waiting = || rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0);
    let (mut input, mut block) = (Vec::new(), [0; 4096]);
    while is_waiting()
        && let Ok(read @ 1..) = rustix::io::read(io::stdin(), &mut block)
    {
        input.extend(&block[..read]);
        if !is_waiting() {
            std::thread::sleep(PASTE_GAP);
        }
    }
    // Being told to stop counts whenever it was said.
    let says_stop = input.ends_with(b"\x1b") || input.contains(&b'\x03');
    if says_stop { Err(Cancelled::Interrupt) } else { Ok(input) }
}
