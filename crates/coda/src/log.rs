//! The diagnostic log, on standard error. `WRAPUP_LOG` turns it on.

use std::io::{self, Write};

use tracing_subscriber::{filter::LevelFilter, filter::Targets, fmt, prelude::*};

use crate::{Context, Result, secret};

/// Starts the log if `WRAPUP_LOG` is set.
pub fn init() -> Result<()> {
    let Some(setting) = std::env::var_os("WRAPUP_LOG").filter(|it| !it.is_empty()) else {
        return Ok(());
    };
    let lines = fmt::layer().with_writer(|| Redacted(io::stderr())).log_internal_errors(false);
    let log = tracing_subscriber::registry().with(targets(&setting.to_string_lossy())?).with(lines);
    // It fails only if the log is on already.
    _ = log.try_init();
    Ok(())
}

fn targets(setting: &str) -> Result<Targets> {
    // `Targets` would take a misspelt level for a target, and log nothing.
    let level = |part: &str| part.rsplit('=').next().unwrap_or(part).parse::<LevelFilter>();
    let attempt = format!("WRAPUP_LOG is {setting}");
    let levels = setting.split(',').try_for_each(|part| level(part).map(drop)).context(&attempt);
    let targets = levels.and_then(|()| setting.parse().context(&attempt));
    targets
        .map_err(|error| error.hint("set it to debug, or to a list such as warn,coda::git=debug"))
}

/// Hides secrets. The formatter writes each event in one call, so none is split.
struct Redacted<W>(W);

impl<W: Write> Write for Redacted<W> {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        self.0.write_all(secret::hide(String::from_utf8_lossy(event)).as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_a_level_or_a_list_of_targets() {
        let list = targets("warn,coda::git=debug").unwrap();
        let logs = |target| list.would_enable(target, &tracing::Level::DEBUG);
        assert!(logs("coda::git::command") && !logs("git_wrapup::forge"));
        for wrong in ["verbose", "coda=loud", "a=b=debug"] {
            assert!(targets(wrong).unwrap_err().message.starts_with("WRAPUP_LOG is"), "{wrong}");
        }
    }

    #[test]
    fn a_line_loses_its_secrets() {
        let mut log = Redacted(Vec::new());
        log.write_all(b"git fetch https://me:pw@host/a\n").unwrap();
        assert_eq!(log.0, b"git fetch https://[hidden]@host/a\n");
    }
}
