//! Seeded fuzzing of the two parsers, on text made of the pieces that mean something to them.

use coda::anchor;
use coda::record::{About, CONFIRMATION, Outline, Record, State};
use fastrand::Rng;

const CASES: u64 = 20_000;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n", "\n\n", "\r\n", "\r", " ", " ", "    ", "\t", "---", "===", "...", "#", "## ", "### ", "```",
    "````", "~~~", "`", "\\", "- ", "1. ", "> ", "**", "_", ":", ": ", "'", "\"", "“", "”", "[", "]", ",", "(", ")",
    "Next action", "next", "Context", "supersedes: ", "state", "null", "a.md", "src/a.rs", "line", "12", "§", "#L",
    "why", "?", "Priya", "'s", "@", "é", "続き", "👍", "\u{feff}", "\u{a0}", "\u{85}", "\u{2028}", "\0", "\x1b", "1e3",
    "true", CONFIRMATION, "Next steps", "Next steps: ", "Up next", " — ", " & ", "：",
];

fn text(rng: &mut Rng) -> String {
    (0..rng.usize(..24)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

/// What Markdown keeps of a text: its lines, without white space at their ends.
fn as_markdown(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

#[test]
fn anchors_lie_in_order_inside_any_text() {
    for seed in 0..CASES {
        let text = text(&mut Rng::with_seed(seed));
        let anchors = anchor::find(&text);
        assert_eq!(anchor::has_anchor(&text), !anchors.is_empty(), "{text:?}");
        assert!(anchors.iter().all(|a| !text[a.span.clone()].is_empty()), "{text:?}");
        assert!(anchors.is_sorted_by(|a, b| a.span.end <= b.span.start), "{text:?}");
        for location in anchor::locations(&text) {
            assert!(text[location.span].starts_with(location.path), "{text:?}");
        }
    }
}

#[test]
fn any_text_has_an_outline_that_lies_inside_it() {
    for seed in 0..CASES {
        let rng = &mut Rng::with_seed(seed);
        let text = match seed % 2 {
            0 => text(rng),
            _ => format!("---\nsupersedes: {}\n---\n## Next action{}", text(rng), text(rng)),
        };
        let outline = if rng.bool() { Outline::of(&text) } else { Outline::of_handoff(&text) };
        for section in outline.next_actions.iter().chain(&outline.context) {
            assert!(section.label.end <= section.span.start, "{text:?}");
            assert_eq!(text[section.span.clone()].trim(), &text[section.span.clone()], "{text:?}");
        }
        for field in &outline.fields {
            assert!(
                field
                    .values
                    .iter()
                    .all(|v| text[field.span.clone()].contains(&text[v.span.clone()]))
            );
        }
        Record::parse(&text);
        Record::import(&text);
    }
}

#[test]
fn no_text_forges_a_field_or_a_section() {
    for seed in 0..CASES {
        let rng = &mut Rng::with_seed(seed);
        let record = Record {
            title: Some(text(rng)),
            session: Some(text(rng)),
            repo: Some(text(rng)),
            created: Some("2027-01-04".into()),
            about: About {
                files: (0..rng.usize(..3)).map(|_| text(rng)).collect(),
                ..About::default()
            },
            context: as_markdown(&text(rng)),
            next_action: as_markdown(&text(rng)),
            confirmed: rng.bool(),
            ..Record::default()
        };
        let written = record.render(State::Parked);
        assert_eq!(Record::parse(&written), record, "{written}");
        assert_eq!(Record::import(&written), record, "{written}");

        // The plugin reads with grep and awk.
        let starting = |prefix| written.lines().filter(|line| line.starts_with(prefix)).count();
        assert_eq!((starting("supersedes:"), starting("## ")), (1, 2), "{written}");

        if seed % 10 == 0 {
            let front_matter = written[4..].split("\n---\n").next().unwrap();
            let yaml: serde_json::Value = serde_saphyr::from_str(front_matter).unwrap();
            assert_eq!(yaml["title"].as_str(), record.title.as_deref(), "{written}");
        }
    }
}
