//! The repository's label for each triage role, from the tables and lists of `triage-labels.md`.

use std::collections::HashMap;

use itertools::Itertools;

/// The roles that say that an issue still waits for someone.
const WAITING: [&str; 4] = ["needs-triage", "needs-info", "ready-for-agent", "ready-for-human"];

/// What the header of a column has in it, in lower case.
const ROLE_HEADERS: [&str; 10] =
    ["role", "rolle", "rôle", "papel", "canonical", "skill", "角色", "技能", "役割", "역할"];
const LABEL_HEADERS: [&str; 9] =
    ["label", "tag", "etiquet", "étiquet", "метк", "标签", "標籤", "ラベル", "라벨"];
const STATUS_HEADERS: [&str; 4] = ["status", "our", "状态", "상태"];
/// How a cell begins that says that a role has no label.
const NO_LABEL: [&str; 8] = ["none", "no ", "not ", "n/a", "does not", "无", "なし", "없음"];

#[derive(Debug)]
pub enum Labels {
    /// `None` for a role that the doc gives no label.
    Listed(HashMap<&'static str, Option<String>>),
    /// What the doc does, in words that follow its name.
    Unclear(String),
}

impl Default for Labels {
    fn default() -> Self {
        Self::Listed(HashMap::new())
    }
}

/// A role, and the cell that gives its label. With no such cell, the label is the role's own name.
type Row<'a> = (&'static str, Option<&'a str>);

impl Labels {
    pub fn read(doc: &str) -> Self {
        let lines = doc.lines().map(str::trim).collect_vec();
        let tables = lines.chunk_by(|one, next| one.contains('|') && next.contains('|'));
        let rows = tables.flat_map(|lines| match lines {
            [line] if !line.starts_with('|') => entry(line),
            _ => table(lines),
        });
        let mut labels = HashMap::new();
        for (role, cells) in rows.into_group_map().into_iter().sorted() {
            let label = match &cells.into_iter().flatten().map(label).unique().collect_vec()[..] {
                [] => Some(role),
                [only] => *only,
                [one, other, ..] => {
                    let [one, other] = [one, other].map(|it| it.unwrap_or("none"));
                    return Self::Unclear(format!("gives {role} the labels {one} and {other}"));
                }
            };
            labels.insert(role, label.map(str::to_owned));
        }
        Self::Listed(labels)
    }

    pub fn of(&self, role: &str) -> Option<&str> {
        if let Self::Listed(labels) = self { labels.get(role)?.as_deref() } else { None }
    }

    pub fn is_waiting(&self, label: &str) -> bool {
        matches!(self, Self::Listed(_))
            && WAITING.iter().any(|role| self.of(role).unwrap_or(role).eq_ignore_ascii_case(label))
    }
}

/// The roles that a cell consists of.
fn roles(cell: &str) -> Vec<&'static str> {
    let role = |word: &str| {
        let word = word.trim_matches([' ', '`', '*', '_']);
        WAITING.into_iter().chain(["wontfix"]).find(|role| role.eq_ignore_ascii_case(word))
    };
    cell.split(',').filter_map(role).collect()
}

fn label(cell: &str) -> Option<&str> {
    let cell = cell.trim_start_matches([' ', '*', '_', '(']);
    if let Some(code) = cell.strip_prefix('`') {
        return code.split('`').next().filter(|it| !it.is_empty());
    }
    let is_none = NO_LABEL.iter().any(|it| cell.to_lowercase().starts_with(it));
    let is_name = cell.contains(char::is_alphanumeric) && cell.split_whitespace().count() <= 3;
    (is_name && !is_none).then(|| cell.trim_end_matches([' ', '*', '_']))
}

/// The columns are told apart by their headers, in any order.
fn table<'a>(lines: &[&'a str]) -> Vec<Row<'a>> {
    let cells = |line: &&'a str| line.trim_matches('|').split('|').map(str::trim).collect_vec();
    let is_rule = |line: &str| line.chars().all(|c| "|-: ".contains(c));
    let (headers, rows) = match lines {
        [headers, rule, rows @ ..] if is_rule(rule) => (cells(headers), rows),
        rows => (vec!["role", "label"], rows),
    };
    let rows = rows.iter().map(cells).collect_vec();
    let says = |column: usize, words: &[&str]| {
        words.iter().any(|word| headers[column].to_lowercase().contains(word))
    };
    let any_cell = |column: usize, is_it: fn(&str) -> bool| {
        rows.iter().any(|row| row.get(column).is_some_and(|cell| is_it(cell)))
    };
    let with_roles = (0..headers.len()).filter(|&it| any_cell(it, |cell| !roles(cell).is_empty()));
    let Some(role) = with_roles.min_by_key(|&it| !says(it, &ROLE_HEADERS)) else {
        return Vec::new();
    };

    let is_code = |cell: &str| cell.len() > 2 && cell.starts_with('`') && cell.ends_with('`');
    let others = (0..headers.len()).filter(|&it| it != role);
    let is_own_label = says(role, &LABEL_HEADERS) && !says(role, &ROLE_HEADERS);
    let is_unnamed_label =
        |&it: &usize| !is_own_label && (says(it, &STATUS_HEADERS) || any_cell(it, is_code));
    let label = others
        .clone()
        .find(|&it| says(it, &LABEL_HEADERS))
        .or(others.clone().find(is_unnamed_label));
    let of_row = |row: &Vec<&'a str>| {
        let cell = label.map(|it| row.get(it).copied().unwrap_or_default());
        roles(row.get(role).unwrap_or(&"")).into_iter().map(move |role| (role, cell))
    };
    rows.iter().flat_map(of_row).collect()
}

/// An entry of a list: "`needs-triage` → `new`", or "`needs-triage`: what it means".
fn entry(line: &str) -> Vec<Row<'_>> {
    let Some(line) = line.strip_prefix(['-', '*']) else { return Vec::new() };
    let arrow = ["→", "->", "=>"].iter().find_map(|arrow| line.split_once(arrow));
    let (name, rest) = arrow.or(line.split_once([':', '：', '—', '='])).unwrap_or((line, ""));
    let cell = Some(rest).filter(|rest| arrow.is_some() || rest.trim_start().starts_with('`'));
    roles(name).into_iter().map(|role| (role, cell)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_known_by_its_header() {
        for (doc, expected) in [
            ("| Label | Meaning |\n|-|-|\n| `needs-triage` | Look |", Some("needs-triage")),
            ("Ours | Role\n-|-\nnew | needs-triage, needs-info", Some("new")),
            ("| Role | State | Label |\n|-|-|-|\n| needs-triage | `Backlog` | *(none)* |", None),
            (
                "| Role | Here |\n|-|-|\n| needs-triage | `to do`, with a comment |\n| wontfix | `no` |",
                Some("to do"),
            ),
            ("| Role | Label |\n|-|-|\n| needs-triage | Not configured |", None),
            ("- `needs-triage`: somebody has to look\n- `needs-triage` → `new`：看看", Some("new")),
        ] {
            assert_eq!(Labels::read(doc).of("needs-triage"), expected, "{doc}");
        }
    }
}
