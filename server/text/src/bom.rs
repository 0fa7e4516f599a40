//! The byte order mark that some editors put at the start of a UTF-8 file.

pub const BOM: &str = "\u{feff}";

pub fn strip(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

pub fn strip_bytes(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM.as_bytes()).unwrap_or(bytes)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_mark_at_the_start_goes() {
        for (text, stripped) in [("\u{feff}a\u{feff}", "a\u{feff}"), ("a", "a"), ("", "")] {
            assert_eq!(super::strip(text), stripped);
            assert_eq!(super::strip_bytes(text.as_bytes()), stripped.as_bytes());
        }
    }
}
