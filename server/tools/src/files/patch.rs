//! The patch format that OpenAI's models are trained on: reading a patch, and finding where its hunks go.

use std::iter::Peekable;

use super::document::Splice;
use super::{lookalike, matching};

/// What a patch does to one file.
#[derive(Debug, PartialEq)]
pub(super) enum Section {
    Add { file: String, content: String },
    Delete { file: String },
    Update { file: String, move_to: Option<String>, hunks: Vec<Hunk> },
}

/// `old` and `new` are whole lines, with the context in both.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Hunk {
    pub old: String,
    pub new: String,
    pub place: Place,
}

/// A hunk's lines need not be unique. It goes to their first match after these.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Place {
    /// The search starts where the hunk before it ended, and not at the top.
    continues: bool,
    /// The lines named after `@@`, in order.
    headings: Vec<String>,
    at_end: bool,
}

pub(super) fn parse(patch: &str) -> Result<Vec<Section>, String> {
    let lines: Vec<&str> = patch.trim().lines().collect();
    let lines = match &lines[..] {
        // Some models write it as they would for a shell.
        [first, inner @ .., last] if first.starts_with("<<") && last.ends_with("EOF") => inner,
        all => all,
    };
    let body = match lines {
        [first, body @ .., last] if first.trim() == "*** Begin Patch" && last.trim() == "*** End Patch" => body,
        _ => return Err("A patch starts with the line `*** Begin Patch` and ends with `*** End Patch`.".to_owned()),
    };
    let mut lines = body.iter().copied().peekable();
    let mut sections = Vec::new();
    while let Some(header) = lines.find(|line| !line.trim().is_empty()) {
        sections.push(section(header, &mut lines)?);
    }
    if sections.is_empty() {
        return Err("The patch is empty.".to_owned());
    }
    Ok(sections)
}

fn file_after(marker: &str, line: &str) -> Option<String> {
    Some(line.trim().strip_prefix(marker)?.trim().to_owned())
}

fn section<'a>(header: &str, lines: &mut Peekable<impl Iterator<Item = &'a str>>) -> Result<Section, String> {
    if let Some(file) = file_after("*** Add File: ", header) {
        let mut content = String::new();
        while let Some(line) = lines.next_if(|line| line.starts_with('+')) {
            content.extend([&line[1..], "\n"]);
        }
        return Ok(Section::Add { file, content });
    }
    if let Some(file) = file_after("*** Delete File: ", header) {
        return Ok(Section::Delete { file });
    }
    let Some(file) = file_after("*** Update File: ", header) else {
        return Err(format!(
            "The patch has {header:?} where `*** Add File: `, `*** Update File: ` or `*** Delete File: ` and a path \
             must be. Each line of a hunk starts with a space, - or +."
        ));
    };
    let move_line = lines.next_if(|line| line.starts_with("*** Move to: "));
    let move_to = move_line.and_then(|line| file_after("*** Move to: ", line));
    let mut hunks = Vec::new();
    while let Some(mut hunk) = hunk(lines) {
        hunk.place.continues = !hunks.is_empty();
        hunks.push(hunk);
    }
    if move_to.is_none() && hunks.iter().all(|hunk| hunk.old == hunk.new) {
        return Err(format!("The patch changes no line of {file}. Each line of a hunk starts with a space, - or +."));
    }
    Ok(Section::Update { file, move_to, hunks })
}

fn hunk<'a>(lines: &mut Peekable<impl Iterator<Item = &'a str>>) -> Option<Hunk> {
    let mut hunk = Hunk::default();
    while lines.next_if(|line| line.is_empty()).is_some() {}
    while let Some(line) = lines.next_if(|line| line.starts_with("@@")) {
        let heading = line[2..].strip_prefix(' ').unwrap_or(&line[2..]);
        if !heading.trim().is_empty() {
            hunk.place.headings.push(heading.to_owned());
        }
    }
    // An empty line is context that has lost its space.
    while let Some(line) = lines.next_if(|line| line.is_empty() || line.starts_with([' ', '-', '+'])) {
        let text = line.get(1..).unwrap_or_default();
        if !line.starts_with('+') {
            hunk.old.extend([text, "\n"]);
        }
        if !line.starts_with('-') {
            hunk.new.extend([text, "\n"]);
        }
    }
    hunk.place.at_end = lines.next_if(|line| line.trim_end() == "*** End of File").is_some();
    if hunk.old.is_empty() && hunk.new.is_empty() { None } else { Some(hunk) }
}

