//! `/compare` for a round of attempts: each one's code against the base.

use std::path::Path;

use tine_operations::attempts::Standing;
use tine_operations::branches::compare::side;
use tine_operations::branches::report_back::parent;
use tine_protocol::{Action, Outcome};
use tine_session::{Result, Session};

use super::{Keep, wording};
use crate::Command;
use crate::branches::Compare;

pub fn overview(attempts: &[Session]) -> Result<Outcome> {
    let mut standings = Vec::new();
    let mut diffs = Vec::new();
    for attempt in attempts {
        let standing = Standing::read(attempt)?;
        if !standing.files.is_empty() {
            diffs.extend(side(attempt, &parent(attempt)?)?.diffs_from(None, Path::new(&standing.name))?);
        }
        standings.push(standing);
    }
    let heading = if diffs.is_empty() { "No attempt has changed a file." } else { "Each attempt against the base:" };
    Ok(Outcome {
        diffs: (!diffs.is_empty()).then_some(diffs),
        actions: Some(vec![Compare::choosing().action("compare", "Compare two…"), keep_one()]),
        ..Outcome::say(format!("{heading}\n\n{}", wording::list(&standings)))
    })
}

/// For the item that says how a round ended.
pub fn buttons() -> Vec<Action> {
    vec![Compare::default().action("compare", "Compare"), keep_one()]
}

fn keep_one() -> Action {
    Keep::choosing().action("keep", "Keep one…")
}
