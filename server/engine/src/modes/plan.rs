//! Plan mode: entering it, and the user's review of the plan that ends it.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use tine_model::ToolSpec;
use tine_protocol::{Approval, Choice, ChoiceId, Field, Mode};
use tine_session::{Pending, Result, Session, lock, text};
use tine_store::record::{Fact, Record};
use tine_tools::Workspace;

use crate::delegated::{self, Reply};
use crate::tools::{Done, Listing, Tool, ToolCall, spec};
use crate::{Ending, Turn};

const NAME_LENGTH: usize = 60;

/// The mode that the session had before plan mode.
#[derive(Default)]
struct ModeBefore(Mutex<Option<Mode>>);

pub fn enter_plan_mode(session: &Session) -> Pending<()> {
    if session.mode() != Mode::Plan {
        *lock(&session.part::<ModeBefore>().0) = Some(session.mode());
    }
    session.set_mode(Mode::Plan)
}

pub(crate) struct EnterPlanMode;

#[async_trait]
impl Tool for EnterPlanMode {
    fn name(&self) -> &'static str {
        "EnterPlanMode"
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let about = "Go read-only to plan a large or unclear change before making it. The user reviews the plan.";
        spec(self.name(), about, json!({}), &[])
    }

    fn listing(&self, session: &Session) -> Listing {
        Listing::on_demand_if(session.client.has_answerer())
    }

    fn is_harmless(&self) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, _: &ToolCall, _: &Workspace) -> Result<Done> {
        let session = &turn.session;
        if !session.client.has_answerer() || session.mode() == Mode::DontAsk {
            return Ok(Done::error("Nobody is there to accept a plan, so the mode stays as it is. Go on."));
        }
        enter_plan_mode(session).await?;
        Ok(Done::ok("Plan mode is on."))
    }
}

pub(crate) struct ExitPlanMode;

#[derive(Deserialize)]
struct Arguments {
    plan: String,
}

#[async_trait]
impl Tool for ExitPlanMode {
    fn name(&self) -> &'static str {
        "ExitPlanMode"
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let about =
            "Show the user your finished plan, for them to accept. Write it in Markdown, under a short heading.";
        spec(self.name(), about, json!({ "plan": { "type": "string" } }), &["plan"])
    }

    fn listing(&self, session: &Session) -> Listing {
        Listing::on_demand_if(session.client.has_answerer())
    }

    fn is_harmless(&self) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        let Arguments { plan } = call.arguments()?;
        if turn.session.mode() != Mode::Plan {
            return Ok(Done::error("Plan mode is not on, so there is nothing to leave. Go on with the work."));
        }
        if plan.trim().is_empty() {
            return Ok(Done::error("The plan is empty. Put all of it in `plan`."));
        }
        match delegated::ask(turn, call, &[]).await? {
            None => review(turn, call, &plan).await,
            Some(Reply::Refused(why)) => Ok(not_accepted(Some(why), None)),
            Some(Reply::Allowed(_)) => {
                // The program may have chosen the next mode with its answer.
                let chosen = turn.session.mode();
                accept(&turn.session, &plan, if chosen == Mode::Plan { Mode::Default } else { chosen }).await?;
                Ok(Done::ok("The user accepted the plan.\nCarry it out."))
            }
        }
    }
}

