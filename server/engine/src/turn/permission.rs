//! Deciding whether a call may run: hooks, rules, and then the user.

use std::sync::Arc;

use tine_config::{Effect, Scope, split_tools};
use tine_protocol::{ChoiceId, ItemState, Mode};
use tine_session::{Result, lock, text};
use tine_store::record::{Answer, Fact};
use tine_tools::{Decision, Workspace};

use super::question::Question;
use super::{Denial, Ending, Turn, amendments};
use crate::tools::{Done, Tool, ToolCall};
use crate::turn_hooks::HOOKS;

const FILE_CHANGED: &str = "The file changed while you were asked. This is what the edit would do now.";

pub(super) enum Permit {
    /// The call runs in this workspace, whose policy it was checked against.
    Granted(Workspace),
    /// This is its result.
    Refused(Box<Done>),
}

/// What the hooks say of a call, whose input they may change. It comes before [`decide`].
pub(crate) async fn ask_hooks(turn: &Arc<Turn>, call: &mut ToolCall) -> Result<Option<Decision>> {
    let mut decision = None;
    for hook in HOOKS {
        decision = decision.or(hook.before_call(turn, call).await?);
    }
    Ok(decision)
}

/// A hook can spare a question that a rule could have spared. It never overrules a deny rule.
pub(crate) fn decide(call: &ToolCall, workspace: &Workspace, by_hooks: Option<Decision>) -> Decision {
    match (workspace.check(&call.name, &call.input), by_hooks) {
        (Decision::Deny(reason), _) | (_, Some(Decision::Deny(reason))) => Decision::Deny(reason),
        (Decision::Ask { reason, rules }, _) if rules.is_empty() => Decision::Ask { reason, rules },
        (by_rules, by_hooks) => by_hooks.unwrap_or(by_rules),
    }
}

pub(super) async fn permit(turn: &Arc<Turn>, tool: &dyn Tool, call: &mut ToolCall) -> Result<Permit> {
    let (workspace, decision) = screen(turn, call).await?;
    Ok(match decision {
        Decision::Allow => Permit::Granted(workspace),
        Decision::Deny(reason) => Permit::Refused(deny(turn, call, reason).into()),
        Decision::Ask { reason, rules } => match ask_user(turn, tool, call, &workspace, &reason, rules).await? {
            Some(refusal) => Permit::Refused(refusal.into()),
            None => Permit::Granted(workspace.approved()),
        },
    })
}

/// All that is decided without the user, and the workspace whose rules decided it.
pub(super) async fn screen(turn: &Arc<Turn>, call: &mut ToolCall) -> Result<(Workspace, Decision)> {
    let by_hooks = ask_hooks(turn, call).await?;
    let workspace = turn.workspace()?;
    let decision = decide(call, &workspace, by_hooks);
    let Decision::Ask { rules, .. } = &decision else { return Ok((workspace, decision)) };
    for hook in HOOKS {
        let Some(answer) = hook.before_asking(turn, call, rules).await? else { continue };
        // The hook may have changed the input, so the deny rules look again.
        match (workspace.check(&call.name, &call.input), answer) {
            (_, Decision::Deny(reason)) | (Decision::Deny(reason), _) => {
                return Ok((workspace, Decision::Deny(reason)));
            }
            (_, Decision::Allow) => return Ok((workspace, Decision::Allow)),
            (_, Decision::Ask { .. }) => {}
        }
    }
    Ok((workspace, decision))
}

