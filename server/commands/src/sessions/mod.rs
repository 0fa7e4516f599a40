//! The commands about whole sessions, and the wording of the picker. Those that a picker's row offers take
//! `--session ID` first.

mod adopt;
mod archive;
mod clear;
mod delete;
mod export;
mod find;
mod import;
mod list;
mod move_session;
mod orient;
mod preview;
mod prune;
mod pull_request;
mod rename;
mod resume;
mod row;
mod search;
mod star;
mod target;

pub use find::{find, find_with_notice};
pub use import::{Import, import_summary};
pub use list::list;
pub use orient::{orient, rehome};
pub use preview::preview;
pub use prune::kept_lines;
pub use resume::{Resume, resume};
pub use row::row;
pub use tine_operations::sessions::resume_command;

use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] = &[
    listed::<Resume>(),
    listed::<clear::Clear>(),
    listed::<clear::New>(),
    listed::<rename::Rename>(),
    listed::<search::Search>(),
    listed::<star::Star>(),
    listed::<star::Unstar>(),
    listed::<archive::Archive>(),
    listed::<archive::Unarchive>(),
    listed::<delete::Delete>(),
    listed::<prune::PruneCommand>(),
    listed::<export::ExportCommand>(),
    listed::<Import>(),
    listed::<pull_request::LinkPullRequest>(),
    listed::<move_session::Move>(),
    listed::<adopt::Adopt>(),
];
