//! A page of the picker.

use std::path::Path;
use std::sync::Arc;

use tine_operations::sessions::{self, Page};
use tine_protocol::{ListParams, Scope, ScopeChoice, SessionList};
use tine_session::{Client, Result};

use super::adopt::Adopt;
use super::{Import, row};
use crate::Command;

pub fn list(client: &Arc<Client>, folder: &Path, params: &ListParams) -> Result<SessionList> {
    let page = sessions::list(&client.host, folder, params)?;
    let scope = params.scope.unwrap_or_default();
    let mut actions = Vec::new();
    if page.is_blank && scope != Scope::Archived {
        actions.push(Import::usual().action("import", "Import from Claude Code and Codex"));
        if page.only_elsewhere && scope != Scope::All {
            actions.push(Adopt::default().action("adopt", "Bring sessions from a folder that was moved"));
        }
    }
    Ok(SessionList {
        sessions: page.sessions.iter().map(row).collect(),
        scopes: scopes(&page),
        cursor: page.cursor,
        warnings: page.warnings,
        actions,
    })
}

fn scopes(page: &Page) -> Vec<ScopeChoice> {
    let choices = [
        Some((Scope::Worktree, if page.in_git { "This worktree" } else { "This folder" }.to_owned())),
        page.git_branch.as_ref().map(|branch| (Scope::Branch, format!("Git branch {branch}"))),
        page.in_git.then(|| (Scope::Repository, "All worktrees".to_owned())),
        Some((Scope::All, "All projects".to_owned())),
        Some((Scope::Archived, "Archived".to_owned())),
    ];
    choices.into_iter().flatten().map(|(id, label)| ScopeChoice { id, label }).collect()
}
