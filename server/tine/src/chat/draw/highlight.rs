//! Syntax colour. Grammars and themes are loaded when the first code is drawn.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::LazyLock;

use ratatui::style::{Color, Style};
use syntect::easy::HighlightLines;
use syntect::parsing::SyntaxReference;
use tine_export::syntax;
use two_face::theme::{EmbeddedLazyThemeSet, EmbeddedThemeName};

use super::text::{Line, line, span};
use super::theme::{PLAIN, Theme};

/// Lines past so many, and longer ones, stay plain: some grammars are very slow on them.
const MAX_LINES: usize = 2_000;
const MAX_LINE_BYTES: usize = 1_000;
const MAX_REMEMBERED: usize = 32;

/// Code that has been coloured. The bottom of the screen is drawn many times a second, mostly with the same code or a
/// little more of it.
struct Colored {
    language: String,
    theme: Theme,
    highlighter: HighlightLines<'static>,
    source: Vec<String>,
    lines: Vec<Line>,
}

thread_local! {
    static REMEMBERED: RefCell<VecDeque<Colored>> = const { RefCell::new(VecDeque::new()) };
}

/// One line for each of `source`. `language` is a fence's language, or a file's path.
pub fn code(source: &[&str], language: &str, theme: Theme) -> Vec<Line> {
    let plain = |source: &[&str]| source.iter().map(|text| line(PLAIN, text)).collect::<Vec<_>>();
    if matches!(language, "" | "text" | "console") || source.is_empty() {
        return plain(source);
    }
    let Some(grammar) = syntax::find(language) else { return plain(source) };
    let (start, rest) = source.split_at(source.len().min(MAX_LINES));
    REMEMBERED.with_borrow_mut(|remembered| {
        let known = remembered.iter().position(|colored| colored.is_start_of(start, language, theme));
        let known = known.and_then(|index| remembered.remove(index));
        let mut colored = known.unwrap_or_else(|| Colored::new(grammar, language, theme));
        for text in &start[colored.source.len()..] {
            colored.push(text);
        }
        let lines = [colored.lines.clone(), plain(rest)].concat();
        remembered.push_front(colored);
        remembered.truncate(MAX_REMEMBERED);
        lines
    })
}

impl Colored {
    fn new(grammar: &SyntaxReference, language: &str, theme: Theme) -> Self {
        static THEMES: LazyLock<EmbeddedLazyThemeSet> = LazyLock::new(two_face::theme::extra);
        let colors = THEMES.get(match theme {
            Theme::Dark => EmbeddedThemeName::CatppuccinMocha,
            Theme::Light => EmbeddedThemeName::Github,
            Theme::Unknown => EmbeddedThemeName::Ansi,
        });
        let highlighter = HighlightLines::new(grammar, colors);
        Self { language: language.to_owned(), theme, highlighter, source: Vec::new(), lines: Vec::new() }
    }

    fn is_start_of(&self, source: &[&str], language: &str, theme: Theme) -> bool {
        self.language == language
            && self.theme == theme
            && source.get(..self.source.len()).is_some_and(|start| self.source == start)
    }

    fn push(&mut self, text: &str) {
        let ended = format!("{text}\n");
        let mut colored = line(PLAIN, text);
        if text.len() <= MAX_LINE_BYTES
            && let Ok(pieces) = self.highlighter.highlight_line(&ended, syntax::all())
        {
            colored = pieces.into_iter().map(|(look, piece)| span(style(look), piece.trim_end_matches('\n'))).collect();
        }
        self.source.push(text.to_owned());
        self.lines.push(colored);
    }
}

/// The `ansi` theme says with its alpha that a colour is one of the terminal's palette, or the terminal's default.
fn style(look: syntect::highlighting::Style) -> Style {
    let color = look.foreground;
    match color.a {
        0 => PLAIN.fg(Color::Indexed(color.r)),
        1 => PLAIN,
        _ => PLAIN.fg(Color::Rgb(color.r, color.g, color.b)),
    }
}
