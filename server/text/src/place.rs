//! Places in files, as people write them.

use std::ops::RangeInclusive;

/// Splits `path:10`, `path:10-20` or `path#L10-L20` into the path and its lines. A file's own name may end like
/// that, so look for a file with the whole name first.
pub fn split_lines(place: &str) -> Option<(&str, RangeInclusive<u32>)> {
    let (path, lines) = place.rsplit_once([':', '#'])?;
    let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
    let first = line_number(first)?;
    let last = line_number(last)?;
    Some((path, first.min(last)..=first.max(last)))
}

fn line_number(text: &str) -> Option<u32> {
    text.strip_prefix(['L', 'l']).unwrap_or(text).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::split_lines;

    #[test]
    fn lines_are_split_from_the_end_of_a_path() {
        assert_eq!(split_lines("a:b.rs:7"), Some(("a:b.rs", 7..=7)));
        assert_eq!(split_lines("a.rs#L10-L20"), Some(("a.rs", 10..=20)));
        assert_eq!(split_lines("a.rs:20-10"), Some(("a.rs", 10..=20)));
        for whole in ["a.rs", "a.rs:", "a.rs:1-", "a.md#top", "a.rs:99999999999"] {
            assert_eq!(split_lines(whole), None, "{whole}");
        }
    }
}
