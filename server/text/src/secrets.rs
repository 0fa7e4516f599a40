//! Keeping known secrets out of text. The caller decides what is a secret, and what stands in its place.

use std::borrow::Cow;
use std::cmp::Reverse;

/// Has no `Debug`, so that it cannot end up in a log.
#[derive(Clone, Default)]
pub struct Secrets {
    /// Longest first, because one secret may be part of another.
    values: Vec<String>,
}

impl FromIterator<String> for Secrets {
    fn from_iter<I: IntoIterator<Item = String>>(values: I) -> Self {
        let mut values: Vec<String> = values.into_iter().filter(|value| !value.is_empty()).collect();
        values.sort_by_cached_key(|value| (Reverse(value.len()), value.clone()));
        values.dedup();
        Self { values }
    }
}

impl Secrets {
    pub fn values(&self) -> &[String] {
        &self.values
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.values.iter().any(|secret| text.contains(secret))
    }

    /// Puts `mask` in the place of every secret.
    pub fn mask<'a>(&self, text: &'a str, mask: &str) -> Cow<'a, str> {
        self.mask_where(text, mask, |_, _, _| true)
    }

    /// Masks the occurrences that `hides` accepts. It is given the text before one, the secret, and the text after it.
    pub fn mask_where<'a>(
        &self,
        text: &'a str,
        mask: &str,
        mut hides: impl FnMut(&str, &str, &str) -> bool,
    ) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for secret in &self.values {
            if !text.contains(secret) {
                continue;
            }
            let mut masked = String::new();
            let mut copied = 0;
            for (start, _) in text.match_indices(secret) {
                let end = start + secret.len();
                if hides(&text[..start], secret, &text[end..]) {
                    masked.push_str(&text[copied..start]);
                    masked.push_str(mask);
                    copied = end;
                }
            }
            masked.push_str(&text[copied..]);
            text = Cow::Owned(masked);
        }
        text
    }

    /// How many bytes at the end of `text` could be the start of a secret whose rest is yet to come.
    pub fn unfinished_length(&self, text: &str) -> usize {
        let starts = self.values.iter().flat_map(|secret| secret.char_indices().map(|(at, _)| &secret[..at]));
        starts.filter(|start| text.ends_with(start)).map(str::len).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::Secrets;

    fn secrets(values: &[&str]) -> Secrets {
        values.iter().map(|value| (*value).to_owned()).collect()
    }

    #[test]
    fn a_secret_that_contains_another_is_masked_whole() {
        assert_eq!(secrets(&["abc", "", "abc-def"]).mask("abc-def, abc, ab", "#"), "#, #, ab");
    }

    #[test]
    fn the_caller_can_spare_an_occurrence() {
        let masked = secrets(&["pass"]).mask_where("passage pass", "#", |_, _, after| after.is_empty());
        assert_eq!(masked, "passage #");
    }

    #[test]
    fn the_start_of_a_secret_is_found_at_the_end_of_a_piece() {
        assert_eq!(secrets(&["clé-1"]).unfinished_length("la clé"), "clé".len());
        assert_eq!(secrets(&["clé-1"]).unfinished_length("la clé!"), 0);
    }
}
