//! The Markdown and plain text exports.

use pulldown_cmark::{Event, Parser, Tag};
use tine_protocol::ItemKind;
use tine_session::text;

use crate::Format;
use crate::messages::{Message, Title};
use crate::wording;

pub fn opening(title: &Title, format: Format) -> String {
    let id = &title.id;
    let folder = title.folder.display();
    match format {
        Format::Markdown => format!("# {}\n\nSession `{id}` in {}\n", inert(&title.label), text::code(folder)),
        _ => format!("{}\nSession {id} in {folder}\n", title.label),
    }
}

pub fn message(message: &Message, format: Format) -> String {
    let markdown = format == Format::Markdown;
    let code = |text: &str| if markdown { text::code(text) } else { text.to_owned() };
    let block = |language, text: &str| if markdown { text::block(language, text) } else { text.trim_end().to_owned() };
    let is_turn = matches!(message.kind, ItemKind::Prompt | ItemKind::Answer);
    let mut heading = vec![message.speaker().to_owned()];
    heading.extend(message.model.iter().chain(message.tool.as_ref().map(|tool| &tool.title)).map(|text| code(text)));
    heading.extend(is_turn.then(|| wording::clock(message.time)));
    let heading = heading.join(" · ");
    let mut parts = vec![match (markdown, is_turn) {
        (true, true) => format!("## {heading}"),
        (true, false) => format!("### {heading}"),
        (false, _) => format!("--- {heading} ---"),
    }];
    if let Some(tool) = &message.tool {
        parts.push(block("json", &format!("{:#}", tool.input)));
        parts.extend(tool.diff.as_ref().map(|diff| block("diff", diff)));
    }
    if !message.text.trim().is_empty() {
        parts.push(if markdown && message.is_markdown() { inert(&message.text) } else { block("text", &message.text) });
    }
    for attached in &message.attachments {
        parts.push(format!("Attached: {}", code(&attached.label)));
        if !attached.text.is_empty() {
            parts.push(block("text", &attached.text));
        }
    }
    if !message.images.is_empty() {
        parts.push(format!("({} not shown)", text::count(message.images.len(), "image")));
    }
    format!("\n{}\n", parts.join(if markdown { "\n\n" } else { "\n" }))
}

/// The model's Markdown, with no HTML to run, no image to fetch, and no open fence to swallow what follows.
fn inert(markdown: &str) -> String {
    let markdown = markdown.trim_end();
    let mut escaped = String::new();
    let mut done = 0;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let (range, special) = match event {
            Event::Html(_) | Event::InlineHtml(_) => (range, '<'),
            Event::Start(Tag::Image { .. }) => (range.start..range.start + 1, '!'),
            _ => continue,
        };
        if range.start >= done {
            escaped += &markdown[done..range.start];
            escaped += &markdown[range.clone()].replace(special, &format!("\\{special}"));
            done = range.end;
        }
    }
    escaped += &markdown[done..];
    let followed = format!("{escaped}\n\n---");
    let active =
        |event: &Event<'_>| matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }));
    let events: Vec<_> = Parser::new(&followed).collect();
    if events.last() == Some(&Event::Rule) && !events.iter().any(active) {
        escaped
    } else {
        text::block("markdown", markdown)
    }
}
