//! Running a call that holds several changes. Each passes hooks and rules as an ordinary Edit or Write, the user is asked
//! once, and nothing is written unless all of them can be.

use std::sync::Arc;

use tine_protocol::{FileDiff, ItemState};
use tine_session::{Error, Result};
use tine_store::record::OtherFile;
use tine_tools::{BuiltinCall, ChangeSet, Decision, Output, Part, Workspace};
use tokio::sync::OnceCell;

use super::{Turn, calls, permission};
use crate::tools::{Done, FileChange, ToolCall};
use crate::turn_hooks::HOOKS;

/// A part that no hook or rule has refused.
struct Screened {
    call: ToolCall,
    /// The index of its file in the change set.
    file: usize,
    decision: Decision,
}

pub(super) async fn run(turn: &Arc<Turn>, call: &ToolCall, parts: Vec<Part>, on_disk: &OnceCell<()>) -> Result<Done> {
    let mut changes = ChangeSet::default();
    let mut screened = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let input = changes.input_of(part, &turn.workspace()?).await.map_err(unchanged)?;
        let id = Part::id(&call.id, index);
        let mut call = ToolCall { item: call.item.clone(), id, name: part.name.into(), input, ..ToolCall::default() };
        if let Some(refusal) = calls::refusal(turn, &call)? {
            return Err(unchanged(refusal));
        }
        let (workspace, decision) = permission::screen(turn, &mut call).await?;
        if let Decision::Deny(reason) = decision {
            return Ok(saying_unchanged(permission::deny(turn, &call, reason)));
        }
        let file = changes.add(part, &call.input, &workspace).map_err(unchanged)?;
        screened.push(Screened { call, file, decision });
    }

    let mut diffs = changes.preview(&turn.workspace()?).await.map_err(unchanged)?;
    let is_asked = screened.iter().any(|part| part.decision != Decision::Allow);
    if is_asked {
        if let Some(refusal) = ask(turn, &screened, &changes, &mut diffs).await? {
            return Ok(saying_unchanged(refusal));
        }
        let now = changes.preview(&turn.workspace()?).await.map_err(unchanged)?;
        if let Some((_, shown)) = now.iter().zip(&diffs).find(|(now, shown)| !now.is_same_change(shown)) {
            return Err(unchanged(format!("{} changed while the user was asked. Read it again.", shown.label)));
        }
    }

    on_disk.get_or_try_init(|| turn.session.sync()).await?;
    calls::announce_changes(turn, &diffs.iter().map(|diff| diff.path.clone()).collect::<Vec<_>>()).await?;
    let written = write(turn, &screened, &changes, &diffs, is_asked).await?;
    report(turn, &screened, &diffs, written).await
}

fn unchanged(cause: String) -> Error {
    Error::failed(format!("{cause} No file was changed."))
}

fn saying_unchanged(mut refusal: Done) -> Done {
    refusal.output.text.push_str(" No file was changed.");
    refusal
}

/// Puts one question for all the parts. `None` if the user allows them, and then `diffs` are what they saw last.
async fn ask(turn: &Turn, parts: &[Screened], changes: &ChangeSet, diffs: &mut [FileDiff]) -> Result<Option<Done>> {
    let mut asked = Vec::new();
    let mut all_reasons = Vec::new();
    let mut all_rules = Vec::new();
    let mut rules_suffice = true;
    for part in parts {
        let Decision::Ask { reason, rules } = &part.decision else { continue };
        asked.push(part);
        add_new(&mut all_reasons, reason.as_str());
        rules.iter().for_each(|rule| add_new(&mut all_rules, rule.clone()));
        rules_suffice &= !rules.is_empty();
    }
    if !rules_suffice {
        all_rules.clear();
    }
    let Some((first, others)) = asked.split_first() else { return Ok(None) };
    let mut call = ToolCall { other_edits: diffs.to_vec(), ..first.call.clone() };
    call.other_edits.remove(first.file);
    let tool = FileChange(changes.call(first.file));
    let reason = all_reasons.join(" ");
    let refusal = permission::ask_user(turn, &tool, &mut call, &turn.workspace()?, &reason, all_rules).await?;
    if let Some(allowed) = call.allowed_edit {
        diffs[first.file] = allowed;
    }
    if let Some(refusal) = &refusal
        && refusal.state == ItemState::Denied
    {
        for part in others {
            permission::deny(turn, &part.call, "It was part of the same call.".to_owned());
        }
    }
    Ok(refusal)
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, value: T) {
    if !list.contains(&value) {
        list.push(value);
    }
}