async fn review(turn: &Turn, call: &ToolCall, proposed: &str) -> Result<Done> {
    let before = *lock(&turn.session.part::<ModeBefore>().0);
    // The other two have a choice of their own.
    let way_back = before.filter(|mode| !matches!(mode, Mode::Default | Mode::AcceptEdits));
    let mut plan = proposed.to_owned();
    loop {
        let Some(answer) = turn.ask(approval(call, &plan, way_back)).await? else {
            return Ok(Done::error(
                "Nobody is there to accept it, so plan mode stays on. Give the plan as your answer.",
            ));
        };
        let mut said = answer.text.filter(|text| !text.trim().is_empty());
        // With any other choice, the text is the plan as the user has edited it.
        if answer.choice != ChoiceId::Reason {
            plan = said.take().unwrap_or(plan);
        }
        let edited = (plan != proposed).then_some(plan.as_str());
        let mode = match answer.choice {
            ChoiceId::Accept => Mode::Default,
            ChoiceId::Edits => Mode::AcceptEdits,
            ChoiceId::Back => way_back.unwrap_or_default(),
            ChoiceId::Edit => continue,
            _ => return Ok(not_accepted(said, edited)),
        };
        accept(&turn.session, &plan, mode).await?;
        let how = edited.map_or_else(|| ".".to_owned(), |plan| format!(", as they edited it:\n{plan}\n"));
        let summary = Some(if edited.is_some() { "Edited and accepted" } else { "Accepted" }.to_owned());
        return Ok(Done { summary, ..Done::ok(format!("The user accepted the plan{how}\nCarry it out.")) });
    }
}

/// Unless the user said what to change, the turn ends.
fn not_accepted(said: Option<String>, edited: Option<&str>) -> Done {
    let next = said.as_ref().map_or("Wait for them to say more.".to_owned(), |said| format!("They said: {said}"));
    let edited = edited.map(|plan| format!("\nThey had edited it to:\n{plan}")).unwrap_or_default();
    let done = Done::ok(format!("The user did not accept the plan, so plan mode stays on. {next}{edited}"));
    let summary = said.as_ref().map_or("Not accepted".to_owned(), |said| format!("Not accepted: {said}"));
    Done { summary: Some(text::line(&summary, 200)), ending: said.is_none().then_some(Ending::Cancelled), ..done }
}

/// A session with no name is named after its plan.
async fn accept(session: &Session, plan: &str, mode: Mode) -> Result<()> {
    session.append(Record::Plan(plan.to_owned())).await?;
    session.set_mode(mode).await?;
    *lock(&session.part::<ModeBefore>().0) = None;
    if session.state().facts.name.is_none() {
        session.set(Fact::Name(name(plan))).await?;
    }
    Ok(())
}

fn approval(call: &ToolCall, plan: &str, way_back: Option<Mode>) -> Approval {
    let mut choices = vec![
        Choice::new(ChoiceId::Accept, "y", "Accept, and ask before edits"),
        Choice::new(ChoiceId::Edits, "a", "Accept, and allow edits"),
    ];
    if let Some(mode) = way_back {
        choices.push(Choice::new(ChoiceId::Back, "b", format!("Accept, and go back to {}", mode.name())));
    }
    choices.extend([
        Choice::new(ChoiceId::Edit, "e", "Edit the plan…").asking(Field::document("The plan", plan)),
        Choice::new(ChoiceId::Reason, "r", "Keep planning, and say what to change…")
            .asking(Field::line("What to change", "")),
        Choice::new(ChoiceId::Deny, "n", "Keep planning"),
    ]);
    Approval {
        item: Some(call.item.clone()),
        title: "Accept this plan?".to_owned(),
        text: plan.to_owned(),
        choices,
        edit_choice: Some(ChoiceId::Edit),
        ..Approval::default()
    }
}

/// The first line that says more than `Plan`.
fn name(plan: &str) -> Option<String> {
    let is_markup = |letter: char| letter.is_whitespace() || "#*-:".contains(letter);
    let bare = plan.lines().map(|line| line.trim_matches(is_markup));
    let mut lines = bare.map(|line| line.strip_prefix("Plan:").unwrap_or(line));
    let line = lines.find(|line| line.contains(char::is_alphanumeric) && !line.eq_ignore_ascii_case("plan"))?;
    Some(text::line(line, NAME_LENGTH))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_plan_is_named_by_its_first_telling_line() {
        assert_eq!(super::name("# Plan: Split the parser\r\n1. Read").as_deref(), Some("Split the parser"));
        assert_eq!(super::name("\n## Plan\n\n**拆分解析器**").as_deref(), Some("拆分解析器"));
        assert_eq!(super::name("---\n"), None);
    }
}
