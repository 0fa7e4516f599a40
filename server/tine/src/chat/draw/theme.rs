//! The chat's colours. Most are the terminal's own, so they suit any background.

use ratatui::style::{Color, Style};

pub const PLAIN: Style = Style::new();
pub const DIM: Style = Style::new().dim();
pub const BOLD: Style = Style::new().bold();
pub const ACCENT: Style = Style::new().cyan();
pub const GOOD: Style = Style::new().green();
pub const WARNING: Style = Style::new().yellow();
pub const BAD: Style = Style::new().red();

/// The terminal's background.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    Dark,
    Light,
    /// The terminal has not said.
    Unknown,
}

/// How the added or the removed lines of a diff look.
pub struct Band {
    pub line: Style,
    pub sign: Style,
    pub changed_words: Style,
}

impl Theme {
    /// From `COLORFGBG`, such as `15;0`, which some terminals set.
    pub fn from_environment() -> Self {
        let colors = std::env::var("COLORFGBG").unwrap_or_default();
        match colors.rsplit(';').next().and_then(|background| background.parse::<u8>().ok()) {
            Some(7 | 9..=15) => Self::Light,
            Some(_) => Self::Dark,
            None => Self::Unknown,
        }
    }

    /// From a colour as a terminal reports it, such as `rgb:ffff/ffff/dddd`.
    pub fn of_background(color: &str) -> Option<Self> {
        let channels = color.split_once(':')?.1.split('/');
        let mut brightness = 0.0;
        for (channel, weight) in channels.zip([0.3, 0.59, 0.11]) {
            let full = 16_f64.powi(channel.len().try_into().ok()?) - 1.0;
            brightness += weight * f64::from(u16::from_str_radix(channel, 16).ok()?) / full;
        }
        Some(if brightness > 0.5 { Self::Light } else { Self::Dark })
    }

    /// The theme for code on a band. A band sets both colours, so a dark one can be read on any background.
    pub fn on_band(self) -> Self {
        if self == Self::Light { Self::Light } else { Self::Dark }
    }

    /// The band behind a prompt, by which the start of a turn is found when scrolling back.
    pub fn prompt(self) -> Style {
        let (text, background) = if self == Self::Light { (0x24292f, 0xe4e6eb) } else { (0xf0f2f5, 0x3a3f4b) };
        BOLD.fg(Color::from_u32(text)).bg(Color::from_u32(background))
    }

    pub fn added(self) -> Band {
        match self.on_band() {
            Self::Light => band(0x24292f, 0xdcfae1, 0x116329, 0xaaf0af),
            _ => band(0xdcdfe4, 0x0f371e, 0x7ee787, 0x19782d),
        }
    }

    pub fn removed(self) -> Band {
        match self.on_band() {
            Self::Light => band(0x24292f, 0xffe1e1, 0xa40e26, 0xffb4b4),
            _ => band(0xdcdfe4, 0x46191c, 0xff9492, 0x8c2328),
        }
    }
}

fn band(text: u32, background: u32, sign: u32, words: u32) -> Band {
    let line = Style::new().fg(Color::from_u32(text)).bg(Color::from_u32(background));
    Band { line, sign: line.fg(Color::from_u32(sign)), changed_words: line.bg(Color::from_u32(words)).bold() }
}
