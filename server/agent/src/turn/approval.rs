//! Deciding whether a call may run: hooks, rules, and then the user.

use std::borrow::Cow;
use std::sync::Arc;

use tine_config::{Effect, Scope, split_tools};
use tine_protocol::{Approval, Choice, Field, FileDiff, ItemState, Mode};
use tine_store::record::{Answer, Fact};
use tine_tools::{Builtin, Decision, Workspace};

use super::toolbox::{Done, ToolCall};
use super::{Denial, Ending};
use crate::{Error, Result, Turn, extend, lock, memory, text};

/// The workspace to run the call in, or the result of a call that may not run. Hooks may change the call's input.
pub(super) async fn permit(turn: &Arc<Turn>, call: &mut ToolCall) -> Result<Result<Workspace, Done>> {
    let hooked = extend::before_call(turn, call).await?;
    memory::before_edit(turn, call)?;
    let tools = turn.tools()?;
    // A hook can spare a question, but never overrule a deny rule.
    let decision = match (tools.check(&call.name, &call.input), hooked) {
        (Decision::Deny(reason), _) | (_, Some(Decision::Deny(reason))) => Decision::Deny(reason),
        (Decision::Ask { reason, rules }, _) if rules.is_empty() => Decision::Ask { reason, rules },
        (ruled, hooked) => hooked.unwrap_or(ruled),
    };
    let (reason, rules) = match decision {
        Decision::Allow => return Ok(Ok(tools)),
        Decision::Deny(reason) => return Ok(Err(deny(turn, call, reason))),
        Decision::Ask { reason, rules } => (reason, rules),
    };
    match extend::on_permission_request(turn, call, &rules).await? {
        Some(Decision::Deny(reason)) => return Ok(Err(deny(turn, call, reason))),
        Some(Decision::Allow) => {
            return Ok(match tools.check(&call.name, &call.input) {
                Decision::Deny(reason) => Err(deny(turn, call, reason)),
                _ => Ok(tools),
            });
        }
        _ => {}
    }
    let edit = match Builtin::parse(&call.name, &call.input).map(|builtin| builtin?.preview(&tools)).transpose() {
        Ok(edit) => edit.flatten(),
        Err(error) => return Ok(Err(Done::error(error))),
    };
    let edits_inside = edit.as_ref().is_some_and(|edit| edit.path.starts_with(&tools.folder)) && !rules.is_empty();
    let Some(answer) = turn.ask(question(turn, call, &reason, &rules, edit.clone(), edits_inside)).await? else {
        let allow = if rules.is_empty() {
            String::new()
        } else {
            format!(" with --allowedTools {}", text::quote(rules.join(",")))
        };
        let refusal =
            format!("{reason} Nobody is there to approve this call, so it was denied. The user can allow it{allow}.");
        return Ok(Err(deny(turn, call, refusal)));
    };
    let typed = answer.text.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let root = turn.root();
    match (&*answer.choice, typed) {
        ("once", _) => {}
        ("edits", _) => root.set_mode(Mode::AcceptEdits)?,
        ("session", _) => rules.into_iter().try_for_each(|rule| root.set(Fact::Grant(rule)))?,
        ("always", typed) => {
            let config = root.config()?;
            let rules = match typed {
                Some(typed) if typed != text::reveal(&rules.join(", ")) => split_tools(typed),
                _ => rules,
            };
            rules.iter().try_for_each(|rule| config.add_rule(Scope::Local, Effect::Allow, rule))?;
            root.configure()?;
        }
        (_, why) => return Ok(Err(refusal(turn, call, why))),
    }
    call.allowed_edit = edit;
    if let Some(done) = super::confirm_edit(turn, call).await? {
        return Ok(Err(done));
    }
    let mut tools = tools.approved();
    tools.allowed_edit = call.allowed_edit.clone().map(Arc::new);
    Ok(Ok(tools))
}

/// The result of a call that the user refused. Unless they said why, the turn ends.
pub(super) fn refusal(turn: &Turn, call: &ToolCall, why: Option<&str>) -> Done {
    if let Some(why) = why.map(str::trim).filter(|why| !why.is_empty()) {
        return deny(turn, call, format!("The user refused this call, and said: {why}"));
    }
    let denied = deny(turn, call, "The user refused this call. Wait for them to say what to do.".to_owned());
    Done { ending: Some(Ending::Cancelled), ..denied }
}

