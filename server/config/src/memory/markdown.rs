//! What a memory file's Markdown means to Tine: comments to leave out, and `@path` imports.

use pulldown_cmark::{Event, Parser, Tag};

/// The text without its block-level HTML comments, and the paths that it imports.
pub fn read(text: &str) -> (String, Vec<String>) {
    if !text.contains('@') && !text.contains("<!--") {
        return (text.to_owned(), Vec::new());
    }
    let (mut kept, mut prose) = (String::new(), String::new());
    let (mut kept_to, mut prose_to) = (0, 0);
    for (event, range) in Parser::new(text).into_offset_iter() {
        let rest = &text[range.clone()];
        let comment = rest.trim_start().starts_with("<!--").then(|| rest.find("-->")).flatten();
        let end = match (&event, comment) {
            (Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_), Some(close)) => range.start + close + "-->".len(),
            (Event::Start(Tag::CodeBlock(_)) | Event::Code(_), _) => range.end,
            _ => continue,
        };
        prose.extend([&text[prose_to.min(range.start)..range.start], " "]);
        prose_to = end;
        if matches!(event, Event::Start(Tag::HtmlBlock)) {
            kept.push_str(&text[kept_to.min(range.start)..range.start]);
            kept_to = if text[end..range.end].trim().is_empty() { range.end } else { end };
        }
    }
    kept.push_str(&text[kept_to..]);
    prose.push_str(&text[prose_to..]);
    (kept, imports(&prose))
}

fn imports(prose: &str) -> Vec<String> {
    // A space in a path is written `\ `.
    let prose = prose.replace("\\ ", "\0");
    let words = prose.split(|c: char| c.is_whitespace() || "，。；：、（）".contains(c));
    let paths = words.filter_map(|word| word.trim_start_matches(['(', '[', '*', '_', '"', '\'']).strip_prefix('@'));
    let paths = paths.map(|path| path.split(['#', ']']).next().unwrap_or(path));
    let paths = paths.map(|path| path.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '*', '_', '"', '\'']));
    paths.filter(|path| !path.is_empty()).map(|path| path.replace('\0', " ")).collect()
}
