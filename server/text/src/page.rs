//! A run of a file's lines, as the model is shown it.
//!
//! A number on every line would add a quarter to the tokens of source code, so most lines go without.

use serde::{Deserialize, Serialize};

const NUMBER_EVERY: usize = 10;

/// Which of a file's lines a text starts with, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    pub first: usize,
    pub last: usize,
    /// How many lines the file has, unless it is too large to count them.
    pub total: Option<usize>,
    /// Some line was too long to be shown to its end.
    pub has_cut_line: bool,
}

impl Page {
    /// The file's lines in this page's `text`, without their numbers, and the notes that follow them.
    pub fn split<'a>(&self, text: &'a str) -> (Vec<&'a str>, Vec<&'a str>) {
        let count = self.last.saturating_add(1).saturating_sub(self.first);
        let mut rows = text.split('\n');
        let lines = rows.by_ref().take(count).map(|row| after_number(row).unwrap_or(row)).collect();
        (lines, rows.collect())
    }

    /// The note that ends a page with more after it.
    pub fn go_on(&self) -> String {
        let total = self.total.map(|total| format!(" of {total}")).unwrap_or_default();
        format!("[Lines {}-{}{total}. Go on with offset {}.]", self.first, self.last, self.last.saturating_add(1))
    }

    pub fn is_whole_file(&self) -> bool {
        cover_file(vec![*self])
    }
}

/// Whether pages of one version of a file show all of it between them.
pub fn cover_file(mut pages: Vec<Page>) -> bool {
    pages.retain(|page| !page.has_cut_line);
    pages.sort_by_key(|page| page.first);
    let mut reached: usize = 0;
    for page in &pages {
        if page.first <= reached.saturating_add(1) {
            reached = reached.max(page.last);
        }
    }
    pages.iter().any(|page| page.total == Some(reached))
}

/// `lines`, which start at line `first`. The first, the last and every tenth get their number and a tab. So do all of
/// a short run, and any line whose own text could be taken for a number.
pub fn numbered(first: usize, lines: &[impl AsRef<str>]) -> String {
    let mut rows = Vec::with_capacity(lines.len());
    for (index, line) in lines.iter().map(AsRef::as_ref).enumerate() {
        let number = first.saturating_add(index);
        let is_edge = index == 0 || index + 1 == lines.len();
        let is_tenth = number.is_multiple_of(NUMBER_EVERY);
        if is_edge || is_tenth || lines.len() <= NUMBER_EVERY || after_number(line).is_some() {
            rows.push(format!("{number}\t{line}"));
        } else {
            rows.push(line.to_owned());
        }
    }
    rows.join("\n")
}

fn after_number(row: &str) -> Option<&str> {
    let rest = row.trim_start_matches(|letter: char| letter.is_ascii_digit());
    if rest.len() < row.len() { rest.strip_prefix('\t') } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(first: usize, last: usize) -> Page {
        Page { first, last, total: Some(30), has_cut_line: false }
    }

    #[test]
    fn lines_come_back_from_their_page_whatever_they_hold() {
        let lines = ["a", "", "\tb", "7\tc", "[d]", "12", "e\rf"].repeat(3);
        let text = numbered(5, &lines) + "\n[A note.]";
        assert!(text.starts_with("5\ta\n\n\tb\n8\t7\tc\n[d]\n10\t12\n"), "{text}");
        assert_eq!(page(5, 25).split(&text), (lines, vec!["[A note.]"]));
    }

    #[test]
    fn pages_cover_a_file_only_without_a_gap() {
        assert!(cover_file(vec![page(11, 30), page(1, 10)]));
        assert!(!cover_file(vec![page(12, 30), page(1, 10)]));
        assert!(!Page { has_cut_line: true, ..page(1, 30) }.is_whole_file());
    }
}
