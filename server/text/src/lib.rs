//! Handling of text that crates at every level need. Nothing here does I/O.

pub mod bom;
mod secrets;

pub use secrets::Secrets;
