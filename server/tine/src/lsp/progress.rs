//! Standard LSP progress for a long request, with a button that stops the session's work.

use tine_protocol::SessionId;
use tine_store::EntryId;
use tower_lsp::Client;
use tower_lsp::lsp_types::*;

use super::Server;

/// Ends when it is dropped.
pub struct Progress {
    client: Client,
    token: ProgressToken,
}

async fn report(client: &Client, token: ProgressToken, progress: WorkDoneProgress) {
    let value = ProgressParamsValue::WorkDone(progress);
    client.send_notification::<notification::Progress>(ProgressParams { token, value }).await;
}

impl Progress {
    /// `None` if the client shows no progress.
    pub async fn begin(server: &Server, session: &SessionId, title: &str) -> Option<Self> {
        server.buffers.capabilities()?.window.as_ref()?.work_done_progress.filter(|&shown| shown)?;
        let token = ProgressToken::String(format!("{session}/{}", EntryId::random()));
        let params = WorkDoneProgressCreateParams { token: token.clone() };
        server.buffers.ask::<request::WorkDoneProgressCreate>(params).await.ok()?;
        let begin = WorkDoneProgressBegin { title: title.to_owned(), cancellable: Some(true), ..Default::default() };
        report(&server.editor, token.clone(), WorkDoneProgress::Begin(begin)).await;
        Some(Self { client: server.editor.clone(), token })
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let (client, token) = (self.client.clone(), self.token.clone());
        tokio::spawn(async move { report(&client, token, WorkDoneProgress::End(Default::default())).await });
    }
}

/// `window/workDoneProgress/cancel`, for which tower-lsp has no method of its own.
pub async fn cancel(server: &Server, params: WorkDoneProgressCancelParams) {
    let ProgressToken::String(token) = params.token else { return };
    let Some(session) = token.split_once('/').and_then(|(id, _)| server.client.opened(&id.into())) else { return };
    let stopped = session.cancel();
    let editor = server.editor.clone();
    tokio::spawn(async move {
        if let Err(error) = stopped.await {
            editor.show_message(MessageType::ERROR, error).await;
        }
    });
}
