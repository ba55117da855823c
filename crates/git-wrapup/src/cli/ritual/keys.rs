//! Reads keys, and puts the terminal back as it was.

use std::io;
use std::sync::Mutex;

use console::{Key, Term};

use super::{Asked, Stop};

const PASTE_BEGINS: &str = "[200~";
const PASTE_ENDS: &str = "[201~";

/// How to undo what the open prompt did to the terminal. A signal handler has to reach it too.
static RESTORE: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

pub enum Input {
    Key(Key),
    /// Pasted text is never taken for keys, so that a line break in it answers nothing.
    Pasted(String),
}

/// The keyboard, for as long as one prompt is open.
pub struct Keys(Term);

impl Keys {
    pub fn take() -> Keys {
        let term = Term::stdout();
        let restore_modes = quieten();
        _ = term.write_str("\x1b[?2004h");
        *RESTORE.lock().unwrap_or_else(|poisoned| poisoned.into_inner()) =
            Some(Box::new(move || {
                _ = Term::stdout().write_str("\x1b[?2004l\x1b[?25h");
                restore_modes();
            }));
        Keys(term)
    }

    pub fn next(&self) -> Asked<Input> {
        match self.0.read_key_raw() {
            Ok(Key::Escape | Key::CtrlC | Key::Char('\x04')) | Err(_) => Err(Stop::Told),
            // Esc pressed twice arrives as one sequence.
            Ok(Key::UnknownEscSeq(begun)) if begun == ['\x1b'] => Err(Stop::Told),
            Ok(Key::UnknownEscSeq(begun)) => match self.sequence(&begun) {
                Ok(sequence) if sequence == PASTE_BEGINS => {
                    self.pasted().map(Input::Pasted).or(Err(Stop::Told))
                }
                Ok(sequence) => Ok(Input::Key(Key::UnknownEscSeq(sequence.chars().collect()))),
                Err(_) => Err(Stop::Told),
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
            match self.0.read_key_raw()? {
                Key::Char(c) => sequence.push(c),
                _ => break,
            }
        }
        Ok(sequence)
    }

    fn pasted(&self) -> io::Result<String> {
        let mut text = String::new();
        loop {
            match self.0.read_key_raw()? {
                Key::Char(c) if !c.is_control() => text.push(c),
                Key::Enter | Key::Tab => text.push(' '),
                Key::CtrlC => return Err(io::ErrorKind::Interrupted.into()),
                Key::UnknownEscSeq(begun) if self.sequence(&begun)? == PASTE_ENDS => {
                    return Ok(text);
                }
                _ => {}
            }
        }
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        restore();
    }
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
