//! Turns, the store and the command line.

mod approvals;
mod cancel;
mod held;
mod log;
mod mailbox;
mod print;
mod queue;
mod sharing;
