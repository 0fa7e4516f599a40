//! Telling the parent which attempt was kept, and why.

use tine_operations::attempts::Standing;
use tine_operations::branches::compare::side;
use tine_session::{Result, Session, text};
use tine_store::record::{Note, Topic};

use super::wording;

/// How much of the kept attempt's last answer the parent's model gets, and of each other's, in characters.
const OWN_ANSWER: usize = 1_500;
const OTHER_ANSWER: usize = 300;

/// `round` is empty for a branch that is no attempt.
pub fn note(kept: &Session, round: &[Standing], parent: &Session, reason: Option<&str>) -> Result<Note> {
    let name = kept.state().label();
    let why = why(kept, round, reason);
    let mut told = format!("The user kept {name}, whose changes have been applied to this folder. {why}");
    if !round.is_empty() {
        told += &format!("\nThe other attempts were discarded. {}", wording::for_model(round));
    }
    let others = round.iter().map(|standing| &standing.session).filter(|other| other.id() != kept.id());
    for (session, length) in [(kept, OWN_ANSWER)].into_iter().chain(others.map(|other| (other, OTHER_ANSWER))) {
        if let Some(answer) = side(session, parent)?.last_answer() {
            told += &format!("\n{} said: {}", session.state().label(), text::line(answer, length));
        }
    }
    let shown = format!("Kept {}. {why}", text::code(&name));
    Ok(Note::new(Topic::Event, format!("Kept {name}"), told.trim_end()).shown(shown.trim_end()))
}

fn why(kept: &Session, round: &[Standing], reason: Option<&str>) -> String {
    let own = round.iter().find(|standing| standing.session.id() == kept.id());
    let passing = round.iter().filter(|standing| standing.passed() == Some(true)).count();
    let by_check = match own.map(Standing::passed) {
        None => String::new(),
        Some(None) => "It was chosen with no check.".to_owned(),
        Some(Some(false)) => "It was chosen though its check failed.".to_owned(),
        Some(Some(true)) if passing == 1 => "It alone passed the check.".to_owned(),
        Some(Some(true)) => format!("It was chosen among the {passing} that passed the check."),
    };
    let given = reason.map(|reason| format!(" Reason: {}", text::code(reason))).unwrap_or_default();
    format!("{by_check}{given}").trim().to_owned()
}
