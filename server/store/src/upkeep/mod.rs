//! The two things that replace a log whole: deleting sessions, and importing them.

mod copies;
mod delete;
pub mod import;
mod outline;
mod replace;
