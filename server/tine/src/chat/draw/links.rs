//! URLs, and paths that exist, as links. Only links are underlined, and a link's text is always where it leads.

use std::path::Path;

use ratatui::style::{Modifier, Style};
use url::Url;

use super::Page;
use super::text::{Line, Span, line, restyle, wrap};
use super::theme::PLAIN;

pub fn is_link(span: &Span) -> bool {
    span.style.add_modifier.contains(Modifier::UNDERLINED)
}

/// Plain text, wrapped, with its links.
pub fn paragraph(style: Style, text: &str, page: &Page) -> Vec<Line> {
    text.lines().flat_map(|text| wrap(marked(line(style, text), page), page.width)).collect()
}

pub fn marked(mut line: Line, page: &Page) -> Line {
    let text = line.to_string();
    let mut at = 0;
    while let Some(letter) = text[at..].chars().next() {
        let rest = &text[at..];
        let word = if is_url(rest) { url_at_start(rest) } else { path_at_start(rest) };
        // A word that was clipped would lead to the wrong place.
        if !rest[word.len()..].starts_with('…') && target(word, &page.folder).is_some() {
            restyle(&mut line, at..at + word.len(), PLAIN.underlined());
        }
        at += word.len().max(letter.len_utf8());
    }
    line
}

fn is_url(text: &str) -> bool {
    text.starts_with("https://") || text.starts_with("http://")
}

fn url_at_start(text: &str) -> &str {
    let end = text.find(|letter: char| !letter.is_ascii_graphic() || "\"'`<>".contains(letter));
    let mut url = &text[..end.unwrap_or(text.len())];
    while url.ends_with(['.', ',', ';', ':', '!', '?', ']'])
        || (url.ends_with(')') && url.matches(')').count() > url.matches('(').count())
    {
        url = &url[..url.len() - 1];
    }
    url
}

/// With its line number, if it has one. It ends where a URL starts, since Chinese puts no space before one.
fn path_at_start(text: &str) -> &str {
    let ends = |(at, letter): &(usize, char)| {
        !(letter.is_alphanumeric() || "/._-+:".contains(*letter)) || is_url(&text[*at..])
    };
    let end = text.char_indices().find(ends).map_or(text.len(), |(at, _)| at);
    text[..end].trim_end_matches(['.', ':'])
}

fn target(word: &str, folder: &Path) -> Option<Url> {
    if is_url(word) {
        return Url::parse(word).ok();
    }
    let name = word.split(':').next()?;
    if !name.contains(['/', '.']) || !name.contains(char::is_alphanumeric) {
        return None;
    }
    let path = folder.join(name);
    if path.exists() { Url::from_file_path(path).ok() } else { None }
}

/// Where each link of `lines` leads, in order. A link that was wrapped is in pieces there, and whole in `unwrapped`.
pub fn targets(lines: &[Line], unwrapped: &[Line], folder: &Path) -> Vec<Option<Url>> {
    let whole = texts(unwrapped);
    let mut next = 0;
    let mut targets = Vec::new();
    for piece in texts(lines) {
        let found = (next..whole.len()).chain(0..next).find(|index| whole[*index].contains(piece));
        if let Some(index) = found {
            next = index + usize::from(whole[index].ends_with(piece));
        }
        targets.push(found.and_then(|index| target(whole[index], folder)));
    }
    targets
}

fn texts(lines: &[Line]) -> Vec<&str> {
    lines.iter().flat_map(|line| &line.spans).filter(|span| is_link(span)).map(|span| &*span.content).collect()
}
