//! One self-contained page. It has no script, loads nothing, and all text in it is escaped.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};
use tine_model::Image;
use tine_protocol::ItemKind;

use crate::messages::{Message, Title};
use crate::wording;

const STYLE: &str = "\
:root{color-scheme:light dark}\
body{font:16px/1.5 system-ui,sans-serif;max-width:52rem;margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}\
h1{font-size:1.5rem}header,summary,footer,small{opacity:.7;font-size:.85rem}\
section{margin:1.5rem 0}details{margin:.4rem 0}summary{cursor:pointer}\
.prompt{border-left:3px solid #5b8def;padding-left:1rem}.prompt>div{white-space:pre-wrap}\
pre{background:#8882;padding:.75rem;border-radius:6px;white-space:pre-wrap}\
code,pre{font:.85rem/1.4 ui-monospace,monospace}img{max-width:100%}\
table{border-collapse:collapse}td,th{border:1px solid #8886;padding:.25rem .5rem}";

/// For the content of an element, never for an attribute.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    html::push_html(&mut escaped, [Event::Text(text.into())].into_iter());
    escaped
}

fn markdown(text: &str) -> String {
    // Whether each link that is open was kept.
    let mut links = Vec::new();
    let events =
        Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).filter_map(|event| match event {
            Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
            Event::Start(
                Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
            ) => {
                let kept = dest_url.starts_with("https://") || dest_url.starts_with("http://");
                links.push(kept);
                kept.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
            }
            Event::End(TagEnd::Link | TagEnd::Image) => links.pop()?.then_some(Event::End(TagEnd::Link)),
            event => Some(event),
        });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}

fn image(Image { media_type, data }: &Image) -> Option<String> {
    let known = ["image/png", "image/jpeg", "image/gif", "image/webp"].contains(&media_type.as_str());
    let base64 = data.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    (known && base64).then(|| format!("<img alt=\"An attached image\" src=\"data:{media_type};base64,{data}\">"))
}

pub fn opening(title: &Title) -> String {
    let label = escape(&title.label);
    let about = escape(&format!("Session {} in {}", title.id, title.folder.display()));
    format!(
        "<!doctype html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<meta name=\"referrer\" content=\"no-referrer\">\n\
         <title>{label}</title>\n<style>{STYLE}</style>\n</head>\n<body>\n<h1>{label}</h1>\n<small>{about}</small>\n"
    )
}

pub fn message(message: &Message) -> String {
    let pre = |text: &str| if text.is_empty() { String::new() } else { format!("<pre>{}</pre>", escape(text)) };
    let mut body = match &message.tool {
        Some(tool) => {
            pre(&format!("{:#}", tool.input)) + &pre(tool.diff.as_deref().unwrap_or_default()) + &pre(&message.text)
        }
        None if message.is_markdown() => markdown(&message.text),
        None => format!("<div>{}</div>", escape(&message.text)),
    };
    for attached in &message.attachments {
        body += &format!("<details><summary>{}</summary>{}</details>", escape(&attached.label), pre(&attached.text));
    }
    body.extend(message.images.iter().filter_map(image));
    let about = message.model.iter().chain(message.tool.as_ref().map(|tool| &tool.title));
    let heading = about.fold(message.speaker().to_owned(), |heading, about| format!("{heading} · {}", escape(about)));
    let class = match message.kind {
        ItemKind::Tool | ItemKind::Thinking | ItemKind::Compaction => {
            return format!("<details><summary>{heading}</summary>{body}</details>\n");
        }
        ItemKind::Prompt => "prompt",
        _ => "answer",
    };
    format!(
        "<section class=\"{class}\"><header>{heading} · {}</header>{body}</section>\n",
        wording::clock(message.time)
    )
}

pub fn closing(note: Option<&str>) -> String {
    format!("<footer>{}</footer>\n</body>\n</html>\n", escape(note.unwrap_or_default()))
}
