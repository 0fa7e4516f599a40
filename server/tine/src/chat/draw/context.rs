//! What fills the context, as bars.

use ratatui::style::Style;
use ratatui::symbols::block;
use ratatui::widgets::{Sparkline, Widget};
use tine_commands::context::shown_items;
use tine_protocol::{Category, ContextReport};
use tine_session::text::tokens;

use super::Page;
use super::text::{Line, clip, line, paragraph, rendered, span};
use super::theme::{ACCENT, BOLD, DIM, PLAIN};

/// Items listed under a category.
const LARGEST: usize = 5;
const WIDEST: usize = 100;
/// The columns of a category's name and figures.
const FIGURES: usize = 37;
const COLORS: [Style; 6] =
    [PLAIN.blue(), PLAIN.cyan(), PLAIN.magenta(), PLAIN.yellow(), PLAIN.green(), PLAIN.light_blue()];

pub fn draw(report: &ContextReport, page: &Page) -> Vec<Line> {
    let width = page.width.min(WIDEST);
    let used: Vec<_> = report.categories.iter().zip(COLORS.into_iter().cycle()).collect();
    let mut lines = paragraph(BOLD, &report.headline, page.width);
    lines.extend([window(report, &used, width), Line::default()]);
    // Against the whole window, most categories would be too small to compare.
    let largest = report.categories.iter().map(|category| category.tokens).max().unwrap_or(0);
    for (category, style) in used {
        let bar = bar(category.tokens, largest, width.saturating_sub(FIGURES));
        lines.push(figures(category, style, block::FULL) + span(style, &bar));
        for item in shown_items(category, LARGEST) {
            lines.push(line(DIM, &format!("  {:>7}  {}", tokens(item.tokens), item.label)));
        }
    }
    lines.extend([figures(&report.free, DIM, "░"), figures(&report.buffer, DIM, "▒")]);
    if report.growth.len() > 2 {
        let recent = &report.growth[report.growth.len().saturating_sub(width)..];
        let chart = Sparkline::default().data(recent.iter().map(|point| point.tokens)).style(ACCENT);
        lines.extend([Line::default(), line(PLAIN, "Its size over the session")]);
        lines.extend(rendered(width, 2, |area, buffer| chart.render(area, buffer)));
    }
    lines.push(line(DIM, "/drop and /pin list every item."));
    lines.into_iter().map(|line| clip(line, page.width)).collect()
}

/// The whole window as one bar. Whatever is not empty gets a cell.
fn window(report: &ContextReport, used: &[(&Category, Style)], width: usize) -> Line {
    let cells = |category: &Category| (category.tokens * width as u64).div_ceil(report.window_tokens.max(1)) as usize;
    let bar: Line = used.iter().map(|(category, style)| span(*style, &block::FULL.repeat(cells(category)))).collect();
    let buffer = cells(&report.buffer).min(width.saturating_sub(bar.width()));
    let free = width.saturating_sub(bar.width() + buffer);
    bar + span(DIM, &"░".repeat(free)) + span(DIM, &"▒".repeat(buffer))
}

fn figures(category: &Category, style: Style, cell: &str) -> Line {
    let figures = format!(" {:<19}{:>7}{:>7.1}% ", category.label, tokens(category.tokens), category.percent);
    line(style, cell) + span(PLAIN, &figures)
}

fn bar(part: u64, whole: u64, width: usize) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (part * width as u64 * 8).div_ceil(whole.max(1)) as usize;
    block::FULL.repeat(eighths / 8) + EIGHTHS[eighths % 8]
}
