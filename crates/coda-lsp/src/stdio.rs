//! Standard input and output. tokio's own pass each read and write through its thread pool, which
//! slows a keystroke.

use std::{
    io::{self, Cursor, Read, Write},
    mem, thread,
};

use futures_util::{Stream, stream};
use tokio::sync::mpsc;

/// Reads on a thread of its own and never pauses, so an editor that is writing cannot deadlock
/// with a server that is writing.
pub fn input() -> impl Stream<Item = io::Result<Cursor<Vec<u8>>>> {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    thread::spawn(move || {
        let (mut buffer, mut bytes) = (vec![0; 1 << 16], Vec::new());
        while let Ok(length @ 1..) = io::stdin().read(&mut buffer) {
            bytes.extend(&buffer[..length]);
            let complete = replace_invalid(&mut bytes);
            let rest = bytes.split_off(complete);
            _ = sender.send(Ok(Cursor::new(mem::replace(&mut bytes, rest))));
        }
    });
    stream::poll_fn(move |context| receiver.poll_recv(context))
}

pub fn output() -> impl Write {
    // `Stdout` writes at each line break, so it would wake the editor twice for one message.
    #[cfg(unix)]
    return std::fs::File::from(
        rustix::io::fcntl_dupfd_cloexec(io::stdout(), 0).expect("a free descriptor"),
    );
    #[cfg(not(unix))]
    io::stdout()
}

/// Neovim sends a buffer's bytes even if they are not UTF-8, and tower-lsp-server would stop there.
/// One `?` for each bad byte keeps `Content-Length` and the editor's positions right.
///
/// Returns the length without a last character that the next read may complete.
fn replace_invalid(bytes: &mut [u8]) -> usize {
    let mut at = 0;
    while let Err(error) = str::from_utf8(&bytes[at..]) {
        at += error.valid_up_to();
        let Some(length) = error.error_len() else { return at };
        bytes[at..at + length].fill(b'?');
    }
    bytes.len()
}

#[test]
fn bad_bytes_are_replaced_and_a_split_character_is_kept() {
    let mut bytes = *b"\xe9 \xc3\xa9 \xf0\x9f \xe2\x82";
    assert_eq!(replace_invalid(&mut bytes), 8);
    assert_eq!(&bytes, b"? \xc3\xa9 ?? \xe2\x82");
}