/// `None` if the user allows the call. Otherwise its result.
pub(super) async fn ask_user(
    turn: &Turn,
    tool: &dyn Tool,
    call: &mut ToolCall,
    workspace: &Workspace,
    reason: &str,
    rules: Vec<String>,
) -> Result<Option<Done>> {
    let edit = tool.preview(call, workspace)?;
    let question = Question { call, reason, rules: &rules, edit: edit.as_ref() };
    let Some(answer) = turn.ask(question.approval(turn)).await? else {
        let mut refusal =
            format!("{reason} Nobody is there to approve this call, so it was denied. The user can allow it");
        if !rules.is_empty() {
            refusal.push_str(&format!(" with --allowedTools {}", text::quote(rules.join(","))));
        }
        return Ok(Some(deny(turn, call, refusal + ".")));
    };
    let root = turn.root();
    match answer.choice {
        ChoiceId::Once => {}
        ChoiceId::Edits => root.set_mode(Mode::AcceptEdits).await?,
        ChoiceId::Auto => root.set_mode(Mode::Auto).await?,
        ChoiceId::Session => {
            for rule in rules {
                root.set(Fact::Grant(rule)).await?;
            }
        }
        ChoiceId::Always => {
            let config = root.config()?;
            for rule in edited_rules(&answer, rules) {
                config.add_rule(Scope::Local, Effect::Allow, &rule)?;
            }
            root.configure().await?;
        }
        _ => return Ok(Some(refused_by_user(turn, call, &answer))),
    }
    amendments::note(turn, call, edit.as_ref(), &answer);
    call.allowed_edit = edit;
    confirm_edit(turn, tool, call).await
}

/// The offered rules are shown with their invisible characters spelled out, so text that is unchanged means them.
fn edited_rules(answer: &Answer, offered: Vec<String>) -> Vec<String> {
    match typed(answer) {
        Some(typed) if typed != text::reveal(&offered.join(", ")) => split_tools(typed),
        _ => offered,
    }
}

fn typed(answer: &Answer) -> Option<&str> {
    answer.text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// An approval is for the lines that the user saw. If the file has changed so that the edit would change others, they
/// are asked again. `None` if the call may run. Otherwise its result.
pub(super) async fn confirm_edit(turn: &Turn, tool: &dyn Tool, call: &mut ToolCall) -> Result<Option<Done>> {
    while let Some(allowed) = &call.allowed_edit {
        let workspace = turn.workspace()?;
        let fresh = match tool.preview(call, &workspace)? {
            Some(fresh) if !fresh.is_same_change(allowed) => fresh,
            _ => break,
        };
        // A link may lead to another file by now.
        if let Decision::Deny(reason) = workspace.check(&call.name, &call.input) {
            return Ok(Some(deny(turn, call, reason)));
        }
        let question = Question { call, reason: FILE_CHANGED, rules: &[], edit: Some(&fresh) };
        match turn.ask(question.approval(turn)).await? {
            Some(answer) if answer.choice == ChoiceId::Once => {
                amendments::note(turn, call, Some(&fresh), &answer);
                call.allowed_edit = Some(fresh);
            }
            Some(answer) => return Ok(Some(refused_by_user(turn, call, &answer))),
            None => return Ok(Some(Done::error("The file changed after the edit was approved. Read it again."))),
        }
    }
    Ok(None)
}

/// Unless the user said why, the turn ends.
fn refused_by_user(turn: &Turn, call: &ToolCall, answer: &Answer) -> Done {
    if let Some(why) = typed(answer) {
        let denied = deny(turn, call, format!("The user refused this call, and said: {why}"));
        return Done { summary: Some(text::line(why, 200)), ..denied };
    }
    let denied = deny(turn, call, "The user refused this call. Wait for them to say what to do.".to_owned());
    Done { ending: Some(Ending::Cancelled), ..denied }
}

/// Adds the denial to the report of this turn, and of those that it works for.
pub(super) fn deny(turn: &Turn, call: &ToolCall, reason: String) -> Done {
    let denial = Denial {
        tool_name: call.name.clone(),
        tool_use_id: call.id.clone(),
        tool_input: call.input.clone(),
        title: tine_tools::title(&call.name, &call.input, &turn.session.folder()),
        reason: reason.clone(),
    };
    for turn in turn.and_parents() {
        lock(&turn.report).denials.push(denial.clone());
    }
    Done { state: ItemState::Denied, ..Done::error(reason) }
}
