//! The options that say where a survey looks.

use git_wrapup::model::Options;

use super::{output, when};

/// Where a survey looks.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Scope {
    /// Do not fetch, and ask no forge
    #[arg(long)]
    pub offline: bool,
    /// Only this session's items
    #[arg(long)]
    mine: bool,
    /// Only what was touched since then: yesterday, 3d, or a date
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    since: Option<jiff::Timestamp>,
    /// Every repository that this session touched, or that is registered
    #[arg(long)]
    pub all: bool,
}

impl Scope {
    pub const OFFLINE: Self = Self { offline: true, mine: false, since: None, all: false };

    /// Runs `work` with these options, showing its progress.
    pub fn run<T>(self, work: impl FnOnce(&Options) -> T) -> T {
        output::with_progress(|progress| {
            work(&Options {
                offline: self.offline,
                mine: self.mine,
                since: self.since,
                all: self.all,
                progress,
            })
        })
    }

    /// The options that keep a suggested command to what this one covered.
    pub fn flags(self) -> String {
        let options = Options {
            offline: self.offline,
            mine: self.mine,
            since: self.since,
            ..Options::default()
        };
        format!("{}{}", if self.all { " --all" } else { "" }, options.flags())
    }
}
