use coda::record::{CONFIRMATION, Outline, Record, State, state_of};

pub const CLEAN: &str = "---
session: 7f3c
repo: billing
created: 2027-01-04
state: parked
supersedes: null
next_action_flag: asked
---

## Context

The retry budget is half wired up on `fix/retry`.

## Next action

Make `gives_up_after_three` pass
in tests/retry.rs.
";

#[test]
fn the_plugins_format_is_written_back_byte_for_byte() {
    assert_eq!(Record::parse(CLEAN).render(State::Parked), CLEAN);
}

#[test]
fn a_record_as_people_save_it_reads_like_the_clean_one() {
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "  \n"),
        CLEAN.replace("\n\n", "\n"),
        format!("\u{feff}{CLEAN}"),
        format!("\n\n{CLEAN}\n\n"),
        format!("{CLEAN}\n---\n"),
        format!("{CLEAN}\n## Notes\n\nsupersedes: other.md\n"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace("## Next action", "## Next Action"),
        CLEAN.replace("## Next action", "## Next action:"),
        CLEAN.replace("## Next action", "##Next\u{a0}action ##"),
        CLEAN.replace("## Next action", "### **NEXT ACTION**"),
        CLEAN.replace("## Next action", "Next action\n-----------"),
        CLEAN.replace("## Next action\n\n", "## Next action: "),
        CLEAN.replace("## Next action\n\n", "**Next action:** "),
        CLEAN.replace("## Context", "# Retry budget\n\n## Context"),
        CLEAN.replace("supersedes: null", "supersedes:"),
        CLEAN.replace("supersedes: null", "supersedes: ~ # nothing yet"),
        CLEAN
            .replace("session: 7f3c", "Session:\t'7f3c'\nextra:\n  session: nested\n  list: [a: b"),
        CLEAN.replace("asked\n---", "asked"),
    ];
    for variant in variants {
        let record = Record { rest: String::new(), ..Record::parse(&variant) };
        assert_eq!(record, Record::parse(CLEAN), "{variant:?}");
    }
    let bare = Record::parse(&CLEAN[CLEAN.find("## Context").unwrap()..]);
    assert_eq!(bare.next_action, Record::parse(CLEAN).next_action);
}

#[test]
fn a_predecessor_is_known_however_it_is_written() {
    for written in [
        "a b.md",
        "\"a b.md\"",
        "'a b.md' # why",
        "“a b.md”",
        "docs/superpowers/parked/a b.md",
        "\"docs\\parked\\a b.md\"",
        "a b",
        "[a b.md]",
        "\n  - a b.md",
        ">-\n  a b.md",
    ] {
        let record = Record::parse(&CLEAN.replace("null", written));
        assert_eq!(record.supersedes, ["a b.md"], "{written}");
    }
}

#[test]
fn the_file_name_gives_the_state() {
    assert_eq!(state_of("2027-01-04-a.md"), Some(State::Parked));
    assert_eq!(state_of("2027-01-04-a.resumed.md"), Some(State::Resumed));
    assert_eq!(state_of("2027-01-04-a.superseded.md"), Some(State::Superseded));
    for other in ["README.md", "readme.md", ".#a.md", "a.md~", "notes.txt", "../a.md"] {
        assert_eq!(state_of(other), None, "{other}");
    }
}

#[test]
fn the_confirmation_line_is_no_part_of_the_next_action() {
    let record = Record::parse(&format!("{CLEAN}\n{CONFIRMATION}\n"));
    assert!(record.confirmed);
    assert_eq!(record.next_action, Record::parse(CLEAN).next_action);
}

#[test]
fn next_actions_are_found_in_any_markdown() {
    let cases: &[(&str, &[&str])] = &[
        ("Next action: one\ntwo\n\nthree", &["one\ntwo"]),
        ("- **Next action**: one\n  two\n- Owner: me", &["one\n  two"]),
        ("Next action: one\nOwner: me", &["one"]),
        ("1. Next action: one\n2. Next action: two", &["one", "two"]),
        ("> Next action: one", &["one"]),
        ("Next action:\n- one\n- two\n\nthree", &["- one\n- two"]),
        ("- Next action:\n- other", &[""]),
        (
            "## Next action\n\none\n\n### How\n\ntwo\n\n## Other\n\nthree",
            &["one\n\n### How\n\ntwo"],
        ),
        ("## Next action\n\n```\n## not a heading\n```\n# Other", &["```\n## not a heading\n```"]),
        ("## Next action\n\n## Other", &[""]),
        ("````md\n```\n## Next action\n```\nNext action: x\n````", &[]),
        ("- ~~~\n  Next action: x\n  ~~~", &[]),
        ("text\n\n    Next action: code", &[]),
        ("The next action: none\n## Next action items\nNext actions are hard", &[]),
    ];
    for (text, expected) in cases {
        let found: Vec<_> =
            Outline::of(text).next_actions.into_iter().map(|s| &text[s.span]).collect();
        assert_eq!(found, *expected, "{text:?}");
    }
}
