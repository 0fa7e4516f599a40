//! `tine/branch`: continue a conversation along a second path.

use tine_commands::branches::{branch_buttons, branched_notice};
use tine_operations::branches;
use tine_protocol::{BranchParams, Snapshot};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: BranchParams) -> Result<Snapshot> {
    let session = server.session(&params.session_id).await?;
    let feed = crate::lsp::transport::feed();
    blocking(move || {
        let branched = branches::branch(&session, &params)?;
        let notice = Some(branched_notice(&branched));
        Ok(Snapshot { notice, actions: branch_buttons(&branched), ..feed.follow(&branched.session, None)? })
    })
    .await
}
