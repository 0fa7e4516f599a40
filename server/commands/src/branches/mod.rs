//! Commands that continue a conversation along a second path, and that bring what was done there back.

mod apply;
mod branch;
mod compare;
mod edit;
mod opening;
pub(crate) mod packages;
mod relatives;
mod report_back;
pub mod selection;
mod tree;

pub use apply::Apply;
pub use branch::Branch;
pub use compare::Compare;
pub use edit::Edit;
pub(crate) use opening::start_turn;
pub use opening::{branch_buttons, branched_notice};
pub(crate) use relatives::named;
pub use tree::Tree;

use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] = &[
    listed::<Branch>(),
    listed::<Edit>(),
    listed::<Apply>(),
    listed::<Tree>(),
    listed::<Compare>(),
    listed::<report_back::ReportBack>(),
    listed::<selection::FixInBranch>(),
];
