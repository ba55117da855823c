use coda::anchor::{self, Kind};

fn mislabelled(table: &str) -> Vec<&str> {
    let is_wrong = |line: &&str| {
        let (label, text) = line.split_once('\t').unwrap();
        anchor::has_anchor(text) != (label == "anchor")
    };
    table.lines().filter(|line| !line.starts_with('#')).filter(is_wrong).collect()
}

#[test]
fn every_labelled_line_is_read_as_labelled() {
    assert_eq!(mislabelled(include_str!("data/anchors.tsv")), [""; 0]);
    assert_eq!(mislabelled(include_str!("data/anchors-held-out.tsv")), [""; 0]);
}

#[test]
fn each_anchor_has_its_kind_and_span() {
    let text =
        "Ask Søren about `make smoke_test` (src/ä.rs), close() and #88; see line 40, a.rs:7.";
    let found: Vec<_> = anchor::find(text).into_iter().map(|a| (a.kind, &text[a.span])).collect();
    assert_eq!(
        found,
        [
            (Kind::Decision, "Ask"),
            (Kind::Decision, "Søren"),
            (Kind::CodeSpan, "`make smoke_test`"),
            (Kind::Path, "src/ä.rs"),
            (Kind::Identifier, "close()"),
            (Kind::Id, "#88"),
            (Kind::Place, "line 40"),
            (Kind::Place, "a.rs:7"),
        ]
    );
}

#[test]
fn locations_carry_their_lines() {
    let text = "see `src/a.rs:12:5`, b.py#L3, [c](docs/c.md) line 9, Makefile and https://x.test/y at 10:30";
    let found: Vec<_> = anchor::locations(text).into_iter().map(|l| (l.path, l.line)).collect();
    assert_eq!(
        found,
        [("src/a.rs", Some(12)), ("b.py", Some(3)), ("docs/c.md", Some(9)), ("Makefile", None)]
    );
    let first = anchor::locations("in `app/(shop)/my [id].tsx:4`").remove(0);
    assert_eq!((first.path, first.line), ("app/(shop)/my [id].tsx", Some(4)));
}
