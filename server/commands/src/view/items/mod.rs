//! A conversation as the items that a frontend draws.

mod entries;
mod images;
mod pages;

pub(super) use entries::{Outcomes, drafted, of, offer_output};
pub use images::images;
pub(super) use pages::last_page;
pub use pages::{last_items, older, whole_items};
