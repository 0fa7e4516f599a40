//! What the model may do: the folders that it works in, the permission rules, and trust in a folder's own settings.

mod add_dir;
mod rules;
mod trust;

pub use trust::{Trust, trust_headline};

use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] =
    &[listed::<add_dir::AddDir>(), listed::<rules::Permissions>(), listed::<Trust>()];
