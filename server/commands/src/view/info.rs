//! What a frontend shows about a session as a whole.

use tine_operations::sessions::resume_command;
use tine_protocol::SessionInfo;
use tine_session::View;

use crate::Command;
use crate::conversation::Continue;

pub fn info(view: &View) -> SessionInfo {
    let state = &view.state;
    let facts = &state.facts;
    let has_review = !facts.review.edits.is_empty() || !facts.review.comments.is_empty();
    let can_be_resumed = view.log_path.is_some() && (state.carried.prompts > 0 || facts.name.is_some() || has_review);
    let was_cut_short = state.carried.unfinished && view.draft.is_none();
    SessionInfo {
        id: view.id.clone(),
        name: facts.name.clone(),
        label: state.label(),
        folder: facts.place.folder.clone(),
        model: facts.model.as_ref().map_or(&view.model.model, |model| &model.name).clone(),
        mode: view.mode,
        parent: facts.parent.clone(),
        resume_command: can_be_resumed.then(|| resume_command(&view.id)),
        resume_turn: was_cut_short.then(|| Continue.action("continue", "Continue")),
    }
}
