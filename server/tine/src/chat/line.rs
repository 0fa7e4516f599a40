//! Styled lines. All text passes through here, and leaves without the control characters that a terminal would obey.

use crossterm::style::{Attribute, Color, ContentStyle};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::cli::output::harmless;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style(pub ContentStyle);

impl Style {
    pub fn plain() -> Self {
        Self::default()
    }

    pub fn dim() -> Self {
        Self::plain().with(Attribute::Dim)
    }

    pub fn bold() -> Self {
        Self::plain().with(Attribute::Bold)
    }

    pub fn color(color: Color) -> Self {
        Self(ContentStyle { foreground_color: Some(color), ..ContentStyle::default() })
    }

    pub fn accent() -> Self {
        Self::color(Color::DarkCyan)
    }

    pub fn with(mut self, attribute: Attribute) -> Self {
        self.0.attributes.set(attribute);
        self
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line(pub Vec<(Style, String)>);

impl Line {
    pub fn new(style: Style, text: &str) -> Self {
        Self::default().and(style, text)
    }

    pub fn and(mut self, style: Style, text: &str) -> Self {
        self.push(style, text);
        self
    }

    pub fn push(&mut self, style: Style, text: &str) {
        let text = harmless(text).replace('\t', "    ").replace('\n', " ");
        match self.0.last_mut() {
            Some((last, joined)) if *last == style => joined.push_str(&text),
            _ => self.0.push((style, text)),
        }
    }

    pub fn after(mut self, prefix: &Self) -> Self {
        self.0.splice(0..0, prefix.0.iter().cloned());
        self
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.width()).sum()
    }

    fn cells(&self) -> impl Iterator<Item = (Style, &str)> {
        self.0.iter().flat_map(|(style, text)| text.graphemes(true).map(|cell| (*style, cell)))
    }

    fn of_cells(cells: &[(Style, &str)]) -> Self {
        cells.iter().fold(Self::default(), |line, &(style, cell)| line.and(style, cell))
    }

    /// At most `width` columns, with an ellipsis if there was more.
    pub fn clip(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let mut used = 1;
        let fits = |(_, cell): &(Style, &str)| {
            used += cell.width();
            used <= width
        };
        Self::of_cells(&self.cells().take_while(fits).collect::<Vec<_>>()).and(Style::dim(), "…")
    }

    /// Breaks after a space or a wide character where it can.
    pub fn wrap(&self, width: usize) -> Vec<Self> {
        let (mut lines, mut cells, mut used) = (Vec::new(), Vec::<(Style, &str)>::new(), 0);
        for (style, cell) in self.cells() {
            if used + cell.width() > width && !cells.is_empty() {
                let gap = cells.iter().rposition(|(_, cell)| *cell == " " || cell.width() > 1);
                let rest =
                    cells.split_off(gap.filter(|_| cell != " " && cell.width() < 2).map_or(cells.len(), |gap| gap + 1));
                lines.push(Self::of_cells(&std::mem::replace(&mut cells, rest)));
                used = cells.iter().map(|(_, cell)| cell.width()).sum();
                if cell == " " {
                    continue;
                }
            }
            used += cell.width();
            cells.push((style, cell));
        }
        lines.push(Self::of_cells(&cells));
        lines
    }
}

/// Plain text in lines of at most `width` columns.
pub fn paragraph(style: Style, text: &str, width: usize) -> Vec<Line> {
    text.lines().flat_map(|line| Line::new(style, line).wrap(width)).collect()
}

/// Puts `mark` before the first line, and as many spaces before the others.
pub fn hang(mark: Line, lines: Vec<Line>) -> Vec<Line> {
    let indent = Line::new(Style::plain(), &" ".repeat(mark.width()));
    lines.into_iter().enumerate().map(|(index, line)| line.after(if index == 0 { &mark } else { &indent })).collect()
}