/// Writes the files. If one fails, as on a full disk, those before it are put back. Returns the index and result of
/// each that stays changed, and then of the one that failed.
async fn write(
    turn: &Arc<Turn>,
    parts: &[Screened],
    changes: &ChangeSet,
    diffs: &[FileDiff],
    is_asked: bool,
) -> Result<Vec<(usize, Done)>> {
    let mut firsts: Vec<_> = parts.iter().collect();
    // A moved file is deleted only once it is in its new place.
    firsts.sort_by_key(|part| (diffs[part.file].after.is_none(), part.file));
    firsts.dedup_by_key(|part| part.file);
    let workspace = turn.workspace()?;
    let mut written = Vec::new();
    let mut reversals = Vec::new();
    for part in firsts {
        let reversal = changes.reverse(part.file, &workspace);
        let mut call = part.call.clone();
        call.allowed_edit = is_asked.then(|| diffs[part.file].clone());
        let tool = FileChange(changes.call(part.file));
        let done = calls::as_result(calls::run_until_settled(turn, &tool, &mut call, &workspace).await)?;
        if done.output.is_error {
            let restored = take_back(turn, reversals, &workspace).await?;
            written.retain(|(file, _)| !restored.contains(file));
            written.push((part.file, done));
            break;
        }
        written.push((part.file, done));
        reversals.extend(reversal.ok().map(|reversal| (part, reversal)));
    }
    Ok(written)
}

/// Returns the indexes of the files that are as they were. One that something else has changed since is left alone.
async fn take_back(
    turn: &Arc<Turn>,
    reversals: Vec<(&Screened, BuiltinCall)>,
    workspace: &Workspace,
) -> Result<Vec<usize>> {
    let mut restored = Vec::new();
    for (part, reversal) in reversals.into_iter().rev() {
        let mut call = part.call.clone();
        let done = calls::as_result(calls::run_until_settled(turn, &FileChange(reversal), &mut call, workspace).await)?;
        if !done.output.is_error {
            restored.push(part.file);
        }
    }
    Ok(restored)
}

/// Lets the hooks see each part's result, and joins the results. The hooks come after every write, since a formatter
/// would change the lines that later parts look for.
async fn report(turn: &Arc<Turn>, parts: &[Screened], diffs: &[FileDiff], written: Vec<(usize, Done)>) -> Result<Done> {
    let is_unchanged = |index: &usize| written.iter().all(|(file, _)| file != index);
    let unchanged: Vec<_> = (0..diffs.len()).filter(is_unchanged).map(|index| diffs[index].label.as_str()).collect();
    let has_changed_any = written.iter().any(|(_, done)| !done.output.is_error);
    let mut whole = Done::ok("");
    let mut lines = Vec::new();
    for (file, done) in written {
        for part in parts.iter().filter(|part| part.file == file) {
            let mut shown = Done::from(done.output.clone());
            for hook in HOOKS {
                hook.after_call(turn, &part.call, &mut shown).await?;
            }
            add_new(&mut lines, shown.output.text);
            shown.notes.into_iter().for_each(|note| add_new(&mut whole.notes, note));
            whole.instructions.extend(shown.instructions);
        }
        let Output { is_error, diff, touched, seen, .. } = done.output;
        whole.output.is_error = is_error;
        whole.state = done.state;
        whole.ending = done.ending;
        if let Some(diff) = diff {
            whole.output.diff.get_or_insert_default().push_str(&diff);
        }
        if whole.output.touched.is_none() {
            whole.output.touched = touched;
            whole.output.seen = seen;
        } else if let Some(file) = touched {
            whole.other_files.push(OtherFile { file, stamp: seen.map(|seen| seen.stamp) });
        }
    }
    if !has_changed_any {
        lines.push("No file was changed.".to_owned());
    } else if !unchanged.is_empty() {
        lines.push(format!("Not changed: {}.", unchanged.join(", ")));
    }
    whole.output.text = lines.join("\n");
    Ok(whole)
}
