//! Plan mode, and what the model and the user are told of the other modes.

use serde::Deserialize;
use serde_json::json;
use tine_protocol::{Action, Approval, Document, Field, Mode, Outcome};
use tine_store::record::{Note, Record};

use super::{change, choice, standing};
use crate::commands::Invocation;
use crate::turn::{AgentTool, Done, ToolCall, arguments, spec};
use crate::{Ending, Error, Result, Session, Turn, lock, sessions, text};

const NAME_LENGTH: usize = 60;

pub(super) const ENTER: AgentTool = AgentTool {
    name: "EnterPlanMode",
    spec: || {
        let about = "Go read-only to plan a large or unclear change before making it. The user reviews the plan.";
        spec("EnterPlanMode", about, json!({}), &[])
    },
    deferred: true,
    parallel: false,
    harmless: true,
    run: |turn, _| {
        Box::pin(async move {
            if !can_ask(&turn.session) {
                return Ok(Done::error("Nobody is there to accept a plan, so the mode stays as it is. Go on."));
            }
            enter(&turn.session).map(|()| Done::ok("Plan mode is on."))
        })
    },
};

pub(super) const EXIT: AgentTool = AgentTool {
    name: "ExitPlanMode",
    spec: || {
        let about =
            "Show the user your finished plan, for them to accept. Write it in Markdown, under a short heading.";
        spec("ExitPlanMode", about, json!({ "plan": { "type": "string" } }), &["plan"])
    },
    deferred: true,
    parallel: false,
    harmless: true,
    run: |turn, call| Box::pin(review(turn, call)),
};

fn can_ask(session: &Session) -> bool {
    !session.agent.options.scripted && session.mode() != Mode::DontAsk
}

fn enter(session: &Session) -> Result<()> {
    if session.mode() != Mode::Plan {
        *lock(&session.work.mode_before_plan) = Some(session.mode());
    }
    session.set_mode(Mode::Plan)
}

async fn review(turn: &Turn, call: &ToolCall) -> Result<Done> {
    #[derive(Deserialize)]
    struct Arguments {
        plan: String,
    }
    let (session, proposed) = (&turn.session, arguments::<Arguments>(call)?.plan);
    if session.mode() != Mode::Plan {
        return Ok(Done::error("Plan mode is not on, so there is nothing to leave. Go on with the work."));
    } else if proposed.trim().is_empty() {
        return Ok(Done::error("The plan is empty. Put all of it in `plan`."));
    }
    let before = lock(&session.work.mode_before_plan).filter(|mode| !matches!(mode, Mode::Default | Mode::AcceptEdits));
    let mut plan = proposed.clone();
    let mode = loop {
        let Some(answer) = turn.ask(approval(call, &plan, before)).await? else {
            return Ok(Done::error(
                "Nobody is there to accept it, so plan mode stays on. Give the plan as your answer.",
            ));
        };
        let mut said = answer.text.filter(|text| !text.trim().is_empty());
        // With any other choice, the text is the plan as the user has edited it.
        if answer.choice != "reason" {
            plan = said.take().unwrap_or(plan);
        }
        match &*answer.choice {
            "accept" => break Mode::Default,
            "edits" => break Mode::AcceptEdits,
            "back" => break before.unwrap_or_default(),
            "edit" => {}
            _ => {
                let edited = if plan == proposed { String::new() } else { format!("\nThey had edited it to:\n{plan}") };
                let next =
                    said.as_ref().map_or("Wait for them to say more.".to_owned(), |said| format!("They said: {said}"));
                let done = Done::ok(format!("The user did not accept the plan, so plan mode stays on. {next}{edited}"));
                return Ok(Done { ending: said.is_none().then_some(Ending::Cancelled), ..done });
            }
        }
    };
    session.append(Record::Plan(plan.clone()))?;
    session.set_mode(mode)?;
    *lock(&session.work.mode_before_plan) = None;
    if session.state().facts.name.is_none()
        && let Some(name) = name(&plan)
        && let Err(error) = sessions::rename(&turn.session, &name)
    {
        session.notice(format!("The session is not named after its plan. {error}"))?;
    }
    let how = if plan == proposed { ".".to_owned() } else { format!(", as they edited it:\n{plan}\n") };
    Ok(Done::ok(format!("The user accepted the plan{how}\nCarry it out.")))
}

