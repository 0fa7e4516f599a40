//! Starting, finding, naming, moving, importing and removing sessions.

mod delete;
mod expire;
mod find;
mod import;
mod labels;
mod list;
mod orient;
mod place;
mod preview;
mod prompts;
mod prune;
mod running;
mod start;

pub use delete::delete;
pub use expire::expire;
pub use find::{FindError, Wanted, find, find_with_namesake, unused_id};
pub use import::{Imported, import};
pub use labels::{MAX_ID, rename, resume_command, set_archived};
pub use list::{Listing, Page, list};
pub use orient::{Recap, lacking_flags, recap};
pub use place::{Whereabouts, adopt, follow_rename, gone_folders, move_idle, move_to, refresh_place, whereabouts};
pub use preview::{Message, Speaker, last_turns};
pub use prompts::recent_prompts;
pub use prune::{Age, Kept, Prune, Pruned};
pub use running::{is_at_work, running, stop};
pub use start::{is_worth_keeping, start, start_after};

pub use crate::name::MAX_NAME;
