//! From styled lines to what a terminal is sent.

use std::io::{self, Write};

use crossterm::queue;
use crossterm::style::{ContentStyle, PrintStyledContent, StyledContent};
use ratatui::backend::IntoCrossterm;
use ratatui::style::{Color, Style};
use url::Url;

use super::draw::links::is_link;
use super::draw::text::{Line, printable};

/// The colours that the terminal can show, or that the user wants.
#[derive(Clone, Copy)]
pub enum Colors {
    None,
    Palette,
    All,
}

impl Colors {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        if !variable("NO_COLOR").is_empty() {
            Self::None
        } else if matches!(&*variable("COLORTERM"), "truecolor" | "24bit") {
            Self::All
        } else {
            Self::Palette
        }
    }

    pub fn limit(self, style: Style) -> Style {
        match self {
            Self::None => Style { fg: None, bg: None, ..style },
            Self::Palette => Style { fg: style.fg.map(in_palette), bg: style.bg.map(in_palette), ..style },
            Self::All => style,
        }
    }

    /// Writes one line. `targets` says where each of its links leads.
    pub fn paint(
        self,
        out: &mut Vec<u8>,
        line: &Line,
        targets: &mut impl Iterator<Item = Option<Url>>,
    ) -> io::Result<()> {
        for span in &line.spans {
            let style: ContentStyle = self.limit(span.style).into_crossterm();
            let target = if is_link(span) { targets.next().flatten() } else { None };
            if let Some(url) = &target {
                write!(out, "\x1b]8;;{url}\x1b\\")?;
            }
            queue!(out, PrintStyledContent(StyledContent::new(style, printable(&span.content))))?;
            if target.is_some() {
                write!(out, "\x1b]8;;\x1b\\")?;
            }
        }
        Ok(())
    }
}

/// The nearest colour in the cube of six levels that all terminals have.
fn in_palette(color: Color) -> Color {
    let Color::Rgb(red, green, blue) = color else { return color };
    let level = |value: u8| if value < 48 { 0 } else { (value.max(75) - 35) / 40 };
    Color::Indexed(16 + 36 * level(red) + 6 * level(green) + level(blue))
}
