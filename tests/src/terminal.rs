//! Runs the real program on a pseudo-terminal, and reads its screen as a person would.

use std::{
    ffi::OsStr,
    fs::File,
    io::{Read, Write},
    os::unix::ffi::OsStrExt,
    process::{Child, Command},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    time::Duration,
};

use rustix::{
    fs::{Mode, OFlags},
    io::{FdFlags, fcntl_setfd},
    process::{Pid, Signal, kill_process_group},
    pty,
    termios::{self, Winsize},
};

use crate::Checkout;

pub const ENTER: &str = "\r";
pub const ESC: &str = "\x1b";
pub const CTRL_C: &str = "\x03";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
pub const RIGHT: &str = "\x1b[C";
pub const LEFT: &str = "\x1b[D";

const TIMEOUT: Duration = Duration::from_secs(60);
/// What ends each drawing of a question.
const END_OF_FRAME: &[u8] = b"\x1b[?2026l";

pub struct Terminal {
    child: Child,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    modes: String,
    /// No question is half drawn.
    is_drawn: bool,
    bytes_read: usize,
}

impl Terminal {
    pub fn run(repo: &Checkout, args: &[&str]) -> Self {
        Self::of(&mut repo.wrapup_command(args))
    }

    /// On a terminal of 80 by 24.
    pub fn of(command: &mut Command) -> Self {
        Self::sized(command, (80, 24))
    }

    pub fn sized(command: &mut Command, (columns, rows): (u16, u16)) -> Self {
        let master = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&master, FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave =
            rustix::fs::open(OsStr::from_bytes(name.as_bytes()), flags, Mode::empty()).unwrap();
        termios::tcsetwinsize(&slave, size(columns, rows)).unwrap();
        let modes = modes(&master);
        let end = || slave.try_clone().unwrap();
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child =
            command.env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();

        let keyboard = File::from(master);
        let mut screen = keyboard.try_clone().unwrap();
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(read @ 1..) = screen.read(&mut buffer) {
                _ = sender.send(buffer[..read].to_vec());
            }
        });
        Self {
            child,
            keyboard,
            output,
            parser: vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 1000),
            modes,
            is_drawn: false,
            bytes_read: 0,
        }
    }

    /// Waits until a prompt is open with `text` on the screen, then presses `keys`.
    #[track_caller]
    pub fn at(&mut self, text: &str, keys: &str) -> &mut Self {
        while !(self.parser.screen().bracketed_paste() && self.screen().contains(text)) {
            assert!(self.read(), "it ended without asking {text:?}:\n{}", self.transcript());
        }
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        // The prompt that is being answered must not be taken for the next one.
        if keys.ends_with(ENTER) {
            self.parser.process(b"\x1b[?2004l");
        }
        self
    }

    /// Waits until `text` is on the screen.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        while !self.screen().contains(text) {
            assert!(self.read(), "it ended without showing {text:?}:\n{}", self.transcript());
        }
        self
    }

    /// Waits until a whole question is on the screen that `fits`, and returns it.
    #[track_caller]
    pub fn drawn(&mut self, fits: impl Fn(&str) -> bool) -> String {
        while !(self.is_drawn && fits(&self.screen())) {
            assert!(self.read(), "it ended without drawing that:\n{}", self.transcript());
        }
        self.screen()
    }

    pub fn resize(&mut self, (columns, rows): (u16, u16)) -> &mut Self {
        self.parser.screen_mut().set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        self.is_drawn = false;
        termios::tcsetwinsize(&self.keyboard, size(columns, rows)).unwrap();
        kill_process_group(Pid::from_child(&self.child), Signal::WINCH).unwrap();
        self
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Wipes the screen, so that only what is drawn from now on is seen.
    pub fn forget_screen(&mut self) -> &mut Self {
        self.parser.process(b"\x1b[2J");
        self
    }

    /// Whether anything on the screen is bold, dim or coloured.
    pub fn is_styled(&self) -> bool {
        let (rows, columns) = self.parser.screen().size();
        let cells =
            (0..rows.get()).flat_map(|row| (0..columns.get()).map(move |column| (row, column)));
        cells
            .filter_map(|(row, column)| self.parser.screen().cell(row, column))
            .any(|cell| cell.bold() || cell.dim() || cell.fgcolor() != vt100::Color::Default)
    }

    /// What the terminal itself does on Ctrl-C while no prompt is open.
    pub fn interrupt(&mut self) -> &mut Self {
        kill_process_group(Pid::from_child(&self.child), Signal::INT).unwrap();
        self
    }

    pub fn bytes_read(&self) -> usize {
        self.bytes_read
    }

    pub fn screen(&self) -> String {
        self.parser.screen().contents()
    }

    /// Waits for the end, checks the status and that the terminal is as it was, and returns all that is left to read.
    #[track_caller]
    pub fn ends(&mut self, status: i32) -> String {
        while self.read() {}
        let transcript = self.transcript();
        assert_eq!(self.child.wait().unwrap().code(), Some(status), "{transcript}");
        assert_eq!(modes(&self.keyboard), self.modes);
        assert!(!self.parser.screen().hide_cursor() && !self.parser.screen().bracketed_paste());
        transcript
    }

    #[track_caller]
    fn read(&mut self) -> bool {
        match self.output.recv_timeout(TIMEOUT) {
            Ok(bytes) => {
                self.parser.process(&bytes);
                self.bytes_read += bytes.len();
                self.is_drawn = bytes.ends_with(END_OF_FRAME);
            }
            Err(RecvTimeoutError::Disconnected) => return false,
            Err(RecvTimeoutError::Timeout) => panic!("it waits at:\n{}", self.transcript()),
        }
        true
    }

    /// The rows that scrolled away, then the screen.
    fn transcript(&mut self) -> String {
        let screen = self.parser.screen_mut();
        screen.set_scrollback(usize::MAX);
        let mut rows = Vec::new();
        for back in (1..=screen.scrollback()).rev() {
            screen.set_scrollback(back);
            rows.extend(screen.rows(0, u16::MAX).next());
        }
        screen.set_scrollback(0);
        rows.extend(screen.rows(0, u16::MAX));
        rows.iter().map(|row| row.trim_end()).collect::<Vec<_>>().join("\n").trim().to_owned()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn size(columns: u16, rows: u16) -> Winsize {
    Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }
}

fn modes(terminal: impl std::os::fd::AsFd) -> String {
    let modes = termios::tcgetattr(terminal).unwrap();
    format!("{:?}", (modes.input_modes, modes.output_modes, modes.local_modes))
}
