//! Markdown as styled lines.

use crossterm::style::{Attribute, Color};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::line::{Line, Style, hang, paragraph};

/// Deeper nesting is drawn at this depth.
const DEEPEST: usize = 12;

fn parse(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS)
}

/// How much of a text that is still growing lies in blocks that can no longer change.
pub fn settled(text: &str) -> usize {
    let whole_lines = &text[..text.rfind('\n').map_or(0, |end| end + 1)];
    let (mut depth, mut last) = (0, 0);
    for (event, range) in parse(whole_lines).into_offset_iter() {
        if depth == 0 {
            last = range.start;
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    text[..last].rfind('\n').map_or(0, |end| end + 1)
}

pub fn render(text: &str, width: usize) -> Vec<Line> {
    blocks(&mut parse(text), width, 0)
}

pub fn diff(text: &str, width: usize) -> Vec<Line> {
    let style = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', b'@', ..] => Style::dim(),
        [b'+', ..] => Style::color(Color::DarkGreen),
        [b'-', ..] => Style::color(Color::DarkRed),
        _ => Style::plain(),
    };
    text.lines().flat_map(|line| Line::new(style(line), line).wrap(width)).collect()
}

/// Text with its styles, in lines that are not wrapped yet.
#[derive(Default)]
struct Inline {
    lines: Vec<Line>,
    styles: Vec<(Style, String)>,
}

impl Inline {
    fn push(&mut self, style: Option<Style>, text: &str) {
        let style = style.or(self.styles.last().map(|(style, _)| *style)).unwrap_or_default();
        match self.lines.last_mut() {
            Some(line) => line.push(style, text),
            None => self.lines.push(Line::new(style, text)),
        }
    }

    /// Gives back an event that is not inline.
    fn take<'a>(&mut self, event: Event<'a>) -> Option<Event<'a>> {
        let now = self.styles.last().map(|(style, _)| *style).unwrap_or_default();
        match event {
            Event::Text(text) | Event::InlineHtml(text) => self.push(None, &text),
            Event::Code(text) => self.push(Some(Style::accent()), &text),
            Event::SoftBreak | Event::HardBreak => self.lines.push(Line::default()),
            Event::TaskListMarker(done) => self.push(None, if done { "[x] " } else { "[ ] " }),
            Event::Start(Tag::Emphasis) => self.styles.push((now.with(Attribute::Italic), String::new())),
            Event::Start(Tag::Strong | Tag::Heading { .. }) => {
                self.styles.push((now.with(Attribute::Bold), String::new()))
            }
            Event::Start(Tag::Strikethrough) => self.styles.push((now.with(Attribute::CrossedOut), String::new())),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                self.styles.push((now.with(Attribute::Underlined), dest_url.into_string()));
            }
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image) => {
                let said = self.lines.last().and_then(|line| line.0.last()).map(|(_, text)| text.clone());
                if let Some((_, url)) =
                    self.styles.pop().filter(|(_, url)| !url.is_empty() && Some(url) != said.as_ref())
                {
                    self.push(Some(Style::dim()), &format!(" ({url})"));
                }
            }
            other => return Some(other),
        }
        None
    }

    fn wrap(self, width: usize) -> Vec<Line> {
        self.lines.iter().flat_map(|line| line.wrap(width)).collect()
    }
}

/// The blocks up to the end of their container.
fn blocks(events: &mut Parser<'_>, width: usize, depth: usize) -> Vec<Line> {
    let (mut lines, mut inline, mut ignored) = (Vec::new(), Inline::default(), 0);
    let inner = |indent: usize| width.saturating_sub(indent).max(4);
    while let Some(event) = events.next() {
        let Some(event) = inline.take(event) else { continue };
        let mut block = std::mem::take(&mut inline).wrap(width);
        let mut ends = false;
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::List(_) | Tag::Item) if depth >= DEEPEST => ignored += 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::List(_) | TagEnd::Item) if ignored > 0 => ignored -= 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::Item) => ends = true,
            Event::Start(Tag::BlockQuote(_)) => {
                let bar = Line::new(Style::dim(), "│ ");
                block.extend(blocks(events, inner(2), depth + 1).into_iter().map(|line| line.after(&bar)));
            }
            Event::Start(Tag::List(mut number)) => {
                while let Some(Event::Start(Tag::Item)) = events.next() {
                    let mark =
                        Line::new(Style::plain(), &number.map_or("- ".to_owned(), |number| format!("{number}. ")));
                    block.extend(hang(mark.clone(), blocks(events, inner(mark.width()), depth + 1)));
                    number = number.map(|number| number + 1);
                }
            }
            Event::Start(tag @ (Tag::CodeBlock(_) | Tag::HtmlBlock)) => {
                let text = |event| {
                    if let Event::Text(text) | Event::Html(text) = event { Some(text.into_string()) } else { None }
                };
                let code: String = events.map_while(text).collect();
                let is_diff = matches!(tag, Tag::CodeBlock(CodeBlockKind::Fenced(language)) if &*language == "diff");
                let code = if is_diff { diff(&code, inner(2)) } else { paragraph(Style::accent(), &code, inner(2)) };
                block.extend(hang(Line::new(Style::plain(), "  "), code));
            }
            Event::Start(Tag::Table(_)) => block.extend(table(events, width)),
            Event::Rule => block.push(Line::new(Style::dim(), &"─".repeat(width.min(40)))),
            _ => {}
        }
        if !lines.is_empty() && !block.is_empty() && depth == 0 {
            lines.push(Line::default());
        }
        lines.extend(block);
        if ends {
            break;
        }
    }
    lines
}

/// In columns if they fit, else a row at a time.
fn table(events: &mut Parser<'_>, width: usize) -> Vec<Line> {
    let (mut rows, mut row, mut inline) = (Vec::<Vec<Line>>::new(), Vec::new(), Inline::default());
    for event in events.take_while(|event| *event != Event::End(TagEnd::Table)) {
        match inline.take(event) {
            Some(Event::Start(Tag::TableCell)) if rows.is_empty() => inline.styles.push((Style::bold(), String::new())),
            Some(Event::End(TagEnd::TableCell)) => {
                row.push(std::mem::take(&mut inline).lines.pop().unwrap_or_default())
            }
            Some(Event::End(TagEnd::TableHead | TagEnd::TableRow)) => rows.push(std::mem::take(&mut row)),
            _ => {}
        }
    }
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(Line::width).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(widest).collect();
    let fits = widths.iter().map(|width| width + 3).sum::<usize>() <= width + 3;
    let join = |row: Vec<Line>| {
        let mut line = Line::default();
        for (index, (cell, width)) in row.into_iter().zip(&widths).enumerate() {
            let padding = if fits && index + 1 < widths.len() { width - cell.width() } else { 0 };
            line = cell
                .after(&line.and(Style::dim(), if index == 0 { "" } else { " │ " }))
                .and(Style::plain(), &" ".repeat(padding));
        }
        line.wrap(width)
    };
    rows.into_iter().flat_map(join).collect()
}
