//! Turns, the store and the command line.

mod approvals;
mod cancel;
mod fewer_approvals;
mod held;
mod log;
mod mailbox;
mod opening;
mod outside;
mod print;
mod queue;
mod several_changes;
mod sharing;
