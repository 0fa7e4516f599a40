//! `--max-turns`, `--max-budget-usd`, and a subagent's limit of requests.

use super::script;
use crate::{Ending, Error, Report, Result, Turn, lock, text};

/// The turn that the user started, for which `turn` works.
pub(super) fn top(turn: &Turn) -> &Turn {
    turn.parent.as_deref().map_or(turn, top)
}

pub(super) fn reached(turn: &Turn) -> Result<Option<Ending>> {
    let (session, options) = (&turn.session, &turn.session.agent.options);
    let (requests, answered) = {
        let report = lock(&turn.report);
        (report.requests, report.structured.is_some())
    };
    if session.work.role.get().is_some_and(|role| requests >= role.max_requests()) {
        return Ok(Some(Ending::MaxTurns));
    } else if options.max_turns.is_none() && options.max_budget_usd.is_none() {
        return Ok(None);
    }
    let own = lock(&top(turn).report).clone();
    let whole: Report = script::with_others(turn.root(), Some(top(turn)), own);
    let spent = whole.total_spent();
    let (ending, limit) = match (options.max_turns, options.max_budget_usd) {
        (Some(most), _) if turn.parent.is_none() && whole.requests >= most => {
            (Ending::MaxTurns, format!("`--max-turns {most}`"))
        }
        (_, Some(_)) if session.terms().price.is_none() => return Err(unpriced(turn, "--max-budget-usd")),
        (_, Some(most)) if spent.usd >= most => {
            (Ending::MaxBudget, format!("`--max-budget-usd`, after {}", text::money(Some(spent.usd))))
        }
        (_, Some(_)) if whole.spent.get(turn.model.name()).is_some_and(|spent| spent.unpriced > 0) => {
            return Err(Error::failed(
                "The endpoint reports no usage, so --max-budget-usd cannot be kept. Use --max-turns.",
            ));
        }
        _ => return Ok(None),
    };
    if answered {
        return Ok(Some(Ending::Answered));
    } else if !options.scripted {
        session.notice(format!("Stopped at {limit}."))?;
    }
    Ok(Some(ending))
}

pub(super) fn unpriced(turn: &Turn, what: &str) -> Error {
    Error::failed(format!(
        "The price of {} is unknown, so {what} cannot be kept. Set `price` in its profile.",
        turn.model.name()
    ))
}
