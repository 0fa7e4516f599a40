//! The live branch of a transcript as steps.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use tine_model::Block;
use tine_protocol::SessionId;

use super::line::{Boundary, Said};
use super::tasks::Tasks;
use super::tree::{Answer, Body, Tree};
use crate::EntryId;
use crate::record::{Compaction, Note, Prompt, Record, Topic};
use crate::upkeep::import::builder::Builder;
use crate::upkeep::import::{LeftOut, Step};

/// How text begins that the program wrote in the user's name.
const INJECTED: [&str; 4] = ["<system-reminder>", "<ide_", "<local-command-", "[Request interrupted by user"];
/// The same, for text that the model needs in order to follow what came after.
const EVENTS: [&str; 4] = ["<bash-input>", "<bash-stdout>", "<bash-stderr>", "<task-notification>"];

/// What a record in the user's name really is.
enum Typed {
    Prompt(String),
    Command(String),
    Event(String),
    Nothing,
}

fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

fn typed(said: &Said) -> Typed {
    let starts = |text: &str, tags: &[&str]| tags.iter().any(|tag| text.trim_start().starts_with(tag));
    let own: Vec<_> =
        said.texts.iter().map(|text| without_reminders(text)).filter(|text| !starts(text, &INJECTED)).collect();
    let text = own.join("\n\n").trim().to_owned();
    if starts(&text, &["<command-"])
        && let Some(name) = tagged(&text, "command-name")
    {
        Typed::Command(format!("{name} {}", tagged(&text, "command-args").unwrap_or_default()).trim().to_owned())
    } else if starts(&text, &EVENTS) {
        Typed::Event(text)
    } else if text.is_empty() && said.images.is_empty() {
        Typed::Nothing
    } else {
        Typed::Prompt(text)
    }
}

/// Only those that stand on lines of their own: the user may have written about the tag.
fn without_reminders(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, inside)) = rest.split_once("<system-reminder>")
        && (before.trim().is_empty() || before.ends_with('\n'))
        && let Some((_, after)) = inside.split_once("</system-reminder>")
    {
        kept.push_str(before);
        rest = after;
    }
    kept + rest
}

#[derive(Default)]
struct Converter {
    builder: Builder,
    tasks: Tasks,
    /// A slash command, which is a prompt if the model answers it: its record's id and time, and what it expanded to.
    command: Option<(String, i64, Prompt)>,
    boundary: Boundary,
    /// The steps that each record became.
    became: HashMap<String, Vec<EntryId>>,
}

/// `subagents` are by the call that started them.
pub fn steps(mut tree: Tree, subagents: &HashMap<String, SessionId>, left_out: &mut LeftOut) -> Vec<Step> {
    let mut converter = Converter::default();
    for index in tree.path() {
        let node = &mut tree.nodes[index];
        let (uuid, time) = (take(&mut node.uuid), node.time);
        let made = match take(&mut node.body) {
            Body::User(said) => converter.user(&uuid, time, said).into_iter().collect(),
            Body::Meta(said) => {
                if let Some((_, _, prompt)) = &mut converter.command {
                    prompt.attached.push(Note::new(Topic::Skill, prompt.text.clone(), said.texts.join("\n")));
                }
                continue;
            }
            Body::Answer(answer) => converter.answer(time, take(&mut tree.answers[answer]), subagents),
            Body::Boundary(boundary) => {
                converter.boundary = boundary;
                continue;
            }
            Body::Summary(summary) => vec![converter.compaction(&uuid, time, &summary)],
            Body::Other => continue,
        };
        converter.became.insert(uuid, made);
    }
    let abandoned = |body: &Body| matches!(body, Body::User(said) if matches!(typed(said), Typed::Prompt(_)));
    left_out.rewound(tree.nodes.iter().filter(|node| abandoned(&node.body)).count());
    left_out.count("abandoned replies", tree.answers.iter().filter(|answer| !answer.blocks.is_empty()).count());
    converter.builder.steps
}

impl Converter {
    fn user(&mut self, uuid: &str, time: i64, said: Said) -> Option<EntryId> {
        match typed(&said) {
            Typed::Prompt(text) => {
                self.command = None;
                Some(self.builder.prompt(uuid, time, text, said.images, None))
            }
            Typed::Command(text) => {
                self.command = Some((uuid.to_owned(), time, Prompt { text, ..Prompt::default() }));
                None
            }
            Typed::Event(text) => {
                Some(self.builder.push(uuid, time, Record::Note(Note::new(Topic::Event, "Imported", text))))
            }
            Typed::Nothing => {
                // Output of its own shows that the program, not the model, carried the command out.
                self.command.take_if(|_| said.texts.iter().any(|text| text.starts_with("<local-command-std")));
                None
            }
        }
    }

    fn answer(&mut self, time: i64, answer: Answer, subagents: &HashMap<String, SessionId>) -> Vec<EntryId> {
        let Answer { key, model, blocks, results, .. } = answer;
        if blocks.is_empty() {
            return Vec::new();
        }
        if let Some((uuid, time, prompt)) = self.command.take() {
            let id = self.builder.push(&uuid, time, Record::Prompt(prompt));
            self.became.insert(uuid, vec![id]);
        }
        let done: HashSet<_> =
            results.iter().filter(|(_, result)| !result.is_error).map(|(_, result)| &result.call).collect();
        let mut todos = None;
        for block in &blocks {
            if let Block::Call(call) = block
                && done.contains(&call.id)
            {
                todos = self.tasks.apply(call).or(todos);
            }
        }
        let mut made = vec![self.builder.reply(&key, time, &model, blocks)];
        for (time, result) in results {
            let subagent = subagents.get(&result.call).cloned();
            made.extend(self.builder.result(time, result, subagent));
        }
        if let Some(todos) = todos {
            self.builder.push("todos", time, Record::Todos(todos));
        }
        made
    }

    fn compaction(&mut self, uuid: &str, time: i64, summary: &str) -> EntryId {
        let boundary = take(&mut self.boundary);
        let preserved = boundary.preserved_messages.unwrap_or_default().uuids;
        let compaction = Compaction {
            automatic: boundary.trigger.as_deref() == Some("auto"),
            tokens_before: boundary.pre_tokens.unwrap_or(0),
            tokens_after: boundary.post_tokens.unwrap_or(0),
            summary: without_reminders(summary).trim().to_owned(),
            after: preserved.iter().filter_map(|uuid| self.became.get(uuid)).flatten().copied().collect(),
            ..Compaction::default()
        };
        self.command = None;
        self.builder.push(uuid, time, Record::Compaction(Box::new(compaction)))
    }
}
