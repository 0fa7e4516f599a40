//! Turns, the store and the command line.

mod cancel;
mod log;
mod print;
mod queue;
mod sharing;
