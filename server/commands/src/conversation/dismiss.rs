//! `/dismiss`: the row of a menu that does nothing.

use tine_protocol::{MenuRow, Outcome};
use tine_session::Result;

use crate::{Command, Invocation};

pub struct Dismiss;

impl Command for Dismiss {
    const NAME: &str = "dismiss";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(_: &str) -> Result<Self> {
        Ok(Self)
    }

    fn arguments(&self) -> String {
        String::new()
    }

    fn run(self, _: &Invocation) -> Result<Outcome> {
        Ok(Outcome::default())
    }
}

/// Every frontend starts on a menu's first row, so one Enter too many must do no harm there. The row that is put
/// before a destructive one has the same diff, so that the preview is in view from the start.
pub fn with_safe_default(mut outcome: Outcome) -> Outcome {
    if let Some(menu) = &mut outcome.menu
        && let Some(first) = menu.rows.first()
        && first.is_destructive()
    {
        let cancel = MenuRow { diff: first.diff.clone(), ..Dismiss.row("Cancel") };
        menu.rows.insert(0, cancel);
    }
    outcome
}
