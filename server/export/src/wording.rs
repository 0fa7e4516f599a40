//! Ages, times and sizes, as the user reads them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tine_session::text;

pub const DAY: i64 = 24 * 60 * 60 * 1000;

/// How long ago a time was, given in milliseconds since 1970.
pub fn age(time: i64) -> String {
    let minutes = (text::now().saturating_sub(time) / 60_000).max(0) as usize;
    let (number, unit) = match minutes {
        0 => return "just now".to_owned(),
        1..60 => (minutes, "minute"),
        60..1_440 => (minutes / 60, "hour"),
        1_440..86_400 => (minutes / 1_440, "day"),
        86_400..1_051_200 => (minutes / 43_800, "month"),
        _ => (minutes / 525_600, "year"),
    };
    format!("{} ago", text::count(number, unit))
}

/// Such as `2027-01-01 09:30`, in the user's time zone.
pub fn clock(time: i64) -> String {
    let local = |time: Timestamp| time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string();
    Timestamp::from_millisecond(time).map(local).unwrap_or_default()
}

pub fn size(bytes: u64) -> String {
    match bytes {
        0..999_500 => format!("{:.0} kB", (bytes as f64 / 1e3).max(1.0)),
        999_500..999_950_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}
