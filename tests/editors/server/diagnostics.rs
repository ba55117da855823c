use serde_json::json;

use super::{draft, record};
use crate::{
    client::{Client, each, uri},
    project::{billing, committed, committed_text, park},
};

const HINT: &[&str] = &["next-action"];

#[test]
fn the_hint_is_a_question_on_the_text_and_clears_as_one_types() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    client.expect(&draft, HINT);
    client.replace(&draft, "\n", "😀 carry on\nwith the rest\n");
    let found = client.diagnostics(&draft);
    assert_eq!(each(&found, "/source"), ["coda"]);
    assert_eq!(found[0]["severity"], 4);
    assert_eq!(found[0]["range"], client.range_of(&draft, "😀 carry on\nwith the rest"));
    assert!(found[0]["message"].as_str().unwrap().ends_with('?'));
    client.replace(&draft, "the rest", "flush_queue");
    client.expect(&draft, &[]);
}

#[test]
fn other_markdown_is_asked_about_its_next_actions_and_nothing_else() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let cases: [(&str, &[&str]); 9] = [
        ("# Notes\n\ncontinue\n", &[]),
        ("## Next action\n\nkeep at it\n\n## Other\n\nsrc/retry.rs\n", &["keep at it"]),
        ("\u{feff}## Next Action:\r\n\r\nkeep at it\r\n", &["keep at it"]),
        (
            "- **Next action:** go on\n- Next action: fix a_b\n- Next action: rest\n",
            &["go on", "rest"],
        ),
        ("ü😀\n\nNext action: 続きをやる\n", &["続きをやる"]),
        ("```\n## Next action\n\ncontinue\n```\n", &[]),
        ("~~~md\nNext action: continue\n~~~\n", &[]),
        ("The next action: is not a label here.\n", &[]),
        ("---\nsupersedes: nothing.md\n---\n# No record\n", &[]),
    ];
    for (number, (text, hinted)) in cases.into_iter().enumerate() {
        let note = uri(repo.path.join(format!("handoff-{number}.md")));
        client.open(&note, "text", text);
        let found = client.diagnostics(&note);
        let ranges: Vec<_> =
            found.as_array().unwrap().iter().map(|one| one["range"].clone()).collect();
        assert_eq!(
            ranges,
            hinted.iter().map(|words| client.range_of(&note, words)).collect::<Vec<_>>(),
            "{text}"
        );
    }
}

#[test]
fn a_handoff_is_asked_about_its_next_steps() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let note = uri(repo.path.join("HANDOFF.md"));
    let text =
        "## Next.js setup\n\nas usual\n\n## 5. Next steps\n\n- go on\n- tidy\n\n## Notes\n\na_b\n";
    client.open(&note, "markdown", text);
    let found = client.diagnostics(&note);
    assert_eq!(each(&found, "/code"), HINT);
    assert_eq!(found[0]["range"], client.range_of(&note, "- go on\n- tidy"));
    client.replace(&note, "tidy", "tidy flush_queue");
    client.expect(&note, &[]);
    client.replace(&note, "a_b", "**Up next**\n\nrest");
    client.expect(&note, HINT);
    client.choose(&note, "rest", "Keep");
    client.expect(&note, &[]);
}

#[test]
fn next_steps_in_a_record_are_ordinary_text() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let new = uri(repo.path.join(".git/wrapup/parked/2027-01-04-new.md"));
    client.open(&new, "markdown", "## Context\n\nNext steps: go on\n\n## Next steps\n\nrest\n");
    client.expect(&new, &["missing-section"]);
    client.replace(&new, "rest", "rest\n\n## Next action\n\nfix a_b");
    client.expect(&new, &[]);
    client.replace(&new, "fix a_b", "carry on");
    client.expect(&new, HINT);
}

#[test]
fn positions_are_bytes_where_the_editor_offers_that() {
    let repo = billing();
    let capabilities = json!({"general": {"positionEncodings": ["utf-32", "utf-8", "utf-16"]}});
    let mut client = Client::start_with(&repo, json!({"capabilities": capabilities}));
    client.open("untitled:1", "markdown", "Next action: 😀 go");
    assert_eq!(client.diagnostics("untitled:1")[0]["range"]["end"]["character"], 20);
}