pub(super) fn deny(turn: &Turn, call: &ToolCall, reason: String) -> Done {
    let ToolCall { name: tool_name, id: tool_use_id, input: tool_input, .. } = call.clone();
    let title = tine_tools::title(&tool_name, &tool_input, &turn.session.folder());
    let denial = Denial { tool_name, tool_use_id, tool_input, title, reason: reason.clone() };
    for turn in std::iter::successors(Some(turn), |turn| turn.parent.as_deref()) {
        lock(&turn.report).denials.push(denial.clone());
    }
    Done { state: ItemState::Denied, ..Done::error(reason) }
}

pub(super) fn question(
    turn: &Turn,
    call: &ToolCall,
    reason: &str,
    rules: &[String],
    edit: Option<FileDiff>,
    edits_inside: bool,
) -> Approval {
    let title = tine_tools::title(&call.name, &call.input, &turn.session.folder());
    let subject = match (call.input.get("command").and_then(|command| command.as_str()), &edit) {
        (Some(command), _) if call.name == "Bash" => text::block("sh", command),
        (_, Some(_)) => String::new(),
        _ => text::block("json", &serde_json::to_string_pretty(&call.input).unwrap_or_default()),
    };
    let choice =
        |id: &str, key: &str, label: &str, field| Choice { id: id.into(), key: key.into(), label: label.into(), field };
    let mut text = format!("{subject}\n\n{reason}").trim().to_owned();
    let mut choices = vec![choice("once", "y", "Allow once", None)];
    if !rules.is_empty() {
        let rules = rules.join(", ");
        // A label has little room, and nothing may be granted unseen.
        let short = rules.chars().count() <= 48 && !rules.contains('\n');
        if rules.contains('\n') {
            text.push_str(&format!("\n\nAllowing it for longer adds these rules:\n{}", text::block("text", &rules)));
        } else if !short {
            text.push_str(&format!("\n\nAllowing it for longer adds these rules: {}", text::code(&rules)));
        }
        let label = format!("Allow {} for this session", if short { &rules } else { "these rules" });
        choices.push(choice("session", "s", &label, None));
        choices.extend(edits_inside.then(|| choice("edits", "e", "Allow all edits in this session", None)));
        let field = Field::line("Rule to save for this project", text::reveal(&rules));
        choices.push(choice("always", "a", "Always allow…", Some(field)));
    }
    choices.push(choice("deny", "n", "Refuse", None));
    choices.push(choice("reason", "r", "Refuse and say why…", Some(Field::line("What should Tine do instead?", ""))));
    let title = if call.name == "Bash" { "Run this command?".to_owned() } else { format!("{title}?") };
    revealed(Approval {
        title: if turn.parent.is_some() { format!("Subagent: {title}") } else { title },
        text,
        item: turn.parent.is_none().then(|| call.item.clone()),
        edit,
        choices,
        ..Approval::default()
    })
}

/// The approval with every character that would hide or reorder text spelled out, so that no frontend has to.
pub(super) fn revealed(mut approval: Approval) -> Approval {
    approval.title = text::reveal(&approval.title).into_owned();
    if let Cow::Owned(text) = text::reveal(&approval.text) {
        approval.text = format!("{text}\n\n**This holds invisible characters.** Each is shown as its code, in ⟨ ⟩.");
    }
    for choice in &mut approval.choices {
        choice.label = text::reveal(&choice.label).into_owned();
    }
    if let Some(edit) = &mut approval.edit {
        edit.label = text::reveal(&edit.label).into_owned();
        // In a file, CRLF is an ordinary line end.
        edit.diff = edit.diff.split("\r\n").map(text::reveal).collect::<Vec<_>>().join("\r\n");
    }
    approval
}

/// Refuses an answer that its turn could not use, while the user can still correct it.
pub(crate) fn check_answer(answer: &Answer) -> Result<()> {
    let rules = answer.text.as_deref().filter(|_| answer.choice == "always").map(split_tools).unwrap_or_default();
    rules.iter().try_for_each(|rule| tine_tools::validate_rule(rule).map(drop).map_err(Error::usage))
}
