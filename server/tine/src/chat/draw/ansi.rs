//! A line with colour codes, as the user's own status line prints it. Other escape codes are left out.

use ratatui::style::{Color, Style};

use super::text::{Line, line, span};
use super::theme::PLAIN;

pub fn parse(text: &str) -> Line {
    let mut parts = text.split('\x1b');
    let mut parsed = line(PLAIN, parts.next().unwrap_or_default());
    let mut style = PLAIN;
    for part in parts {
        let shown = if let Some(code) = part.strip_prefix('[') {
            let end = code.find(|letter: char| letter.is_ascii_alphabetic()).unwrap_or(code.len());
            if code[end..].starts_with('m') {
                style = restyled(style, &code[..end]);
            }
            code.get(end + 1..)
        } else if part.starts_with(']') {
            part.split_once('\x07').map(|(_, rest)| rest)
        } else {
            // `tput sgr0` also chooses a character set, with `(B`.
            part.get(if part.starts_with('(') { 2 } else { 1 }..)
        };
        parsed.push_span(span(style, shown.unwrap_or_default()));
    }
    parsed
}

fn restyled(mut style: Style, codes: &str) -> Style {
    let mut codes = codes.split(';').map(|code| code.parse::<u8>().unwrap_or(0));
    while let Some(code) = codes.next() {
        style = match code {
            0 => PLAIN,
            1 => style.bold(),
            2 => style.dim(),
            3 => style.italic(),
            7 => style.reversed(),
            22 => style.not_bold().not_dim(),
            30..=37 => style.fg(Color::Indexed(code - 30)),
            40..=47 => style.bg(Color::Indexed(code - 40)),
            90..=97 => style.fg(Color::Indexed(code - 82)),
            100..=107 => style.bg(Color::Indexed(code - 92)),
            38 => Style { fg: color(&mut codes), ..style },
            48 => Style { bg: color(&mut codes), ..style },
            39 => Style { fg: None, ..style },
            49 => Style { bg: None, ..style },
            _ => style,
        };
    }
    style
}

fn color(codes: &mut impl Iterator<Item = u8>) -> Option<Color> {
    match codes.next()? {
        5 => Some(Color::Indexed(codes.next()?)),
        _ => Some(Color::Rgb(codes.next()?, codes.next()?, codes.next()?)),
    }
}