#[test]
fn either_answer_to_the_question_ends_it() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let confirmation = "(Asked again for a starting point; confirmed this is enough to go on.)";
    let cases = [
        (
            "## Next action\r\n\r\ngo on\r\n",
            "Keep",
            format!("## Next action\r\n\r\ngo on\r\n\r\n{confirmation}\r\n"),
        ),
        (
            "Next action: go on\n\nMore.",
            "Keep",
            format!("Next action: go on\n{confirmation}\n\nMore."),
        ),
        (
            "Next action: go on",
            "Start from src/retry.rs",
            "Next action: go on (start in `src/retry.rs`)".into(),
        ),
        (
            "## Next action\n",
            "Start from src/retry.rs",
            "## Next action\n\nStart in `src/retry.rs`\n".into(),
        ),
    ];
    for (number, (before, title, after)) in cases.into_iter().enumerate() {
        let note = uri(repo.path.join(format!("{number}.md")));
        client.open(&note, "markdown", before);
        client.expect(&note, HINT);
        client.choose(&note, "action", title);
        assert_eq!(client.text(&note), after);
        client.expect(&note, &[]);
    }
}

#[test]
fn a_record_by_its_place_is_told_of_missing_sections() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let new = uri(repo.path.join(".git/wrapup/parked/2027-01-04-new.md"));
    client.open(&new, "text", "Some words.\n");
    client.expect(&new, &["missing-section", "missing-section"]);
    client.choose(&new, "words", "Add a Next action");
    client.choose(&new, "words", "Add a Context");
    assert_eq!(client.text(&new), "Some words.\n\n## Context\n\n\n\n## Next action\n\n");
    client.expect(&new, HINT);

    let readme = uri(repo.path.join(".git/wrapup/parked/README.md"));
    client.open(&readme, "markdown", "Some words.\n");
    client.expect(&readme, &[]);
}

#[test]
fn a_predecessor_that_does_not_exist_is_mended_to_the_nearest() {
    let repo = billing();
    let meant = park(&repo, "Retry budget", "fix a_b");
    park(&repo, "Invoices", "fix c_d");
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    client.replace(&draft, "\n", "fix e_f");
    client.replace(&draft, "null", "retry-budgt.md");
    let found = client.diagnostics(&draft);
    assert_eq!(each(&found, "/code"), ["unknown-supersedes"]);
    assert_eq!(found[0]["range"], client.range_of(&draft, "retry-budgt.md"));
    client.choose(&draft, "budgt", "Supersede");
    assert!(client.text(&draft).contains(&format!("supersedes: {meant}\n")));
    client.expect(&draft, &[]);
}

#[test]
fn a_committed_record_is_silent_until_it_is_edited() {
    let repo = billing();
    let name = park(&repo, "Retry", "continue");
    let mut client = Client::start(&repo);
    let record = record(&mut client, &name);
    let original = client.text(&record).to_owned();
    client.expect(&record, &[]);
    client.replace(&record, &original, &format!("\u{feff}{}\r\n", original.replace('\n', "\r\n")));
    client.expect(&record, &[]);

    client.replace(&record, "continue", "stop");
    let found = client.diagnostics(&record);
    assert_eq!(each(&found, "/code"), ["committed-record"]);
    assert_eq!(found[0]["range"], client.range_of(&record, "stop"));
    client.refused("coda.commit", json!([record]), "supersede");
    client.choose(&record, "stop", "Restore");
    client.expect(&record, &[]);
    assert_eq!(committed_text(&repo, &committed(&repo)[0]), original.trim_end());
}

#[test]
fn what_the_command_line_writes_meanwhile_is_seen() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    client.replace(&draft, "\n", "fix a_b");
    client.expect(&draft, &[]);
    let name = park(&repo, "Invoices", "fix c_d");
    assert!(
        each(&client.request("workspace/symbol", json!({"query": ""})), "/name")
            .contains(&"Invoices")
    );
    client.replace(&draft, "null", &name);
    while client.diagnostics(&draft) != json!([]) {}
}
