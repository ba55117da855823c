//! Hand-offs as people write them, and the records that must not be read as one.

use coda::record::{Outline, Record, State};

use super::{open, repo};

#[track_caller]
fn check(text: &str, next_action: &str) {
    assert_eq!(Record::import(text).next_action, next_action, "{text:?}");
}

#[test]
fn the_usual_labels_are_taken() {
    #[rustfmt::skip]
    let labels = [
        "## Next steps", "### NEXT STEP", "## Immediate Next Steps", "## Recommended next steps:",
        "## Suggested next actions", "## Next concrete step", "## What's next?", "## What’s Next",
        "## What to do next", "## Next up", "## Up next", "## Next", "# Next steps", "## 5. Next steps",
        "## 4.2) Next steps", "## 🚀 Next steps", "## ⏭️ Next steps 🎯", "## **Next steps**",
        "## Next steps (in order)", "## Next steps (owner: me)", "## Next steps for the next session",
        "## Next action (after lunch)", "## Next-session checklist", "## Status & next steps",
        "## Part 3: Next steps", "## Next steps / open questions", "## Remaining work", "## Resume here",
        "Next steps\n----------", "**Next steps**", "**Next steps:**", "__Up next__:", "👉 **Next step**",
        "**Next steps for whoever has the pager on Monday**", "Next steps:", "next steps:", "Next steps",
        "Next steps for Monday:", "Next:", "## Priority next steps", "## Next priority",
    ];
    for label in labels {
        let text = format!("Half done.\n\n{label}\n\n1. one\n2. two\n\n# Notes\n\nthree\n");
        check(&text, "1. one\n2. two");
        check(&text.replace('\n', "\r\n"), "1. one\n2. two");
    }
}

#[test]
fn the_text_may_be_on_the_line_of_its_label() {
    #[rustfmt::skip]
    let lines = [
        "Next steps: go on", "- **Next step:** go on", "> **Next step**: go on", "Next step (today): go on",
        "**Next:** go on", "**Up next** — go on", "## Next — go on", "## Next steps: go on",
    ];
    lines.into_iter().for_each(|line| check(line, "go on"));
}

#[test]
fn lookalikes_and_prose_are_not_taken() {
    #[rustfmt::skip]
    let texts = [
        "## Next.js setup", "## Next.js", "## NextAuth", "## next-intl", "## Next 15 upgrade", "## next start",
        "## Next release notes", "## Next to the parser", "## `next`", "## Previous / Next", "## Next stepping stone",
        "## Next step function", "## Next steps (done)", "## ~~Next steps~~", "## Previous next steps",
        "# Billing: next steps", "Next, run the tests:", "Next", "next: 3", "Next steps are unclear.",
        "The next step is simple: wait.", "Next steps for the team are unclear: nobody knows.",
        "Next steps for the team depend on what the vendor says:", "We spoke of the\nnext step: a rewrite.",
        "**Next steps** for now are unclear.", "- Next steps",
        "The next step: a rewrite.", "1. [Next steps](#next-steps)",
        "- [x] Next step: ship", "| Next step | Owner |", "\\## Next steps", "    Next steps: code",
        "```\n## Next steps\n\nwait\n```",
    ];
    for text in texts {
        let text = format!("Half done.\n\n{text}\n\nMore words.\n");
        assert_eq!(Outline::of_handoff(&text).next_actions, [], "{text:?}");
    }
}

#[test]
fn the_best_candidate_wins_and_the_others_join_the_context() {
    let worst_first = [
        "## Remaining work\n\nimplied",
        "## Log\n\nNext step: line",
        "## Next session\n\nbroad",
        "## Next steps\n\nusual",
        "## Mail\n\nNext action: labelled",
        "## Next action\n\nexact",
    ];
    let words = ["implied", "line", "broad", "usual", "labelled", "exact"];
    for (best, word) in words.into_iter().enumerate() {
        let mut sections = worst_first[..=best].to_vec();
        for _ in 0..2 {
            let record = Record::import(&sections.join("\n\n"));
            assert_eq!(record.next_action, word);
            assert!(worst_first[..best].iter().all(|other| record.context.contains(other)));
            sections.reverse();
        }
    }
    check("## Next steps\n\nnewer\n\n## Next steps\n\nolder", "newer");
    check("## Next steps\n\n## Remaining work\n\none", "one");
    check("# Next steps\n\n## Done\n\none\n\n## Next steps\n\ntwo", "two");
    check("## Status and next steps\n\n### Done\n\none\n\n### Next steps\n\ntwo", "two");
}

#[test]
fn a_section_keeps_its_lists_tables_and_subheadings() {
    let steps = "### Today\n\n- [ ] one\n  - two\n- [x] three\n\n### Context\n\n| Who | What |\n|---|---|\n\
        | me | four |\n\n### Next session\n\nNext step: five\n\n```sh\n# six\n```";
    let record = Record::import(&format!("## Next steps\n\n{steps}\n\n---\n\n## Notes\n\nseven"));
    assert_eq!((&*record.next_action, &*record.context), (steps, "## Notes\n\nseven"));
    assert_eq!(Record::parse(&record.render(State::Parked)).next_action, steps);
}

#[test]
fn a_label_keeps_the_whole_list_below_it() {
    let steps =
        "In order:\n\n1. one\n   Note: slow\n\n2. two\n\n   ```\n   a\n\n   b\n   ```\n\n3. three";
    check(&format!("**Next steps**\n\n{steps}\n\n**Risks**\n\n- four"), steps);
    check("Next steps:\n- one\n**Owner:** me", "- one");
    check("- Next steps:\n  - one\n  - two\n- Owner: me", "- one\n- two");
    check("Next step: one\n\n- other", "one");
}

#[test]
fn parking_a_handoff_loses_none_of_it() {
    let repo = repo();
    repo.write(
        "../HANDOFF.md",
        "---\nowner: Priya\n---\n# Slow import\n\nHalf done.\n\n## Next steps (after the merge)\n\n\
        - [ ] profile `load_rows`\n\n## Risks\n\nThe cache.\n",
    );
    repo.wrapup(&["park", "--from", "../HANDOFF.md"]).ok().says("slow-import.md");
    assert_eq!(open(&repo, "next_action"), ["- [ ] profile `load_rows`"]);
    assert_eq!(
        Record::parse(&repo.read(&open(&repo, "path")[0])).context,
        "Half done.\n\n## Risks\n\nThe cache.\n\nowner: Priya\n\nNext steps (after the merge)"
    );
}

#[test]
fn in_a_record_the_variants_are_ordinary_text() {
    let context = "Half done.\nNext steps: one\n\n**Up next**\n\n\\Next steps: two";
    let next = "three\n\nNext step: four\n\\Next: five";
    let added = "## Next steps\n\nsix";
    let body = format!("## Context\n\n{context}\n\n## Next action\n\n{next}\n");
    for front_matter in ["", "---\nnext_action_flag: asked\n---\n"] {
        for text in [format!("{body}\n{added}\n"), format!("{added}\n\n{body}")] {
            let text = format!("{front_matter}{text}");
            let record = Record::parse(&text);
            assert_eq!(
                [&record.context, &record.next_action, &record.rest],
                [context, next, added]
            );
            assert!(record.render(State::Parked).ends_with(&body));
            assert_eq!(Record::import(&text).context, format!("{context}\n\n{added}"));
            check(&text, next);
        }
    }
    check("## Context\n\nNext steps: one\n\n## Next action\n", "");
    check("---\nnext_action_flag: asked\n---\n## Next steps\n\none", "");
    assert_eq!(Record::parse(added).rest, added);
}
