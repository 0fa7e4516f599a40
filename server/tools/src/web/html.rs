//! HTML as Markdown-like text. It reads tokens and builds no tree, so time and memory are linear at any nesting.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use url::Url;

/// Elements that hold nothing a reader would see as text.
const HIDDEN: &[&str] = &["script", "style", "noscript", "template", "svg", "iframe"];
const PARAGRAPHS: &[&str] = &["p", "title", "table", "blockquote", "section", "article", "header", "footer", "hr"];
const LINES: &[&str] = &["div", "br", "tr", "dt", "dd", "nav", "main", "summary", "caption", "figcaption", "option"];
/// Deeper lists are indented as this one is.
const MAX_INDENT: usize = 6;
/// A longer address is left out, so that links cannot make the text much larger than the page.
const MAX_LINK_BYTES: usize = 500;

/// Links are made absolute against `base`, so that the model can follow them.
pub fn to_text(html: &str, base: &Url) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) => page.open(&tag, base),
            Token::EndTag(tag) => page.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) if page.hidden == 0 => page.write(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.text.trim().to_owned()
}

#[derive(Default)]
struct Page {
    text: String,
    hidden: usize,
    preformatted: usize,
    lists: usize,
    /// The open link: where its text starts, and its address.
    link: Option<(usize, Url)>,
}

impl Page {
    fn open(&mut self, tag: &StartTag<()>, base: &Url) {
        let attribute = |name: &str| tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value));
        match &*String::from_utf8_lossy(&tag.name) {
            name if HIDDEN.contains(&name) => self.hidden += usize::from(!(tag.self_closing && name == "svg")),
            _ if self.hidden > 0 => {}
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                self.end_lines(2);
                self.text.push_str(&"#".repeat(usize::from(name.as_bytes()[1] - b'0')));
                self.text.push(' ');
            }
            "ul" | "ol" => self.lists += 1,
            "li" => {
                self.end_lines(1);
                self.text.push_str(&"  ".repeat(self.lists.clamp(1, MAX_INDENT) - 1));
                self.text.push_str("- ");
            }
            "td" | "th" => self.write(" | "),
            "pre" => {
                self.end_lines(2);
                self.text.push_str("```\n");
                self.preformatted += 1;
            }
            "code" if self.preformatted == 0 => self.text.push('`'),
            "br" if self.preformatted > 0 => self.text.push('\n'),
            "a" if self.preformatted == 0 => {
                let target = attribute("href").filter(|href| !href.starts_with('#'));
                self.link = target
                    .and_then(|href| base.join(&href).ok())
                    .filter(|url| matches!(url.scheme(), "http" | "https") && url.as_str().len() <= MAX_LINK_BYTES)
                    .map(|url| (self.text.len(), url));
            }
            "img" => self.write(&attribute("alt").unwrap_or_default()),
            name => self.part(name),
        }
    }

    fn close(&mut self, name: &str) {
        match name {
            _ if HIDDEN.contains(&name) => self.hidden = self.hidden.saturating_sub(1),
            _ if self.hidden > 0 => {}
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => self.end_lines(2),
            "ul" | "ol" => {
                self.lists = self.lists.saturating_sub(1);
                self.end_lines(if self.lists == 0 { 2 } else { 1 });
            }
            "pre" if self.preformatted > 0 => {
                self.preformatted -= 1;
                self.end_lines(1);
                self.text.push_str("```\n\n");
            }
            "code" if self.preformatted == 0 => self.text.push('`'),
            "a" => {
                if let Some((_, url)) = self.link.take().filter(|(start, _)| self.text.len() > *start) {
                    self.write(&format!(" <{url}>"));
                }
            }
            name => self.part(name),
        }
    }

    /// Parts a block from its neighbours, though not a list item from its bullet.
    fn part(&mut self, name: &str) {
        if self.text.ends_with("- ") {
            return;
        }
        if PARAGRAPHS.contains(&name) {
            self.end_lines(2);
        } else if LINES.contains(&name) {
            self.end_lines(1);
        }
    }

    fn end_lines(&mut self, count: usize) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        let present = self.text.bytes().rev().take(count).take_while(|byte| *byte == b'\n').count();
        self.text.push_str(&"\n".repeat(count - present));
    }

    fn write(&mut self, text: &str) {
        if self.preformatted > 0 {
            return self.text.push_str(text);
        }
        for character in text.chars() {
            if !character.is_ascii_whitespace() {
                self.text.push(character);
            } else if !self.text.ends_with([' ', '\n']) {
                self.text.push(' ');
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(html: &str) -> String {
        to_text(html, &Url::parse("https://docs.example/guide/").unwrap())
    }

    #[test]
    fn a_page_keeps_its_structure_and_loses_its_scripts() {
        let html = "<title>指南</title><script>if (a<b) x('</p>')</script><style>p{}</style><h2>Set\n up</h2>\
            <p>See <a href='../api'>the &amp; API</a>, run <code>go</code>.<svg><text>icon</text></svg>\
            <ul><li><p>one</p><ul><li>two</ul></ul><pre>  a\n    b</pre><table><tr><td>x<td>y<tr><td>1<td>2</table>";
        assert_eq!(
            text(html),
            "指南\n\n## Set up\n\nSee the & API <https://docs.example/api>, run `go`.\n- one\n\n  - two\n\n\
             ```\n  a\n    b\n```\n\n| x | y\n| 1 | 2"
        );
    }

    #[test]
    fn deep_nesting_and_stray_end_tags_are_harmless() {
        assert_eq!(text(&format!("</pre></ul></svg>{}deep", "<div><ul>".repeat(50_000))), "deep");
    }
}
