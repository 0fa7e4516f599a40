//! Asking before installed packages take much of the disk.

use tine_export::wording;
use tine_operations::branches::worktree::Packages;
use tine_protocol::{Menu, Outcome};
use tine_session::{Error, Result};

use crate::command::Flags;
use crate::{Command, Invocation};

/// Adds the flag that carries the user's answer.
pub(crate) fn flags(flags: Flags, packages: Packages) -> Flags {
    flags.switch("packages", packages == Packages::Copy).switch("no-packages", packages == Packages::Leave)
}

/// `with` makes the same command again, with an answer.
pub(crate) fn ask<C: Command>(call: &Invocation, bytes: u64, with: impl Fn(Packages) -> C) -> Result<Outcome> {
    let size = wording::size(bytes);
    if !call.client.abilities.screen {
        return Err(Error::failed(format!(
            "This would copy {size} of installed packages. Put --packages or --no-packages after /{}.",
            C::NAME
        )));
    }
    let rows = vec![with(Packages::Copy).row("Copy them"), with(Packages::Leave).row("Go on without them")];
    Ok(Menu { title: format!("Copy {size} of installed packages?"), rows }.into())
}
