//! Anchors that a word makes together with its neighbours: numbered places, questions and people.

use super::kind::{Anchor, Kind};
use super::shape::is_number;
use super::word::{Word, among, without_possessive};

#[rustfmt::skip]
const PLACES: &[&str] = &[
    "§", "appendix", "cell", "chapter", "clause", "column", "fig", "figure", "item", "line", "lines", "page",
    "pages", "paragraph", "row", "rows", "scenario", "section", "sections", "slide", "slides", "step", "table",
];

const TRACKED: &[&str] = &["adr", "bug", "issue", "mr", "pr", "rfc", "ticket"];

const QUESTION_WORDS: &[&str] = &["how", "what", "when", "where", "which", "who", "whose", "why"];

#[rustfmt::skip]
const AUXILIARIES: &[&str] = &[
    "are", "can", "could", "did", "do", "does", "has", "is", "shall", "should", "was", "were", "will", "would",
];

/// Verbs that make a question of the clause after them.
#[rustfmt::skip]
const INQUIRIES: &[&str] = &[
    "check", "choose", "clarify", "confirm", "debug", "determine", "discover", "discuss", "establish", "explain",
    "find", "identify", "investigate", "learn", "measure", "research", "settle", "test", "trace", "understand", "verify",
];

const INQUIRIES_WITH_PARTICLE: &[(&str, &str)] = &[
    ("dig", "into"),
    ("figure", "out"),
    ("find", "out"),
    ("look", "into"),
    ("look", "up"),
    ("pin", "down"),
    ("track", "down"),
    ("work", "out"),
];

/// A capitalised word after one of these is a name, even in a Title Case Line.
#[rustfmt::skip]
const ADDRESSING: &[&str] = &[
    "call", "cc", "chase", "email", "from", "invite", "meet", "message", "nudge", "ping", "remind", "tell", "with",
];

/// A capitalised word before one of these is a name, even at the start of a sentence.
#[rustfmt::skip]
const SPEAKING: &[&str] = &[
    "asked", "knows", "owes", "owns", "prefers", "promised", "said", "says", "suggested", "thinks", "wanted", "wants",
];

/// A name takes no article. The German ones are here because German capitalises every noun.
#[rustfmt::skip]
const ARTICLES: &[&str] = &[
    "a", "an", "more", "my", "our", "some", "the", "this", "am", "beim", "das", "dem", "den", "der", "des", "die",
    "ein", "eine", "einem", "einen", "im", "zum", "zur",
];

/// Often capitalised, and nobody's name.
#[rustfmt::skip]
const NOT_NAMES: &[&str] = &[
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "mon", "tue", "tues", "wed",
    "thu", "thur", "thurs", "fri", "sat", "sun", "montag", "dienstag", "mittwoch", "donnerstag", "freitag",
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december", "jan", "feb", "aug", "sep", "sept", "oct", "nov", "dec", "christmas", "easter", "thanksgiving",
    "xmas", "new", "year", "today", "tomorrow", "tonight", "yesterday", "morning", "later", "next", "week",
    "everybody", "everyone", "he", "here", "it", "let", "nobody", "she", "somebody", "someone", "that", "the",
    "then", "there", "they", "this", "we", "what", "who", "you", "continue", "tests", "todo", "work",
];

pub fn starting_at(words: &[Word], at: usize) -> Option<Anchor> {
    let word = &words[at];
    let next = words.get(at + 1).filter(|next| !next.opens || word.is(&["fig"]));
    let numbered = next.is_some_and(|next| is_numbering(next.text));
    let is_choice = word.is(&["choose", "pick"]) && next.is_some_and(|next| next.is(&["between"]));
    let (kind, last) = match word {
        _ if numbered && word.is(PLACES) => (Kind::Place, next?),
        _ if numbered && word.is(TRACKED) => (Kind::Id, next?),
        _ if is_choice => (Kind::Decision, next?),
        _ if word.is(&["ask", "decide", "whether"]) => (Kind::Decision, word),
        _ if opens_question(words, at) || is_person(words, at) => (Kind::Decision, word),
        _ => return None,
    };
    Some(Anchor { kind, span: word.span().start..last.span().end })
}

/// `40`, `3.2`, `4a`, `5.i`, or the `B` of `appendix B`.
fn is_numbering(text: &str) -> bool {
    let number = text.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(text);
    is_number(number.trim_end_matches('.')) || matches!(text.as_bytes(), [b'A'..=b'H'])
}

fn opens_question(words: &[Word], at: usize) -> bool {
    let (word, before, next) = (&words[at], words[..at].last(), words.get(at + 1));
    if word.is(&["if"]) {
        return follows_inquiry(&words[..at]);
    }
    if !among(without_possessive(word.text), QUESTION_WORDS) {
        let has_subject = next.is_some_and(|next| next.is(&["i", "they", "we", "you"]));
        // "Do we need it?" asks; "do the rest?" suggests.
        let suggests = word.is(&["do"]) && !has_subject;
        return word.opens && word.in_question && word.is(AUXILIARIES) && !suggests;
    }
    // These three also open plain clauses: "when there is time", "where I stopped".
    let may_be_clause = word.is(&["what", "when", "where"]);
    let inverted = next.is_some_and(|next| next.is(AUXILIARIES));
    let gives_reason = before.is_some_and(|before| before.is(&["is", "that's", "that’s"]));
    word.in_question
        || (word.opens && (inverted || !may_be_clause))
        || (word.is(&["why"]) && !gives_reason)
        || (word.is(&["which", "who"]) && before.is_some_and(|before| before.is(&["see", "pick"])))
        || follows_inquiry(&words[..at])
}

fn follows_inquiry(before: &[Word]) -> bool {
    match before {
        [.., verb] if verb.is(INQUIRIES) => true,
        [.., verb, particle] => {
            INQUIRIES_WITH_PARTICLE.iter().any(|(v, p)| verb.is(&[v]) && particle.is(&[p]))
        }
        _ => false,
    }
}

fn is_person(words: &[Word], at: usize) -> bool {
    let word = &words[at];
    let name = without_possessive(word.text);
    if !is_capitalised(name) || among(name, NOT_NAMES) {
        return false;
    }
    let (before, after) = (words[..at].last(), words.get(at + 1));
    if before.is_some_and(|before| before.is(ARTICLES) && !word.opens) {
        return false;
    }
    let marked = name != word.text
        || before.is_some_and(|before| before.is(ADDRESSING))
        || after.is_some_and(|after| after.is(SPEAKING));
    // A capital says nothing where every word nearby has one.
    let nearby = &words[at.saturating_sub(3)..words.len().min(at + 4)];
    marked || (!word.opens && nearby.iter().any(|near| near.text.starts_with(char::is_lowercase)))
}

fn is_capitalised(text: &str) -> bool {
    let mut letters = text.chars();
    letters.next().is_some_and(char::is_uppercase)
        && text.ends_with(char::is_lowercase)
        && !text.starts_with("I'")
        && !text.starts_with("I’")
        && letters.next().is_some_and(|second| !second.is_uppercase())
}
