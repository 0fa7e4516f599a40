//! Handling of text that crates at every level need. Nothing here does I/O.

pub mod bom;
pub mod place;
mod secrets;

pub use secrets::Secrets;
