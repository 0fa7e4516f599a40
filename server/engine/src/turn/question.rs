//! The question that the user is asked about a call.

use std::borrow::Cow;

use tine_protocol::{Approval, Choice, ChoiceId, Field, FileDiff};
use tine_session::text;

use super::Turn;
use crate::tools::ToolCall;

/// Longer rules are shown in the question's text, not in a choice's label.
const LABEL_CHARACTERS: usize = 48;

pub(super) struct Question<'a> {
    pub call: &'a ToolCall,
    /// Why the user is asked.
    pub reason: &'a str,
    /// Rules that would allow such calls from now on. With none, the call can only be allowed once.
    pub rules: &'a [String],
    pub edit: Option<&'a FileDiff>,
}

impl Question<'_> {
    pub fn approval(&self, turn: &Turn) -> Approval {
        let folder = turn.session.folder();
        let mut title = match self.call.command() {
            Some(_) => "Run this command?".to_owned(),
            None => format!("{}?", tine_tools::title(&self.call.name, &self.call.input, &folder)),
        };
        if turn.parent.is_some() {
            title.insert_str(0, "Subagent: ");
        }
        let mut approval = Approval {
            title,
            text: format!("{}\n\n{}", self.subject(), self.reason).trim().to_owned(),
            item: turn.parent.is_none().then(|| self.call.item.clone()),
            edit: self.edit.cloned(),
            choices: vec![Choice::new(ChoiceId::Once, "y", "Allow once")],
            ..Approval::default()
        };
        if !self.rules.is_empty() {
            self.offer_rules(&mut approval, self.edit.is_some_and(|edit| edit.path.starts_with(&folder)));
        }
        let why = Field::line("What should Tine do instead?", "");
        approval.choices.push(Choice::new(ChoiceId::Deny, "n", "Refuse"));
        approval.choices.push(Choice::new(ChoiceId::Reason, "r", "Refuse and say why…").asking(why));
        revealed(approval)
    }

    /// What would run. An edit is shown as its diff instead.
    fn subject(&self) -> String {
        if let Some(command) = self.call.command() {
            text::block("sh", command)
        } else if self.edit.is_some() {
            String::new()
        } else {
            text::block("json", &serde_json::to_string_pretty(&self.call.input).unwrap_or_default())
        }
    }

    /// Nothing may be granted unseen, so rules that do not fit in a label go in the text.
    fn offer_rules(&self, approval: &mut Approval, edits_the_project: bool) {
        let rules = self.rules.join(", ");
        let mut named = "these rules";
        if rules.contains('\n') {
            approval.text += &format!("\n\nAllowing it for longer adds these rules:\n{}", text::block("text", &rules));
        } else if rules.chars().count() > LABEL_CHARACTERS {
            approval.text += &format!("\n\nAllowing it for longer adds these rules: {}", text::code(&rules));
        } else {
            named = &rules;
        }
        approval.choices.push(Choice::new(ChoiceId::Session, "s", format!("Allow {named} for this session")));
        if edits_the_project {
            approval.choices.push(Choice::new(ChoiceId::Edits, "e", "Allow all edits in this session"));
        }
        let field = Field::line("Rule to save for this project", text::reveal(&rules));
        approval.choices.push(Choice::new(ChoiceId::Always, "a", "Always allow…").asking(field));
    }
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
