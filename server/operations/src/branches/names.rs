//! Names for branches and their worktrees.

use tine_store::EntryId;

/// The first words of `text` in a form that is easy to type.
pub(super) fn slug(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.take(3).collect::<Vec<_>>().join("-").to_lowercase().chars().take(24).collect()
}

/// It makes a name distinct without a look at every other session.
pub(super) fn random_ending() -> String {
    EntryId::random().to_string()[..6].to_owned()
}

/// A name for a branch, from the first words of `label`.
pub fn distinct_name(label: &str) -> String {
    let slug = slug(label);
    let stem = if slug.is_empty() { "branch" } else { &slug };
    format!("{stem}-{}", random_ending())
}
