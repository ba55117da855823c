//! What a branch's name says of its role.

use super::line::Role;

const MAIN: &str = "main master trunk prod production";
const DEVELOPMENT: &str = "dev devel develop development unstable";
const RELEASE: &str = "release releases stable oldstable maint maintenance lts";
/// Work is merged into these to try it out, or they hold something other than the source.
const KEPT: &str = "staging stage next seen pu qa uat preprod pre-prod preproduction pre-production \
    preview sandbox testing acceptance canary nightly beta alpha gh-pages";
/// Every branch in one of these folders is a release line, or an environment.
const RELEASE_FOLDERS: [&str; 2] = ["release", "releases"];
const KEPT_FOLDERS: [&str; 3] = ["env", "environment", "environments"];
/// These stand beside a version in the name of a line. Some also name work: `support-3.13`.
const BESIDE_A_VERSION: &str = "rel branch series line version main master dev develop x y";
/// A name with one of these says what is being done, and so is a feature's.
const WORK: &str = "add adopt allow backport backports bp bug bugfix build bump cherry chore ci clean \
    cleanup compat deps doc docs drop enable feat feature fix fixes for forward from hotfix into issue \
    merge migrate migration move on patch pick pin port pr prep prepare rebase refactor remove revert \
    support switch sync test tests tmp to try update upgrade use wip";

fn is_in(list: &str, word: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|it| it == word.as_bytes())
}

/// The role, and why, for a name that is one of a long-lived branch wherever it is shared.
pub fn role(name: &str) -> Option<(Role, &'static str)> {
    let name = name.to_lowercase();
    let folder = name.split_once('/').map_or("", |(folder, _)| folder);
    let is_try_out = name.strip_suffix("-staging").is_some_and(is_version_line);
    Some(match name.as_str() {
        name if is_in(MAIN, name) => (Role::Main, "named as a main line"),
        name if is_in(DEVELOPMENT, name) => (Role::Development, "named for development"),
        name if is_in(KEPT, name) || is_try_out || KEPT_FOLDERS.contains(&folder) => {
            (Role::Kept, "named for an environment")
        }
        name if is_in(RELEASE, name)
            || RELEASE_FOLDERS.contains(&folder)
            || is_version_line(name) =>
        {
            (Role::Release, "named for a version line")
        }
        _ => return None,
    })
}

/// The names that count for a branch that was never pushed, too.
pub fn is_usual(name: &str) -> bool {
    let folder = name.split_once('/').map_or("", |(folder, _)| folder);
    is_in("develop release stable production", name) || RELEASE_FOLDERS.contains(&folder)
}

/// The numbers in a name. `1.x` has fewer than `1.2.x`, which is cut from it.
pub fn numbers(name: &str) -> Vec<u64> {
    name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// `1.x`, `v2`, `release-1.4`, `7-1-stable`, `REL_16_STABLE`, `linux-5.4.y`; not `fix-1.x` or `dev-123`.
fn is_version_line(name: &str) -> bool {
    if !name.contains(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let words = name.split(['-', '_', '/']).flat_map(|word| {
        // `stable2.1` is two words.
        let (letters, rest) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        if is_in(RELEASE, letters) { vec![letters, rest] } else { vec![word] }
    });
    let (versions, others): (Vec<&str>, Vec<&str>) = words.partition(|word| is_version(word));
    let says_release = others.iter().any(|word| is_in(RELEASE, word))
        || ["support/", "rel_", "rel/"].iter().any(|start| name.starts_with(start));
    // A bare number is as likely a ticket's.
    let is_marked = |version: &&str| version.contains(['.', 'v']);
    if versions.is_empty() || !(says_release || versions.iter().any(is_marked)) {
        return false;
    }
    let is_known = |word: &&&str| {
        is_in(RELEASE, word) || is_in(BESIDE_A_VERSION, word) || says_release && **word == "support"
    };
    let foreign: Vec<_> = others.iter().filter(|word| !is_known(word)).collect();
    // A project's name may stand before an open-ended version.
    let is_open_ended = name.ends_with(".x") || name.ends_with(".y");
    foreign.is_empty()
        || is_open_ended
            && !name.contains('/')
            && versions.len() == 1
            && foreign.len() <= 2
            && !foreign.iter().any(|word| is_in(WORK, word))
}

/// `2`, `v2`, `3.12` or `1.2.x`.
fn is_version(word: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    let mut parts = word.strip_prefix('v').unwrap_or(word).split('.');
    parts.next().is_some_and(is_number) && parts.all(|it| is_number(it) || it == "x" || it == "y")
}

/// `v1.2.3`, `1.2` or `tokio-1.47.1`; not `v2.0.0-beta.1` or `archive/fix-1.2`.
pub fn is_release_tag(name: &str) -> bool {
    let mut words = name.split(['-', '/', '@', '_']);
    let (first, last) = (words.clone().next().unwrap_or_default(), words.next_back());
    last.is_some_and(|last| is_version(last) && last.contains(['.', 'v']))
        && !is_in("archive backup before wip", first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_told_from_features_with_a_version_in_their_name() {
        let lines = "1.x v2 3.12 v18.x 8.4.x release-1.4 release/next stable/2024 7-1-stable \
            REL_16_STABLE maint-2.45 support/1.x branch-3.5 tokio-1.47.x tokio-util-0.6.x linux-5.4.y \
            stable2.1 release_17 2.x-dev lts-20 v1.2-branch 4-2-x-stable";
        for name in lines.split(' ') {
            assert_eq!(role(name).map(|it| it.0), Some(Role::Release), "{name}");
        }
        let features = "fix-1.x fix/1.x feature/v2 v2-migration bump-node-20.x backport-123-to-8.4.x \
            renovate/serde-2.x DEV-123 123 1234-fix python-3.12 support-3.13 release-notes dev-tools \
            hotfix/1.2.1 prepare-release-1.4 fix-broadcast-channel-1.43.x patchback/backports/8.4.x/pr-1 \
            docs-1.x stable-sort 1.x-crash next-steps fix-staging v x";
        for name in features.split(' ') {
            assert_eq!(role(name), None, "{name}");
        }
        for name in ["staging", "next", "v18.x-staging", "env/eu"] {
            assert_eq!(role(name).map(|it| it.0), Some(Role::Kept), "{name}");
        }
    }

    #[test]
    fn a_release_tag_ends_in_its_version() {
        for name in ["v1.2.3", "1.2", "v3", "tokio-1.47.1", "cli/v2.0.0", "@scope/ui@1.0.0"] {
            assert!(is_release_tag(name), "{name}");
        }
        for name in ["v2.0.0-beta.1", "1.0rc1", "archive/fix-1.2", "demo", "build-17"] {
            assert!(!is_release_tag(name), "{name}");
        }
    }
}
