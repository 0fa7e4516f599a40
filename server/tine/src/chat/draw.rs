//! Items, the context and lists, as lines.

use crossterm::style::{Attribute, Color};
use tine_protocol::*;
use tine_session::text;

use super::line::{Line, Style, hang, paragraph};
use super::markdown;

/// Lines shown of a tool's output, and of its diff, while it is folded.
const OUTPUT_LINES: usize = 4;
const DIFF_LINES: usize = 24;
/// Items listed under a category of the context.
const LARGEST: usize = 5;

pub fn answer(text: &str, width: usize) -> Vec<Line> {
    hang(Line::new(Style::plain(), "  "), markdown::render(text, width - 2))
}

pub fn error(text: &str, width: usize) -> Vec<Line> {
    let red = Style::color(Color::DarkRed);
    hang(Line::new(red, "✗ "), paragraph(red, text, width - 2))
}

pub fn item(item: &Item, width: usize, unfolded: bool) -> Vec<Line> {
    let title = item.title.as_deref().unwrap_or_default();
    let marks: String = item.marks.iter().map(|mark| format!(" ({mark:?})").to_lowercase()).collect();
    let folded = |mark: &str, body: Vec<Line>| {
        let hint = if unfolded { "" } else { " (Ctrl+O)" };
        let title = Line::new(Style::dim(), &format!("{mark} {title}{hint}")).clip(width);
        [title].into_iter().chain(body.into_iter().filter(|_| unfolded)).collect()
    };
    match item.kind {
        ItemKind::Prompt => {
            let mut lines = paragraph(Style::bold(), &item.text, width - 2);
            lines.extend(
                item.attachments.iter().map(|label| Line::new(Style::dim(), &format!("+ {label}")).clip(width - 2)),
            );
            hang(Line::new(Style::accent().with(Attribute::Bold), "> "), lines)
        }
        ItemKind::Answer => answer(&item.text, width),
        ItemKind::Notice => hang(Line::new(Style::dim(), "· "), markdown::render(&item.text, width - 2)),
        ItemKind::Error => error(&item.text, width),
        ItemKind::Thinking => {
            folded("∴", hang(Line::new(Style::plain(), "  "), paragraph(Style::dim(), &item.text, width - 2)))
        }
        ItemKind::Compaction => folded("≡", answer(&item.text, width)),
        ItemKind::Tool => tool(item, &format!("{title}{marks}"), width, unfolded),
    }
}

fn tool(item: &Item, title: &str, width: usize, unfolded: bool) -> Vec<Line> {
    let (mark, color) = match item.state {
        ItemState::Running => ("○ ", Color::DarkYellow),
        ItemState::Done => ("● ", Color::DarkGreen),
        ItemState::Failed | ItemState::Denied | ItemState::Interrupted => ("✗ ", Color::DarkRed),
    };
    let (mut body, most) = match &item.diff {
        Some(diff) => (markdown::diff(diff.find("@@").map_or(diff, |hunks| &diff[hunks..]), width - 4), DIFF_LINES),
        None if title.starts_with("Read ") && item.state == ItemState::Done && !unfolded => (Vec::new(), 0),
        None => (paragraph(Style::dim(), &item.text, width - 4), OUTPUT_LINES),
    };
    if item.state == ItemState::Running && !unfolded {
        body.drain(..body.len().saturating_sub(most));
    } else if body.len() > most && !unfolded {
        body.truncate(most);
        body.push(Line::new(Style::dim(), "… Ctrl+O shows more"));
    }
    let title = Line::new(Style::color(color), mark).and(Style::plain(), title).clip(width);
    [title].into_iter().chain(hang(Line::new(Style::dim(), "  └ "), body)).collect()
}

/// Buttons, as the commands that take them.
pub fn actions(actions: &[Action], width: usize) -> Vec<Line> {
    let line =
        |action: &Action| Line::new(Style::dim(), &format!("{}: ", action.label)).and(Style::accent(), &action.command);
    hang(Line::new(Style::plain(), "  "), actions.iter().flat_map(|action| line(action).wrap(width - 2)).collect())
}

pub fn context(report: &ContextReport, width: usize) -> Vec<Line> {
    const COLORS: [Color; 6] =
        [Color::DarkBlue, Color::DarkCyan, Color::DarkMagenta, Color::DarkYellow, Color::DarkGreen, Color::Blue];
    let used = report.categories.iter().zip(COLORS).map(|(category, color)| (category, Style::color(color), "█"));
    let all: Vec<_> = used.chain([(&report.free, Style::dim(), "░"), (&report.buffer, Style::dim(), "▒")]).collect();
    let cells =
        |tokens: u64, whole: usize| (tokens as f64 * whole as f64 / report.window_tokens.max(1) as f64).ceil() as usize;
    let whole = width.min(72).saturating_sub(all.len());
    let stacked = all.iter().fold(Line::default(), |bar, (category, style, cell)| {
        bar.and(*style, &cell.repeat(cells(category.tokens, whole)))
    });
    let mut lines = paragraph(Style::bold(), &report.headline, width);
    lines.extend([stacked.clip(width), Line::default()]);
    for (category, style, cell) in all {
        let figures = format!(" {:<19}{:>7}{:>7.1}% ", category.label, text::tokens(category.tokens), category.percent);
        let bar = cell.repeat(cells(category.tokens, width.min(72).saturating_sub(36)));
        lines.push(Line::new(style, cell).and(Style::plain(), &figures).and(style, &bar).clip(width));
        let item = |item: &ContextItem| {
            Line::new(Style::dim(), &format!("  {:>7}  {}", text::tokens(item.tokens), item.label)).clip(width)
        };
        lines.extend(tine_commands::context::shown_items(category, LARGEST).iter().map(item));
    }
    lines.push(Line::new(Style::dim(), "/drop and /pin list every item.").clip(width));
    lines
}

/// The rows around the selected one that fit in `height`.
pub fn list(rows: Vec<Line>, selected: usize, height: usize) -> Vec<Line> {
    let first = (selected + 1).saturating_sub(height.max(1));
    let mark = |index| {
        if index == selected {
            Line::new(Style::accent().with(Attribute::Bold), "❯ ")
        } else {
            Line::new(Style::plain(), "  ")
        }
    };
    rows.into_iter().enumerate().skip(first).take(height.max(1)).map(|(index, row)| row.after(&mark(index))).collect()
}

pub fn status(state: &Snapshot, width: usize) -> Line {
    let (session, gauge) = (&state.session, &state.gauge);
    let level = match gauge.level {
        Level::Ok => Style::dim(),
        Level::Warning => Style::color(Color::DarkYellow),
        Level::Full => Style::color(Color::DarkRed),
    };
    let mode = if session.mode == Mode::Default { Style::dim() } else { Style::color(Color::DarkMagenta) };
    let end = Line::new(mode, session.mode.name()).and(Style::dim(), " · ").and(level, &gauge.label);
    // In a narrow window the name gives way first, then the model.
    [&session.model, &session.label].into_iter().fold(end, |line, part| match width.saturating_sub(line.width() + 3) {
        room if room < 6 || part.is_empty() => line,
        room => line.after(&Line::new(Style::dim(), part).clip(room.min(40)).and(Style::dim(), " · ")),
    })
}
