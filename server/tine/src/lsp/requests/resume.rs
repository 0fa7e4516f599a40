//! `tine/resume`: open a stored session.

use tine_commands::sessions;
use tine_operations::sessions::Wanted;
use tine_protocol::{ResumeParams, Snapshot};
use tine_session::{Error, Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: ResumeParams) -> Result<Snapshot> {
    let wanted = match (params.session_id, params.name, params.pr, params.latest) {
        (Some(id), None, None, None | Some(false)) => Wanted::Id(id.0),
        (None, Some(name), None, None | Some(false)) => Wanted::Name(name),
        (None, None, Some(tine_protocol::PullRequest::Number(number)), None | Some(false)) => {
            Wanted::PullRequest(number.to_string())
        }
        (None, None, Some(tine_protocol::PullRequest::Text(text)), None | Some(false)) => Wanted::PullRequest(text),
        (None, None, None, Some(true)) => Wanted::Latest,
        _ => return Err(Error::usage("Give exactly one of `sessionId`, `name`, `pr` and `latest`.")),
    };
    // An id needs no workspace, even when several are open.
    let known = match &wanted {
        Wanted::Id(id) if params.workspace.is_none() => Some(server.session(&id.as_str().into()).await?),
        _ => None,
    };
    let caller = server.caller(server.folder_for(params.workspace.as_deref(), known.as_ref())?);
    blocking(move || {
        let session = known.map_or_else(|| sessions::find(&caller.client, &caller.folder, &wanted), Ok)?;
        sessions::resume(&caller.feed, &session, &caller.folder, params.at)
    })
    .await
}
