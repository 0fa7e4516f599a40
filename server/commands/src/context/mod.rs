//! The commands that show and change what the model is sent.

mod btw;
mod compact;
mod compactions;
mod cost;
pub(crate) mod figures;
mod marks;
mod misses;
mod offer;
mod receipt;
mod report;
mod sizes;
mod status;
mod summary;
mod uncompact;

pub use compact::{Compact, Span};
pub(crate) use marks::marked;
pub use offer::offer_summary;
pub(crate) use receipt::receipt;
pub use report::{report, report_text, shown_items};

use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] = &[
    listed::<report::ShowContext>(),
    listed::<Compact>(),
    listed::<uncompact::Uncompact>(),
    listed::<summary::Summary>(),
    listed::<marks::Pin>(),
    listed::<marks::Unpin>(),
    listed::<marks::DropItem>(),
    listed::<marks::Undrop>(),
    listed::<btw::Btw>(),
    listed::<btw::BtwBranch>(),
    listed::<status::Status>(),
    listed::<cost::Cost>(),
    listed::<cost::Usage>(),
];
