//! Standard input and output.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite};
#[cfg(unix)]
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio_util::{bytes::BytesMut, codec::Decoder};

/// tokio's `stdin` and `stdout` go through its thread pool, which slows a keystroke. So the pipes
/// or sockets that editors use are polled directly.
pub fn open() -> (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>) {
    #[cfg(unix)]
    if let Ok(Some((input, output))) = pipes() {
        return (Box::new(input), Box::new(output));
    }
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}

#[cfg(unix)]
fn pipes() -> io::Result<Option<(Receiver, Sender)>> {
    use std::{io::IsTerminal, os::fd::AsFd};
    // A terminal would stay non-blocking for the shell.
    if io::stdin().is_terminal() || io::stdout().is_terminal() {
        return Ok(None);
    }
    let input = Receiver::from_owned_fd_unchecked(io::stdin().as_fd().try_clone_to_owned()?)?;
    let output = Sender::from_owned_fd_unchecked(io::stdout().as_fd().try_clone_to_owned()?)?;
    rustix::io::ioctl_fionbio(&input, true)?;
    rustix::io::ioctl_fionbio(&output, true)?;
    Ok(Some((input, output)))
}

/// Replaces what is not Unicode, at which tower-lsp-server would stop. Each replacement is as long as
/// what it replaces, which keeps `Content-Length` and the editor's positions right.
pub struct ValidUnicode;

impl Decoder for ValidUnicode {
    type Item = BytesMut;
    type Error = io::Error;

    fn decode(&mut self, bytes: &mut BytesMut) -> io::Result<Option<BytesMut>> {
        let end = replace_bad_bytes(bytes);
        let end = replace_lone_surrogates(&mut bytes[..end]);
        Ok((end > 0).then(|| bytes.split_to(end)))
    }
}

/// Neovim sends a buffer's bytes even if they are not UTF-8. Returns how many bytes are final.
fn replace_bad_bytes(bytes: &mut [u8]) -> usize {
    let mut at = 0;
    while let Err(error) = str::from_utf8(&bytes[at..]) {
        at += error.valid_up_to();
        // The next read may complete the last character.
        let Some(length) = error.error_len() else { return at };
        bytes[at..at + length].fill(b'?');
    }
    bytes.len()
}

/// VS Code sends half of a surrogate pair as an escape such as `\ud83d`. Returns how many bytes are final.
fn replace_lone_surrogates(json: &mut [u8]) -> usize {
    let mut at = 0;
    while let Some(found) = memchr::memchr(b'\\', &json[at..]) {
        at += found;
        // Unless the string ends first, the next read may complete a pair.
        if json.len() < at + 12 && !json[at..].contains(&b'"') {
            return at;
        }
        match (code_unit(&json[at..]), json.get(at + 6..).and_then(code_unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => at += 12,
            (Some(0xd800..=0xdfff), _) => json[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => at += 2,
        }
    }
    json.len()
}

/// The value of the `\uXXXX` escape that `json` begins with.
fn code_unit(json: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(json.strip_prefix(br"\u")?.get(..4)?).ok()?, 16).ok()
}

#[test]
fn lone_surrogates_are_replaced_wherever_a_read_ends() {
    let sent = br#""\\ud83d \ude00\ud83d\ud83d\ude00\"\uD83D""#;
    for size in 1..sent.len() {
        let (mut unread, mut passed) = (BytesMut::new(), BytesMut::new());
        for read in sent.chunks(size) {
            unread.extend(read);
            passed.extend(ValidUnicode.decode(&mut unread).unwrap().unwrap_or_default());
        }
        assert_eq!(passed, r#""\\ud83d \ufffd\ufffd\ud83d\ude00\"\ufffd""#);
    }
}

#[test]
fn bad_bytes_are_replaced_and_a_split_character_is_kept() {
    let mut bytes = BytesMut::from(&b"\xe9 \xc3\xa9 \xf0\x9f \xe2\x82"[..]);
    assert_eq!(ValidUnicode.decode(&mut bytes).unwrap().unwrap(), "? é ?? ");
    assert_eq!(bytes, b"\xe2\x82"[..]);
}
