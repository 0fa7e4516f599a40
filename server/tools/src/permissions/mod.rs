//! Whether a call may run: deny rules first, then ask rules, then the mode and allow rules. In doubt, ask.

mod command;
mod guarded;
mod named;
mod path_pattern;
mod policy;
mod program;
mod protected;
mod rule;
mod script;
mod verdict;
mod word;

pub(crate) use command::is_read_only;
pub use policy::Policy;
pub use rule::validate_rule;
pub use verdict::Decision;
