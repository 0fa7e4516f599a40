//! Names for branches.

use tine_session::text;
use tine_store::EntryId;

/// A name from the first words of `label`. Its random ending makes it distinct without a look at every other session.
pub(super) fn distinct_name(label: &str) -> String {
    let slug = text::slug(label);
    let stem = if slug.is_empty() { "branch" } else { &slug };
    format!("{stem}-{}", &EntryId::random().to_string()[..6])
}