impl Place {
    /// The hunk as a change to `text`. `next_line` is where the hunk before it ended, and moves past this one.
    pub fn find(&self, text: &str, old: &str, new: &str, next_line: &mut usize) -> Result<Splice, String> {
        let lines: Vec<&str> = text.split_terminator('\n').collect();
        if !self.continues {
            *next_line = 0;
        }
        for heading in &self.headings {
            let found = seek(&lines, &[heading], *next_line);
            *next_line = 1 + found.ok_or_else(|| format!("the line {heading:?} after @@ was not found"))?;
        }
        let lacks_line_end = !text.is_empty() && !text.ends_with('\n');
        let start_of = |line: usize| lines[..line].iter().map(|line| line.len() + 1).sum::<usize>();
        // With no lines to match, a hunk is added below its heading, or else to the end.
        if old.is_empty() && !self.headings.is_empty() && !self.at_end && *next_line < lines.len() {
            let start = start_of(*next_line);
            *next_line += new.lines().count();
            return Ok(Splice { range: start..start, text: new.to_owned() });
        }
        if old.is_empty() {
            let added = if lacks_line_end { format!("\n{new}") } else { new.to_owned() };
            return Ok(Splice { range: text.len()..text.len(), text: added });
        }

        let mut wanted: Vec<&str> = old.lines().collect();
        let mut written: Vec<&str> = new.lines().collect();
        let search = |wanted: &[&str]| {
            let last = lines.len().saturating_sub(wanted.len());
            seek(&lines, wanted, if self.at_end { last.max(*next_line) } else { *next_line })
        };
        let mut found = search(&wanted);
        // An empty last line may only stand for the end of the file, or set the hunk off from the next.
        if found.is_none() && wanted.len() > 1 && wanted.pop_if(|line| line.is_empty()).is_some() {
            written.pop_if(|line| line.is_empty());
            found = search(&wanted);
        }
        let Some(at) = found else {
            return Err(match seek(&lines, &wanted, 0) {
                Some(at) => {
                    format!("its lines are at line {}, before its place. Put hunks in the file's order", at + 1)
                }
                None => matching::nearest("the hunk", &lines, &wanted),
            });
        };

        // Context keeps the file's own blanks and quotes.
        let mut kept = 0;
        let mut replacement = String::new();
        for line in &written {
            match wanted[kept..].iter().position(|wanted| wanted == line) {
                Some(offset) => {
                    replacement.push_str(lines[at + kept + offset]);
                    kept += offset + 1;
                }
                None => replacement.push_str(line),
            }
            replacement.push('\n');
        }
        let end = start_of(at + wanted.len());
        if end > text.len() {
            replacement.pop();
        }
        *next_line = at + written.len();
        Ok(Splice { range: start_of(at)..end.min(text.len()), text: replacement })
    }
}

/// The first place from line `from` on that has the `wanted` lines. A closer match wins over an earlier one.
fn seek(lines: &[&str], wanted: &[&str], from: usize) -> Option<usize> {
    let likenesses: [fn(&str, &str) -> bool; 4] = [
        |line, wanted| line == wanted,
        |line, wanted| line.trim_end() == wanted.trim_end(),
        |line, wanted| line.trim() == wanted.trim(),
        |line, wanted| lookalike::plain(line.trim()) == lookalike::plain(wanted.trim()),
    ];
    let rest = lines.get(from..)?;
    let found = likenesses.iter().find_map(|is_like| {
        rest.windows(wanted.len())
            .position(|place| place.iter().zip(wanted).all(|(line, wanted)| is_like(line, wanted)))
    });
    found.map(|offset| from + offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patched(text: &str, hunks: &str) -> Result<String, String> {
        let sections = parse(&format!("*** Begin Patch\n*** Update File: a\n{hunks}\n*** End Patch\n"))?;
        let [Section::Update { hunks, .. }] = &sections[..] else { panic!("{sections:?}") };
        let mut text = text.to_owned();
        let mut next_line = 0;
        for hunk in hunks {
            let splice = hunk.place.find(&text, &hunk.old, &hunk.new, &mut next_line)?;
            text.replace_range(splice.range, &splice.text);
        }
        Ok(text)
    }

    #[test]
    fn a_hunk_goes_to_the_first_match_after_its_headings_and_the_hunk_before() {
        for (text, hunks, expected) in [
            ("x\nx\nx\n", "-x\n+1\n+x\n@@\n-x\n+2", "1\nx\n2\nx\n"),
            ("f\nx\nB\n  f\nx\n", "@@ B\n@@ f\n-x\n+y", "f\nx\nB\n  f\ny\n"),
            ("x\nx\n", "@@\n-x\n+y\n*** End of File", "x\ny\n"),
            ("a\nb\n", "@@\n+c", "a\nb\nc\n"),
            ("a\nb\n", "@@ a\n+c\n@@\n-b\n+d", "a\nc\nd\n"),
            ("a\nb", "@@ b\n+c", "a\nb\nc\n"),
            ("a\nb", "@@\n+c", "a\nb\nc\n"),
            ("a\nb", "@@\n a\n-b\n+c", "a\nc"),
            ("a\n\nb\n", "@@\n a\n\n-b\n+c\n", "a\n\nc\n"),
            ("\tit’s \nb\n", "@@\n it's\n-b\n+c", "\tit’s \nc\n"),
            (" x\nx\n", "@@\n-x", " x\n"),
        ] {
            assert_eq!(patched(text, hunks).as_deref(), Ok(expected), "{hunks}");
        }
    }

    #[test]
    fn a_bad_patch_is_told_why() {
        for (hunks, why) in [
            ("@@\n-b\n+c\n@@\n-a\n+d", "file's order"),
            ("@@ nowhere\n-a", "after @@ was not found"),
            ("@@\n-z", "the hunk was not found"),
            ("@@\n a", "changes no line"),
            ("@@\n-a\nb", "starts with a space"),
        ] {
            let error = patched("a\nb\n", hunks).unwrap_err();
            assert!(error.contains(why), "{error}");
        }
        assert!(parse("*** Begin Patch\n*** Delete File: a").is_err());
        assert!(parse("<<'EOF'\n*** Begin Patch\r\n*** Delete File: a\r\n*** End Patch\nEOF\n").is_ok());
    }
}
