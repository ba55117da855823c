//! The survey and its writes against a real Gitea, mocks of GitHub and GitLab, and Markdown tickets.
#![cfg(unix)]

/// Makes a test of each scenario for each of the forges. A scenario takes a [`forge::Forge`].
macro_rules! on {
    ($($module:ident: $kind:ident),+ => $scenarios:tt) => {
        $(mod $module { on!(@each $kind $scenarios); })+
    };
    (@each $kind:ident [$($scenario:ident),+ $(,)?]) => {
        $(#[test]
        fn $scenario() {
            if let Some(forge) = crate::forge::Forge::new(crate::forge::Kind::$kind) {
                super::$scenario(&forge);
            }
        })+
    };
}

mod conventions;
mod cost;
mod failures;
mod forge;
mod holds;
mod markdown;
mod notes;
mod pulls;
mod quirks;
mod servers;
mod tickets;
mod tokens;
mod travelling;
