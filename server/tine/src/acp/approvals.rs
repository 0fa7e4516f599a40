//! A turn's approvals and questions, as requests for permission.

use agent_client_protocol::v1::schema::{self as acp, PermissionOptionKind, RequestPermissionOutcome};
use tine_protocol::{AnswerParams, Approval, Choice, ChoiceId};
use tine_session::{Error, Session};

use super::Connection;
use super::folder::Folder;

pub fn request(thread: acp::SessionId, approval: &Approval, folder: &Folder) -> acp::RequestPermissionRequest {
    let mut content = Vec::new();
    if let Some(edit) = &approval.edit {
        let diff = acp::Diff::new(folder.shown(&edit.path), edit.after.clone().unwrap_or_default());
        content.push(acp::ToolCallContent::Diff(diff.old_text(edit.before.clone())));
    }
    if !approval.text.is_empty() {
        content.push(approval.text.clone().into());
    }
    let fields = acp::ToolCallUpdateFields::new().title(approval.title.clone()).content(content);
    let call = approval.item.as_ref().map_or(&approval.id.0, |item| &item.0).clone();
    acp::RequestPermissionRequest::new(thread, acp::ToolCallUpdate::new(call, fields), options(&approval.choices))
}

/// The protocol has no field to type in, so a choice that needs one is left out.
///
/// Some editors show only an option's kind. So of the choices that outlast the call, only the first and narrowest stays.
fn options(choices: &[Choice]) -> Vec<acp::PermissionOption> {
    let mut options = Vec::<acp::PermissionOption>::new();
    for choice in choices.iter().filter(|choice| choice.field.is_none()) {
        let kind = match choice.id {
            ChoiceId::Once | ChoiceId::Accept | ChoiceId::Number(_) | ChoiceId::Done => PermissionOptionKind::AllowOnce,
            ChoiceId::Deny | ChoiceId::Skip | ChoiceId::Distrust => PermissionOptionKind::RejectOnce,
            _ if options.iter().any(|option| option.kind == PermissionOptionKind::AllowAlways) => continue,
            _ => PermissionOptionKind::AllowAlways,
        };
        options.push(acp::PermissionOption::new(choice.id.to_string(), choice.label.clone(), kind));
    }
    options
}

/// A question that belongs to no call of the conversation, such as that of trust, is shown as a call of its own.
struct StandIn {
    connection: Connection,
    thread: acp::SessionId,
    call: acp::ToolCallId,
}

impl StandIn {
    fn show(connection: &Connection, request: &acp::RequestPermissionRequest, title: &str) -> Self {
        let call = request.tool_call.tool_call_id.clone();
        let stand_in = Self { connection: connection.clone(), thread: request.session_id.clone(), call: call.clone() };
        stand_in.send(acp::SessionUpdate::ToolCall(acp::ToolCall::new(call, title)));
        stand_in
    }

    fn send(&self, update: acp::SessionUpdate) {
        _ = self.connection.send_notification(acp::SessionNotification::new(self.thread.clone(), update));
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        let fields = acp::ToolCallUpdateFields::new().status(acp::ToolCallStatus::Completed);
        self.send(acp::SessionUpdate::ToolCallUpdate(acp::ToolCallUpdate::new(self.call.clone(), fields)));
    }
}

/// Asks the editor, and passes on its answer. With no usable answer, a turn of this process stops rather than wait.
pub async fn ask(connection: Connection, session: Session, approval: Approval, request: acp::RequestPermissionRequest) {
    let _stand_in = approval.item.is_none().then(|| StandIn::show(&connection, &request, &approval.title));
    let fault = match connection.send_request(request).block_task().await.map(|response| response.outcome) {
        Ok(RequestPermissionOutcome::Selected(selected)) => {
            let choice = ChoiceId::from(selected.option_id.to_string());
            let answer = AnswerParams {
                session_id: session.id().clone(),
                approval_id: approval.id,
                choice,
                text: None,
                edited: None,
            };
            match session.answer(answer).await {
                Err(Error::Usage(fault)) => Some(fault),
                // Any other failure means that another frontend was first.
                _ => return,
            }
        }
        Ok(_) => None,
        Err(_) if connection.is_incoming_closed() => None,
        Err(error) => Some(error.message),
    };
    if session.view().runs_here {
        if let Some(fault) = fault {
            session.show_error(&Error::failed(format!("The editor gave no usable answer, so the turn stops: {fault}")));
        }
        _ = session.cancel().await;
    }
}
