//! What the user changed in a proposed edit before they allowed it.

use tine_protocol::FileDiff;
use tine_text::bom;

/// A longer diff is not shown to the model, which is told to read the file instead.
const MAX_TOLD_BYTES: usize = 8_000;

#[derive(Debug)]
pub struct Amendment {
    pub(super) path: std::path::PathBuf,
    proposed: String,
    edited: String,
}

impl Amendment {
    /// `None` if `edited` is just what was proposed.
    pub fn new(edit: &FileDiff, edited: &str) -> Option<Self> {
        let proposed = edit.after.clone()?;
        let edited = bom::strip(edited).replace("\r\n", "\n");
        (edited != proposed).then(|| Self { path: edit.path.clone(), proposed, edited })
    }

    /// Makes the user's change in `planned`. That differs from what they saw if keys were masked in it, or if other
    /// lines of the file have changed since.
    pub(super) fn applied_to(&self, planned: &str) -> Result<String, String> {
        tine_checkpoint::carry_over(&self.proposed, &self.edited, planned).ok_or_else(|| {
            let theirs = self.diff().unwrap_or_else(|| "(too long to show)".to_owned());
            format!("the user reworded your change as follows, and that does not fit the file now:\n{theirs}\nRead it")
        })
    }

    /// From the model's version to the user's, if that is short enough to tell.
    pub(super) fn diff(&self) -> Option<String> {
        let lines = tine_checkpoint::diff(self.proposed.as_bytes(), self.edited.as_bytes());
        let diff = lines.unified_diff().context_radius(1).to_string();
        (diff.len() <= MAX_TOLD_BYTES).then(|| diff.trim_end_matches('\n').to_owned())
    }

    /// To follow the call's result.
    pub(super) fn told(&self) -> String {
        match self.diff() {
            Some(diff) => {
                format!("\nThe user changed your version before accepting it, and the file has theirs:\n{diff}")
            }
            None => "\nThe user changed much of your version before accepting it. Read the file again.".to_owned(),
        }
    }
}