fn approval(call: &ToolCall, plan: &str, before: Option<Mode>) -> Approval {
    let mut choices = vec![
        choice("accept", "y", "Accept, and ask before edits", None),
        choice("edits", "a", "Accept, and allow edits", None),
    ];
    choices.extend(before.map(|mode| choice("back", "b", &format!("Accept, and go back to {}", mode.name()), None)));
    choices.push(choice("edit", "e", "Edit the plan…", Some(Field::lines("The plan", plan))));
    choices.push(choice(
        "reason",
        "r",
        "Keep planning, and say what to change…",
        Some(Field::line("What to change", "")),
    ));
    choices.push(choice("deny", "n", "Keep planning", None));
    let (item, title) = (Some(call.item.clone()), "Accept this plan?".to_owned());
    Approval {
        item,
        title,
        text: plan.to_owned(),
        choices,
        edit_choice: Some("edit".to_owned()),
        ..Approval::default()
    }
}

/// The first line that says more than `Plan`.
fn name(plan: &str) -> Option<String> {
    let bare =
        plan.lines().map(|line| line.trim_matches(|letter: char| letter.is_whitespace() || "#*-:".contains(letter)));
    let mut lines = bare.map(|line| line.strip_prefix("Plan:").unwrap_or(line));
    let line = lines.find(|line| line.contains(char::is_alphanumeric) && !line.eq_ignore_ascii_case("plan"))?;
    Some(text::line(line, NAME_LENGTH))
}

pub(super) async fn command(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let accepted = session.state().standing.plan.clone();
    match call.text() {
        Some("show" | "open") => {
            let text = accepted.ok_or_else(|| Error::failed("No plan has been accepted here. /plan starts one."))?;
            let document = Document { title: "Plan".to_owned(), language: "markdown".to_owned(), text };
            Ok(Outcome { documents: Some(vec![document]), ..Outcome::default() })
        }
        Some(typed) => {
            let prompt = session.prepare(typed.to_owned(), Vec::new()).await?;
            enter(session)?;
            session.submit(prompt, !call.agent.options.scripted)?;
            Ok(Outcome::default())
        }
        None => {
            enter(session)?;
            let actions = accepted.map(|_| vec![Action::new("open", "Show the last plan", "/plan show")]);
            Ok(Outcome { actions, ..Outcome::say("Plan mode is on: Tine only reads until you accept a plan.") })
        }
    }
}

pub(super) fn note(session: &Session) -> Option<Note> {
    let now = match super::mode(session) {
        Mode::Plan if session.work.role.get().is_some() => {
            Some("You can only read: edits and writing commands are refused.")
        }
        Mode::Plan if session.agent.options.scripted => {
            Some("Plan mode is on: you can only read. Study the code, then give a concrete plan as your answer.")
        }
        Mode::Plan => Some(
            "Plan mode is on: you can only read. Study the code, ask what is unclear, then present a concrete plan: call \
             UseTool with name ExitPlanMode and input {\"plan\": MARKDOWN}, starting with a short heading. A plain question \
             needs no plan.",
        ),
        Mode::Auto if tine_tools::sandbox::available() => {
            Some("The mode is auto: commands run in a sandbox, with no network and no writes outside the project.")
        }
        Mode::DontAsk => {
            Some("The mode is dontAsk: a call that no rule allows is refused, and the user is asked nothing.")
        }
        _ => None,
    };
    standing(
        session,
        "Mode",
        now.map(Into::into),
        "The earlier mode is off. You can edit files and run commands as usual.",
    )
}

pub(super) fn explain_auto(session: &Session) -> Result<()> {
    if session.mode() != Mode::Auto || session.work.role.get().is_some() {
        return Ok(());
    }
    if !session.state().facts.work.auto_explained {
        change(session, |work| Ok(std::mem::replace(&mut work.auto_explained, true)))?;
        session.notice(
            "Mode `auto` differs from Claude Code's: no classifier judges calls. Edits inside the project go ahead, \
             commands run in a sandbox with no network and no writes outside the project, and anything more asks.",
        )?;
    }
    let missing = "There is no sandbox here, so mode `auto` asks before commands. It needs Linux and a working `bwrap` \
                   (bubblewrap).";
    session.warn_once((!tine_tools::sandbox::available()).then(|| missing.to_owned()))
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
