//! Resolves a host alias from `~/.ssh/config`. `ssh -G` would cost every survey a process, and run
//! the commands of `Match exec`.

use std::{fs, path::Path};

use globset::GlobBuilder;
use itertools::Itertools;

/// As deep as ssh itself follows `Include`.
const DEPTH: usize = 16;

/// The `HostName` that applies to `alias`.
pub fn host_name(home: &Path, alias: &str) -> Option<String> {
    let name = look_in(&home.join(".ssh/config"), home, alias, DEPTH)?;
    Some(name.replace("%h", alias).to_ascii_lowercase())
}

fn look_in(file: &Path, home: &Path, alias: &str, depth: usize) -> Option<String> {
    let mut applies = true;
    for line in String::from_utf8_lossy(&fs::read(file).ok()?).lines() {
        let Some((keyword, values)) = line.trim().split_once([' ', '\t', '=']) else { continue };
        let values = shlex::split(values.trim_start_matches([' ', '\t', '='])).unwrap_or_default();
        match keyword.to_ascii_lowercase().as_str() {
            "host" => {
                let excludes = |it: &String| it.strip_prefix('!').is_some_and(|it| fits(it, alias));
                applies = values.iter().any(|it| fits(it, alias)) && !values.iter().any(excludes);
            }
            "match" => applies = false,
            "hostname" if applies => return values.into_iter().next(),
            "include" if applies && depth > 0 => {
                let mut files = values.iter().flat_map(|pattern| included(home, pattern));
                if let Some(name) = files.find_map(|file| look_in(&file, home, alias, depth - 1)) {
                    return Some(name);
                }
            }
            _ => {}
        }
    }
    None
}

fn included(home: &Path, pattern: &str) -> Vec<std::path::PathBuf> {
    let in_home = pattern.strip_prefix("~/").map(|rest| home.join(rest));
    let path = in_home.unwrap_or_else(|| home.join(".ssh").join(pattern));
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Vec::new() };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let fitting =
        entries.filter(|it| fits(&name.to_string_lossy(), &it.file_name().to_string_lossy()));
    fitting.map(|entry| entry.path()).sorted().collect()
}

fn fits(pattern: &str, name: &str) -> bool {
    if pattern == "*" || !pattern.contains(['*', '?']) {
        return pattern == "*" || pattern.eq_ignore_ascii_case(name);
    }
    let glob = GlobBuilder::new(pattern).case_insensitive(true).build();
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_host_name_that_applies_wins() {
        let home = tempfile::tempdir().unwrap();
        let ssh = home.path().join(".ssh");
        fs::create_dir_all(ssh.join("more")).unwrap();
        let config = "# mine\r\nInclude more/*.conf\r\nHost gh-* !gh-old\r\n  HostName=GitHub.com # work\r\n\
            Match exec true\r\n  HostName never.test\r\nhost \"lab\" box\r\n\thostname %h.corp.test\r\n";
        fs::write(ssh.join("config"), config).unwrap();
        fs::write(ssh.join("more/a.conf"), "Host gh-berg\nHostName codeberg.org\n").unwrap();
        let name = |alias| host_name(home.path(), alias);
        assert_eq!(name("gh-work").unwrap(), "github.com");
        assert_eq!(name("gh-berg").unwrap(), "codeberg.org");
        assert_eq!(name("lab").unwrap(), "lab.corp.test");
        assert_eq!((name("gh-old"), name("other")), (None, None));
    }
}
