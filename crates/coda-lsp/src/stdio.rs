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

/// Neovim sends a buffer's bytes even if they are not UTF-8, and tower-lsp-server would stop there.
/// One `?` for each bad byte keeps `Content-Length` and the editor's positions right.
pub struct ValidUtf8;

impl Decoder for ValidUtf8 {
    type Item = BytesMut;
    type Error = io::Error;

    fn decode(&mut self, bytes: &mut BytesMut) -> io::Result<Option<BytesMut>> {
        let mut at = 0;
        while let Err(error) = str::from_utf8(&bytes[at..]) {
            at += error.valid_up_to();
            // The next read may complete the last character.
            let Some(length) = error.error_len() else {
                return Ok((at > 0).then(|| bytes.split_to(at)));
            };
            bytes[at..at + length].fill(b'?');
        }
        Ok((!bytes.is_empty()).then(|| bytes.split()))
    }
}

#[test]
fn bad_bytes_are_replaced_and_a_split_character_is_kept() {
    let mut bytes = BytesMut::from(&b"\xe9 \xc3\xa9 \xf0\x9f \xe2\x82"[..]);
    assert_eq!(ValidUtf8.decode(&mut bytes).unwrap().unwrap(), "? é ?? ");
    assert_eq!(bytes, b"\xe2\x82"[..]);
}
