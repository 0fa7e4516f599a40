//! Turns history into a request, its breakdown and compaction plans. It does no I/O.
//!
//! [`Context::build`] is the one function that decides what is sent. The gauge and the breakdown read its result, so
//! they cannot disagree with the request.

mod build;
pub mod cache;
pub mod carry;
pub mod cut;
pub mod estimate;
pub mod images;
mod limits;
mod measure;
pub mod pages;
pub mod paste;
pub mod stub;
pub mod summary;
pub mod transcript;

pub use build::{Context, INTERRUPTED, Piece, Source};
pub use limits::Limits;
pub use measure::Section;
