//! A table whose cells wrap to fit the page.

use ratatui::layout::Constraint;
use ratatui::widgets::{Row, Table, Widget};

use super::text::{Line, hang, line, rendered, span, widest_word, wrap};
use super::theme::{DIM, PLAIN};

/// The columns between two cells: a bar, with a space on each side.
const GAP: usize = 3;
/// A column is not made narrower than its longest word, counted within these bounds.
const NARROWEST: usize = 6;
const LONGEST_WORD: usize = 24;

/// The first of `rows` is the heading.
pub fn render(rows: &[Vec<Line>], width: usize) -> Vec<Line> {
    let Some(widths) = column_widths(rows, width) else { return records(rows, width) };
    let drawn: Vec<_> = rows.iter().map(|cells| row(cells, &widths)).collect();
    let any_wraps = drawn.iter().any(|lines| lines.len() > 1);
    let rule = line(DIM, &widths.iter().map(|width| "─".repeat(*width)).collect::<Vec<_>>().join("─┼─"));
    let mut lines = Vec::new();
    for (index, row) in drawn.into_iter().enumerate() {
        if index == 1 || (index > 1 && any_wraps) {
            lines.push(rule.clone());
        }
        lines.extend(row);
    }
    lines
}

/// The widest columns give way first. `None` if there is no room even for the narrowest.
fn column_widths(rows: &[Vec<Line>], width: usize) -> Option<Vec<usize>> {
    let count = rows.first()?.len();
    let widest = |column: usize, measure: fn(&Line) -> usize| {
        rows.iter().filter_map(|row| row.get(column)).map(measure).max().unwrap_or(0)
    };
    let mut widths: Vec<_> = (0..count).map(|column| widest(column, Line::width).clamp(1, width)).collect();
    let least: Vec<_> = (0..count).map(|column| widest(column, widest_word).clamp(NARROWEST, LONGEST_WORD)).collect();
    while widths.iter().sum::<usize>() + GAP * count > width + GAP {
        let column =
            (0..count).filter(|column| widths[*column] > least[*column]).max_by_key(|column| widths[*column])?;
        widths[column] -= 1;
    }
    Some(widths)
}

fn row(cells: &[Line], widths: &[usize]) -> Vec<Line> {
    let cells: Vec<_> = cells.iter().zip(widths).map(|(cell, width)| wrap(cell.clone(), *width)).collect();
    let height = cells.iter().map(Vec::len).max().unwrap_or(1);
    let bar = vec![line(DIM, "│"); height];
    // Each bar is a column of its own.
    let columns = cells.into_iter().flat_map(|cell| [bar.clone(), cell]).skip(1);
    let lengths = widths.iter().flat_map(|width| [1, *width as u16]).skip(1).map(Constraint::Length);
    let table = Table::new([Row::new(columns).height(height as u16)], lengths);
    let width = widths.iter().map(|width| width + GAP).sum::<usize>().saturating_sub(GAP);
    rendered(width, height, |area, buffer| table.render(area, buffer))
}

/// Each row as a list of its cells, under their headings.
fn records(rows: &[Vec<Line>], width: usize) -> Vec<Line> {
    let Some((headings, rows)) = rows.split_first() else { return Vec::new() };
    let mut lines = Vec::new();
    for row in rows {
        lines.push(line(DIM, &"─".repeat(width.min(40))));
        for (heading, cell) in headings.iter().zip(row) {
            let mut labelled = heading.clone() + span(DIM, ": ");
            labelled.extend(cell.clone());
            let mut wrapped = wrap(labelled, width - 2);
            let rest = wrapped.split_off(1);
            lines.extend(wrapped.into_iter().chain(hang(span(PLAIN, "  "), rest)));
        }
    }
    lines
}
