//! What people's text says: which tickets it refers to, which branches it links to, what it awaits.

pub mod links;
pub mod quick_actions;
pub mod references;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

/// The author's own words, a line to each paragraph or list entry. Code, quotations and HTML are
/// left out: a template's `<!-- Fixes #123 -->` or a quoted changelog refers to nothing here.
fn own_words(markdown: &str) -> String {
    let (mut words, mut depth, mut targets) = (String::new(), 0, Vec::new());
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_)) => depth += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::BlockQuote(_)) => {
                depth -= 1;
                words.push('\n');
            }
            // A link's text may be another repository's `#12`; its target says which.
            Event::Start(Tag::Link { dest_url, .. }) => {
                targets.push(dest_url);
                depth += 1;
            }
            Event::End(TagEnd::Link) => {
                depth -= 1;
                let target = targets.pop().filter(|_| depth == 0);
                words.extend(target.map(|target| format!("{target} ")));
            }
            Event::Text(text) if depth == 0 => words += &text,
            Event::SoftBreak | Event::Code(_) | Event::InlineHtml(_) => words.push(' '),
            // In a tight list no paragraph ends before the block that an entry goes on with.
            Event::HardBreak
            | Event::Start(Tag::Item | Tag::Paragraph | Tag::Heading { .. })
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::Heading(_)) => words.push('\n'),
            _ => {}
        }
    }
    words
}
