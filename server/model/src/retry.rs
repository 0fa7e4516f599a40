//! How often a passing fault is tried again, and how long to wait before it.

use std::time::Duration;

use reqwest::header::HeaderMap;

/// A server that asks for a longer wait is reported instead of waited for.
pub const MAX_WAIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    /// Nothing answered, which is more often a wrong address than bad luck.
    Unreachable,
    Usual,
    /// A rate limit or an overload, which takes a while to clear.
    Busy,
}

impl Patience {
    pub fn attempts(self, retries: Option<u32>) -> u32 {
        let retries = match self {
            Self::Unreachable => retries.map_or(2, |retries| retries.min(2)),
            Self::Usual => retries.unwrap_or(2),
            Self::Busy => retries.unwrap_or(4),
        };
        retries.saturating_add(1)
    }
}

/// Doubles with each failure, less up to a quarter so that clients do not return in step.
pub fn backoff(patience: Patience, failed: u32) -> Duration {
    let first = Duration::from_millis(if patience == Patience::Busy { 1000 } else { 500 });
    let random = f64::from(uuid::Uuid::new_v4().as_bytes()[0]) / 255.0;
    (first * (1 << failed.saturating_sub(1).min(4))).mul_f64(1.0 - random / 4.0)
}

/// What a response's headers say about trying again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Advice {
    pub should: Option<bool>,
    pub after: Option<Duration>,
}

impl Advice {
    pub fn of(headers: &HeaderMap) -> Self {
        let text = |name| headers.get(name)?.to_str().ok().map(str::trim);
        let span = |name, unit: f64| Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? * unit).ok();
        let date = || {
            let when = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text("retry-after")?).ok()?;
            jiff::Timestamp::now().duration_until(when).try_into().ok()
        };
        Self {
            should: text("x-should-retry").and_then(|text| text.parse().ok()),
            after: span("retry-after-ms", 0.001).or_else(|| span("retry-after", 1.0)).or_else(date),
        }
    }
}

/// The wait that an error's body asks for, in a field or in words. The text is searched as it came, since a gateway
/// wraps the provider's JSON in a string.
pub fn wait_in(body: &str) -> Option<Duration> {
    /// Each with the unit of a bare number.
    const BEFORE_WAIT: [(&str, &str); 9] = [
        ("retrydelay", "s"),
        ("retry_after_ms", "ms"),
        ("retry_after_seconds", "s"),
        ("retry_after", "s"),
        ("retryafter", "s"),
        ("retry after", "s"),
        ("retry in", "s"),
        ("try again in", "s"),
        ("try again after", "s"),
    ];
    let body = body.to_lowercase();
    let waits = BEFORE_WAIT.iter().filter_map(|(phrase, unit)| leading_duration(body.split_once(phrase)?.1, unit));
    // Gemini rounds down in its field what it gives exactly in words.
    waits.max()
}

/// Reads `34s`, `6m0s`, `20 seconds` or `1.5` from the start of `text`.
fn leading_duration(text: &str, usual_unit: &str) -> Option<Duration> {
    let text = text.trim_start_matches(['"', '\'', '\\', ':', '=', ' ']);
    let (amount, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '.').unwrap_or(text.len()));
    let amount = amount.trim_end_matches('.');
    // The amount is the start of a date or a time of day.
    if rest.starts_with(['-', ':', '/']) {
        return None;
    }
    let next_word = rest.trim_start().split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let readings = [format!("{amount} {next_word}"), amount.to_owned(), format!("{amount}{usual_unit}")];
    let span = readings.iter().find_map(|reading| reading.parse::<jiff::Span>().ok())?;
    span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
}
