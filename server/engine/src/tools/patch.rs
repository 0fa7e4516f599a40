//! `apply_patch`, for the models that are trained on it, and the tool that writes one file of a patch or a list of edits.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use tine_model::ToolSpec;
use tine_protocol::FileDiff;
use tine_session::{Error, Result, Session};
use tine_tools::{APPLY_PATCH, BuiltinCall, Effect, Workspace};
use tokio_util::sync::CancellationToken;

use super::{Done, Listing, Tool, ToolCall, builtin, spec};
use crate::Turn;

/// Whether the session's model is given `apply_patch` in the place of `Edit`.
pub(super) fn is_preferred(session: &Session) -> bool {
    !session.host().launch.bare && is_trained_on_patches(&session.model().model)
}

fn is_trained_on_patches(model: &str) -> bool {
    let model = model.to_lowercase();
    let version = model.split_once("gpt-").map_or("", |(_, rest)| rest);
    let major = version.split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or_default();
    // Azure calls GPT-3.5 `gpt-35`.
    model.contains("codex") || major.parse::<u32>().is_ok_and(|major| (5..35).contains(&major))
}

pub(super) struct ApplyPatch;

#[async_trait]
impl Tool for ApplyPatch {
    fn name(&self) -> &'static str {
        APPLY_PATCH
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let about = "Change any number of files; all apply or none.\n*** Begin Patch\n*** Update File: path\n\
                     *** Move to: path (optional)\n@@ an earlier line (optional)\n context\n-old\n+new\n\
                     *** Add File: path\n+line\n*** Delete File: path\n*** End Patch";
        spec(APPLY_PATCH, about, json!({ "input": { "type": "string" } }), &["input"])
    }

    fn listing(&self, session: &Session) -> Listing {
        if is_preferred(session) { Listing::Always } else { Listing::Unlisted }
    }

    fn name_in_rules(&self) -> &'static str {
        builtin::EDIT.name()
    }

    /// The turn splits every patch into its changes, and runs those.
    async fn run(&self, _: &Arc<Turn>, _: &ToolCall, _: &Workspace) -> Result<Done> {
        Err(Error::failed("A patch cannot be applied here."))
    }
}

/// All the changes that one call makes to one file. The model does not know it as a tool.
pub(crate) struct FileChange(pub BuiltinCall);

#[async_trait]
impl Tool for FileChange {
    fn name(&self) -> &'static str {
        builtin::EDIT.name()
    }

    fn spec(&self, session: &Session) -> ToolSpec {
        builtin::EDIT.spec(session)
    }

    fn effect(&self, _: &ToolCall, workspace: &Workspace) -> Effect {
        self.0.effect(workspace)
    }

    fn preview(&self, _: &ToolCall, workspace: &Workspace) -> Result<Option<FileDiff>> {
        self.0.preview(workspace).map_err(Error::Failed)
    }

    /// A Stop does not reach it, since that would leave some of the call's files changed and others not.
    async fn run(&self, _: &Arc<Turn>, _: &ToolCall, workspace: &Workspace) -> Result<Done> {
        Ok(self.0.run(workspace, &CancellationToken::new(), &|_| {}).await.into())
    }
}

#[cfg(test)]
mod tests {
    use super::is_trained_on_patches;

    #[test]
    fn only_gpt_5_and_later_get_patches() {
        for model in ["gpt-5", "openai/gpt-6.2-sol", "GPT-5-mini", "codex-mini-latest"] {
            assert!(is_trained_on_patches(model), "{model}");
        }
        for model in ["gpt-4.1", "gpt-4o", "gpt-35-turbo", "gpt-oss-120b", "claude-sonnet-5", ""] {
            assert!(!is_trained_on_patches(model), "{model}");
        }
    }
}
