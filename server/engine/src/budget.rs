//! `--max-turns` and `--max-budget-usd`.

use std::sync::Arc;

use async_trait::async_trait;
use tine_session::{Error, Result, lock, text};

use crate::turn_hooks::TurnHook;
use crate::{Ending, Turn, tasks};

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    async fn limit_reached(&self, turn: &Arc<Turn>) -> Result<Option<Ending>> {
        let Some((ending, limit)) = reached(turn)? else { return Ok(None) };
        if lock(&turn.report).structured.is_some() {
            return Ok(Some(Ending::Answered));
        }
        // A script learns of it from its result.
        if turn.session.client.abilities.screen {
            turn.session.notice(format!("Stopped at {limit}.")).await?;
        }
        Ok(Some(ending))
    }
}

/// The limit that the turn has reached, with its name.
fn reached(turn: &Turn) -> Result<Option<(Ending, String)>> {
    let options = &turn.session.client.options;
    if options.max_turns.is_none() && options.max_budget_usd.is_none() {
        return Ok(None);
    }
    let report = tasks::with_other_turns(turn.top());
    if let Some(most) = options.max_turns
        && turn.parent.is_none()
        && report.requests >= most
    {
        return Ok(Some((Ending::MaxTurns, format!("`--max-turns {most}`"))));
    }
    let Some(budget) = options.max_budget_usd else { return Ok(None) };
    check_priced(turn, "--max-budget-usd")?;
    let spent = report.total_spent().usd;
    if spent >= budget {
        return Ok(Some((Ending::MaxBudget, format!("`--max-budget-usd`, after {}", text::money(Some(spent))))));
    }
    if report.spent.get(turn.model.name()).is_some_and(|spent| spent.unpriced > 0) {
        return Err(Error::failed(
            "The endpoint reports no usage, so --max-budget-usd cannot be kept. Use --max-turns.",
        ));
    }
    Ok(None)
}

/// Fails if the turn's cost cannot be known, so that `budget` could not be kept.
pub(crate) fn check_priced(turn: &Turn, budget: &str) -> Result<()> {
    if turn.session.model().price.is_some() {
        return Ok(());
    }
    let model = turn.model.name();
    Err(Error::failed(format!(
        "The price of {model} is unknown, so {budget} cannot be kept. Set `price` in its profile."
    )))
}
