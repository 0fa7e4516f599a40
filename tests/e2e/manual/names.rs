//! What the manual names exists: slash commands, files and headings.

use pulldown_cmark::{Event, Tag};
use tine_commands::table;
use tine_tests::repository;

use super::{Page, pages};

/// Paths and placeholders that look like commands, and the examples of a plugin's and a server's own.
const NOT_TINES: [&str; 6] = ["NAME", "name", "p", "tmp", "kit:greet", "mcp__db__explain"];
/// Lists what Claude Code has and Tine lacks.
const LACKED: &str = "| Not in Tine |";

#[test]
fn every_slash_command_in_the_manual_exists() {
    let (mut found, mut faults) = (0, Vec::new());
    for page in pages(&["", "docs"]) {
        for (event, span) in page.events() {
            let Event::Code(code) = event else { continue };
            let Some((name, _)) =
                tine_engine::prompt::split_command(&code).filter(|(name, _)| !NOT_TINES.contains(name))
            else {
                continue;
            };
            let paragraph = page.text[..span.start].rsplit("\n\n").next().unwrap();
            let row = paragraph.rsplit('\n').next().unwrap();
            let lacked = paragraph.starts_with(LACKED) && row.matches('|').count() == 1;
            found += 1;
            if table::all().any(|command| command.name == name || command.aliases.contains(&name)) == lacked {
                faults.push(format!("{}: /{name}", page.place(span.start)));
            }
        }
    }
    assert!(faults.is_empty() && found > 100, "of {found}, these are wrong: {faults:#?}");
}

/// As GitHub spells them.
fn anchors(page: &Page) -> Vec<String> {
    let headings = page.events().filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })));
    let kept = |letter: &char| letter.is_alphanumeric() || " -_".contains(*letter);
    let words = headings.map(|(_, span)| page.text[span].chars().filter(kept).collect::<String>());
    words.map(|words| words.trim().to_lowercase().replace(' ', "-")).collect()
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let (mut found, mut faults) = (0, Vec::new());
    for page in pages(&["", "docs", "protocol-docs", "tests"]) {
        for (event, span) in page.events() {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
            if dest_url.contains("://") {
                continue;
            }
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            found += 1;
            let exists = repository().join(&path).exists();
            if !exists || !anchor.is_empty() && !anchors(&Page::read(path)).iter().any(|known| known == anchor) {
                faults.push(format!("{}: {dest_url}", page.place(span.start)));
            }
        }
    }
    assert!(faults.is_empty() && found > 20, "of {found}, these are broken: {faults:#?}");
}
