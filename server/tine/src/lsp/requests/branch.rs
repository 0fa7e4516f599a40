//! `tine/branch`: continue a conversation along a second path.

use tine_agent::{Result, blocking, branches};
use tine_protocol::{BranchParams, Snapshot};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: BranchParams) -> Result<Snapshot> {
    let session = server.session(&params.session_id)?;
    blocking(move || {
        let (branch, told) = branches::branch(&session, &params)?;
        Ok(Snapshot { notice: Some(told), ..branch.follow(None)? })
    })
    .await
}
