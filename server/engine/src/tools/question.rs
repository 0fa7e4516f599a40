//! `AskUserQuestion`: the model asks the user to choose.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use tine_model::ToolSpec;
use tine_protocol::{Approval, Choice, ChoiceId, Field, Mode};
use tine_session::{Error, Result, Session, text};
use tine_tools::Workspace;

use super::{Done, Listing, Tool, ToolCall, spec};
use crate::Turn;
use crate::delegated::{self, Reply};

const MAX_QUESTIONS: usize = 8;
/// Each option is picked by one digit.
const MAX_OPTIONS: usize = 9;
const NOBODY: &str = "Nobody is there to answer. Take the most reasonable course, and say what you assumed.";

pub(super) struct AskUserQuestion;

#[derive(Deserialize)]
struct Arguments {
    questions: Vec<Question>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Question {
    question: String,
    #[serde(default)]
    options: Vec<Offer>,
    #[serde(default)]
    multi_select: bool,
}

#[derive(Deserialize)]
struct Offer {
    label: String,
    #[serde(default)]
    description: String,
}

#[async_trait]
impl Tool for AskUserQuestion {
    fn name(&self) -> &'static str {
        "AskUserQuestion"
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let words = json!({ "type": "string" });
        let option =
            json!({ "type": "object", "properties": { "label": words, "description": words }, "required": ["label"] });
        let properties = json!({
            "question": words,
            "header": words,
            "options": { "type": "array", "items": option },
            "multiSelect": { "type": "boolean" },
        });
        let question = json!({ "type": "object", "properties": properties, "required": ["question", "options"] });
        let about = "Ask the user to choose, when the decision is theirs and you cannot work it out. \
                     Give two to four options, the one you recommend first. They can always type another answer.";
        spec(self.name(), about, json!({ "questions": { "type": "array", "items": question } }), &["questions"])
    }

    fn listing(&self, session: &Session) -> Listing {
        Listing::on_demand_if(session.client.has_answerer())
    }

    fn is_harmless(&self) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        let Arguments { questions } = call.arguments()?;
        let count = questions.len();
        if !(1..=MAX_QUESTIONS).contains(&count) || questions.iter().any(|one| one.options.len() > MAX_OPTIONS) {
            let usage = format!("Ask 1 to {MAX_QUESTIONS} questions, each with at most {MAX_OPTIONS} options.");
            return Err(Error::usage(usage));
        }
        if turn.session.mode() == Mode::DontAsk {
            return Ok(Done::error(NOBODY));
        }
        if let Some(reply) = delegated::ask(turn, call, &[]).await? {
            return Ok(answered_by_program(&questions, reply));
        }
        let mut lines = Vec::new();
        let mut given = Vec::new();
        for (index, question) in questions.iter().enumerate() {
            let place = if count > 1 { format!(" ({} of {count})", index + 1) } else { String::new() };
            let Some(answers) = ask(turn, call, question, &place).await? else { return Ok(Done::error(NOBODY)) };
            lines.push(answered(question, &answers));
            given.push(in_one_line(&answers));
        }
        Ok(Done { summary: Some(text::line(&given.join(" · "), 200)), ..Done::ok(lines.join("\n\n")) })
    }
}

fn in_one_line(answers: &[String]) -> String {
    if answers.is_empty() { "(skipped)".to_owned() } else { answers.join("; ") }
}

fn answered(question: &Question, answers: &[String]) -> String {
    format!("{}\nThe user's answer: {}", question.question, in_one_line(answers))
}

/// A program answers by adding `answers` to the input: under each question's text, a label or a list of them.
fn answered_by_program(questions: &[Question], reply: Reply) -> Done {
    let input = match reply {
        Reply::Allowed(input) => Value::Object(input.unwrap_or_default()),
        Reply::Refused(why) => return Done::error(why),
    };
    let line = |question: &Question| {
        let given = &input["answers"][&question.question];
        let labels = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
        answered(question, &labels.iter().filter_map(Value::as_str).map(str::to_owned).collect::<Vec<_>>())
    };
    Done::ok(questions.iter().map(line).collect::<Vec<_>>().join("\n\n"))
}

/// With `multiSelect` the question comes back after each typed answer, until the user is done.
async fn ask(turn: &Turn, call: &ToolCall, question: &Question, place: &str) -> Result<Option<Vec<String>>> {
    let mut picked = Vec::new();
    let mut typed = Vec::new();
    loop {
        let approval = Approval { item: Some(call.item.clone()), ..approval(question, &picked, &typed, place) };
        let Some(answer) = turn.ask(approval).await? else { return Ok(None) };
        picked = answer.picked;
        if answer.choice == ChoiceId::Other {
            let text = answer.text.unwrap_or_default().trim().to_owned();
            if !text.is_empty() && !typed.contains(&text) {
                typed.push(text);
            }
            if question.multi_select || typed.is_empty() {
                continue;
            }
        }
        picked.push(answer.choice);
        let offers = question.options.iter().zip(1..).filter(|(_, number)| picked.contains(&ChoiceId::Number(*number)));
        return Ok(Some(offers.map(|(offer, _)| offer.label.clone()).chain(typed).collect()));
    }
}

fn approval(question: &Question, picked: &[ChoiceId], typed: &[String], place: &str) -> Approval {
    let mut choices = Vec::new();
    let mut lines = Vec::new();
    for (offer, number) in question.options.iter().zip(1..) {
        let label = text::line(&offer.label, 80);
        let mut choice = Choice::new(ChoiceId::Number(number), number.to_string(), &label);
        if question.multi_select {
            choice.set_picked(picked.contains(&choice.id));
        }
        choices.push(choice);
        if !offer.description.trim().is_empty() {
            lines.push(format!("- {}: {}", text::code(label), text::line(&offer.description, 1_000)));
        }
    }
    choices.push(Choice::new(ChoiceId::Other, "o", "Something else…").asking(Field::line("Your answer", "")));
    if question.multi_select {
        lines.push("\nPick any number of them, then Done.".to_owned());
        if !typed.is_empty() {
            lines.push(format!("You have added {}.", text::code(typed.join("; "))));
        }
        choices.push(Choice::new(ChoiceId::Done, "d", "Done"));
    } else {
        choices.push(Choice::new(ChoiceId::Skip, "n", "Skip"));
    }
    let title = format!("{}{place}", text::line(&question.question, 1_000));
    Approval { title, text: lines.join("\n").trim().to_owned(), choices, ..Approval::default() }
}
