//! What a forge's URL points to. On every forge, the path alone says that.

use percent_encoding::percent_decode_str;

use crate::model::{
    Id, Kind,
    tracker::{Key, Site, TextLocation},
};

#[derive(Debug, PartialEq, Eq)]
pub enum Address {
    Text(TextLocation),
    /// By its tag.
    Release(String),
}

impl Address {
    pub fn parse(url: &str) -> Option<Self> {
        Some(Self::split(url)?.1)
    }

    /// `word` if it is such an address, less the parts that could hold a secret.
    pub fn cleaned(word: &str) -> Option<String> {
        let word = word.trim_matches(['"', '\'', '<', '>', '(', ')', ',', '.']);
        let mut url = url::Url::parse(Some(word).filter(|word| word.starts_with("http"))?).ok()?;
        url.set_query(None);
        url.set_password(None).and(url.set_username("")).ok()?;
        if Self::parse(url.as_str())?.item_id().kind != Kind::Comment {
            url.set_fragment(None);
        }
        Some(url.into())
    }

    /// `None` also for an address in any other repository.
    pub fn within(site: &Site, url: &str) -> Option<Self> {
        let (repository, address) = Self::split(url)?;
        let here = format!("{}/{}", site.server(), site.slug);
        repository.eq_ignore_ascii_case(&here).then_some(address)
    }

    /// The repository, as `host/owner/name`, and what in it.
    fn split(url: &str) -> Option<(String, Self)> {
        let url = url.trim();
        let url = url.strip_prefix("https://").or(url.strip_prefix("http://"))?;
        let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
        let segments: Vec<_> = url.split('?').next()?.trim_end_matches('/').split('/').collect();
        let comment = fragment.strip_prefix("issuecomment-").or(fragment.strip_prefix("note_"));
        let comment = comment.and_then(|id| id.parse().ok());
        (3..segments.len()).find_map(|at| {
            let text = |on| Self::Text(TextLocation { on, comment });
            let address = match &segments[at..] {
                ["issues" | "work_items", id, ..] => text(Key::Issue(number(id)?)),
                ["pull" | "pulls" | "merge_requests", id, ..] => text(Key::Pull(number(id)?)),
                ["releases", "tag", tag @ ..] | ["-", "releases", tag @ ..] if !tag.is_empty() => {
                    Self::Release(percent_decode_str(&tag.join("/")).decode_utf8().ok()?.into())
                }
                _ => return None,
            };
            Some((segments[..at].join("/").trim_end_matches("/-").to_owned(), address))
        })
    }

    pub fn place(self) -> Option<TextLocation> {
        if let Self::Text(place) = self { Some(place) } else { None }
    }

    /// The id of the item that a survey would make of it.
    pub fn item_id(&self) -> Id {
        match self {
            Self::Text(TextLocation { comment: Some(id), .. }) => Kind::Comment.id(id),
            Self::Text(TextLocation { on: Key::Pull(number), .. }) => Kind::Pr.id(number),
            Self::Text(place) => Kind::Issue.id(place.on.number()),
            Self::Release(tag) => Kind::Release.id(tag),
        }
    }
}

/// GitHub's numbers have 31 bits, and a larger one would fail the whole query that holds it.
pub fn number(digits: &str) -> Option<u64> {
    let number = digits.parse::<i32>().ok()?;
    digits.starts_with(|c| matches!(c, '1'..='9')).then_some(number as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_forge_s_urls_name_their_items() {
        for (url, id) in [
            ("https://github.com/o/r/pull/3/files?w=1", Some("pr:3")),
            ("https://github.com/o/issues/issues/12#issuecomment-991", Some("comment:991")),
            ("http://box:3000/git/o/r/pulls/4", Some("pr:4")),
            ("https://gitlab.com/a/b/c/-/merge_requests/5#note_7", Some("comment:7")),
            ("https://gitlab.com/a/b/-/issues/6", Some("issue:6")),
            ("https://gitlab.com/a/b/-/releases/cli%2Fv1", Some("release:cli/v1")),
            ("https://github.com/o/r/releases/tag/v1", Some("release:v1")),
            ("https://github.com/o/r/pull/new/fix", None),
            ("https://example.com/issues/1", None),
        ] {
            let found = Address::parse(url).map(|it| it.item_id().to_string());
            assert_eq!(found.as_deref(), id, "{url}");
        }
    }
}
