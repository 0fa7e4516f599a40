//! Work that goes on by itself: a goal, and scheduled prompts. A branch does not inherit it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {}
