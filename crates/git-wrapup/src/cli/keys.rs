//! Reads the keys that answer a question, and puts the terminal back as it was.
//!
//! What arrived before the question was drawn is dropped, and pasted text is never taken for keys.

use std::{collections::VecDeque, io, sync::Mutex, time::Duration};

use console::{Key, Term};

/// No person types two keys this close together.
const BURST_GAP: Duration = Duration::from_millis(8);
/// A paste may arrive in pieces, and is over after this much silence.
const PASTE_GAP: Duration = Duration::from_millis(100);
const PASTE_BEGINS: &str = "[200~";
const PASTE_ENDS: &str = "[201~";

/// How to undo what the open prompt did to the terminal. A signal handler has to reach it too.
static RESTORE: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

/// Esc or Ctrl-C, or the terminal has gone.
pub struct Cancelled;

pub enum Input {
    Key(Key),
    /// Its line breaks have become spaces.
    Pasted(String),
}

/// The keyboard, for as long as one question is open. Draw the question after taking it.
pub struct Keys {
    term: Term,
    /// Whether the question has a use for some input.
    is_expected: Box<dyn Fn(&Input) -> bool>,
    unread: VecDeque<Input>,
    /// What arrived before the question, and answers nothing.
    pub early: Vec<u8>,
}

impl Keys {
    pub fn take(is_expected: impl Fn(&Input) -> bool + 'static) -> Result<Keys, Cancelled> {
        let restore_modes = quieten();
        let (is_expected, early) = (Box::new(is_expected), drain());
        claim(restore_modes);
        let keys = Keys { term: Term::stdout(), is_expected, unread: VecDeque::new(), early };
        // Being told to stop counts whenever it was said.
        match keys.early.ends_with(b"\x1b") || keys.early.contains(&b'\x03') {
            true => Err(Cancelled),
            false => Ok(keys),
        }
    }

    /// Gives the terminal to another program while `run` lasts.
    pub fn lend<T>(&self, run: impl FnOnce() -> T) -> T {
        restore();
        let result = run();
        claim(quieten());
        result
    }

    pub fn next(&mut self) -> Result<Input, Cancelled> {
        if let Some(input) = self.unread.pop_front() {
            return Ok(input);
        }
        let mut burst = vec![self.read()?];
        while is_more_within(BURST_GAP) {
            burst.push(self.read()?);
        }
        if self.was_typed(&burst) {
            self.unread.extend(burst);
            return self.next();
        }
        while is_more_within(PASTE_GAP) {
            burst.push(self.read()?);
        }
        let text = burst.into_iter().map(|input| match input {
            Input::Pasted(text) => text,
            Input::Key(key) => as_text(&key).into_iter().collect(),
        });
        Ok(Input::Pasted(text.collect()))
    }

    /// Not every terminal marks a paste, and a slow line bunches real keys. A bunch counts as typed
    /// if the question has a use for all of it, and nothing follows an Enter.
    fn was_typed(&self, burst: &[Input]) -> bool {
        let is_enter = |input: &Input| matches!(input, Input::Key(Key::Enter));
        let answer = match burst {
            [_] => return true,
            [answer @ .., last] if is_enter(last) => answer,
            _ => burst,
        };
        answer.iter().all(|input| !is_enter(input) && (self.is_expected)(input))
    }

    fn read(&self) -> Result<Input, Cancelled> {
        match self.term.read_key_raw() {
            Ok(Key::Escape | Key::CtrlC | Key::Char('\x04')) | Err(_) => Err(Cancelled),
            // Esc pressed twice arrives as one sequence.
            Ok(Key::UnknownEscSeq(begun)) if begun == ['\x1b'] => Err(Cancelled),
            Ok(Key::UnknownEscSeq(begun)) => match self.sequence(&begun) {
                Ok(sequence) if sequence == PASTE_BEGINS => {
                    self.pasted().map(Input::Pasted).or(Err(Cancelled))
                }
                Ok(sequence) => Ok(Input::Key(Key::UnknownEscSeq(sequence.chars().collect()))),
                Err(_) => Err(Cancelled),
            },
            Ok(key) => Ok(Input::Key(key)),
        }
    }

    /// `console` hands over three characters of a control sequence at most; this reads the rest.
    fn sequence(&self, begun: &[char]) -> io::Result<String> {
        let mut sequence: String = begun.iter().collect();
        while sequence.starts_with('[')
            && sequence.ends_with(|c: char| c.is_ascii_digit() || c == ';')
        {
            match self.term.read_key_raw()? {
                Key::Char(c) => sequence.push(c),
                _ => break,
            }
        }
        Ok(sequence)
    }

    fn pasted(&self) -> io::Result<String> {
        let mut text = String::new();
        loop {
            match self.term.read_key_raw()? {
                Key::CtrlC => return Err(io::ErrorKind::Interrupted.into()),
                Key::UnknownEscSeq(begun) if self.sequence(&begun)? == PASTE_ENDS => {
                    return Ok(text);
                }
                key => text.extend(as_text(&key)),
            }
        }
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        restore();
    }
}

fn as_text(key: &Key) -> Option<char> {
    match key {
        Key::Char(c) if !c.is_control() => Some(*c),
        Key::Enter | Key::Tab => Some(' '),
        _ => None,
    }
}

/// Asks the terminal to mark pastes, until [`restore`].
fn claim(restore_modes: impl FnOnce() + Send + 'static) {
    _ = Term::stdout().write_str("\x1b[?2004h");
    *RESTORE.lock().unwrap_or_else(|poisoned| poisoned.into_inner()) = Some(Box::new(move || {
        _ = Term::stdout().write_str("\x1b[?2004l\x1b[?25h");
        restore_modes();
    }));
}

fn is_more_within(time: Duration) -> bool {
    is_waiting() || {
        std::thread::sleep(time);
        is_waiting()
    }
}

#[cfg(unix)]
fn is_waiting() -> bool {
    rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0)
}

#[cfg(not(unix))]
fn is_waiting() -> bool {
    false
}

/// Takes the input that is waiting, with the rest of any paste that it is part of.
fn drain() -> Vec<u8> {
    let (mut input, mut block) = (Vec::new(), [0; 4096]);
    #[cfg(unix)]
    while is_waiting() || (!input.is_empty() && is_more_within(PASTE_GAP)) {
        match rustix::io::read(io::stdin(), &mut block) {
            Ok(read @ 1..) => input.extend(&block[..read]),
            _ => break,
        }
    }
    input
}

pub fn restore() {
    if let Some(restore) = RESTORE.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).take() {
        restore();
    }
}

/// `console` leaves the terminal cooked between two keys, where fast typing would be echoed.
#[cfg(unix)]
fn quieten() -> impl FnOnce() + Send {
    use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};
    let before = tcgetattr(io::stdin()).ok();
    if let Some(mut quiet) = before.clone() {
        quiet.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG;
        _ = tcsetattr(io::stdin(), OptionalActions::Now, &quiet);
    }
    move || _ = before.map(|before| tcsetattr(io::stdin(), OptionalActions::Now, &before))
}

#[cfg(not(unix))]
fn quieten() -> impl FnOnce() + Send {
    || ()
}
