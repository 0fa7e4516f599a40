//! `AskUserQuestion`: the model asks the user to choose.

use serde::Deserialize;
use serde_json::json;
use tine_protocol::{Approval, Field, Mode};

use super::choice;
use crate::turn::{AgentTool, Done, ToolCall, arguments, spec};
use crate::{Error, Result, Turn, text};

const MAX_QUESTIONS: usize = 8;
/// Each option is picked by one digit.
const MAX_OPTIONS: usize = 9;
const NOBODY: &str = "Nobody is there to answer. Take the most reasonable course, and say what you assumed.";

pub(super) const TOOL: AgentTool = AgentTool {
    name: "AskUserQuestion",
    spec: || {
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
        spec("AskUserQuestion", about, json!({ "questions": { "type": "array", "items": question } }), &["questions"])
    },
    deferred: true,
    parallel: false,
    harmless: true,
    run: |turn, call| Box::pin(run(turn, call)),
};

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

async fn run(turn: &Turn, call: &ToolCall) -> Result<Done> {
    let Arguments { questions } = arguments(call)?;
    if !(1..=MAX_QUESTIONS).contains(&questions.len()) || questions.iter().any(|one| one.options.len() > MAX_OPTIONS) {
        return Err(Error::usage(format!(
            "Ask 1 to {MAX_QUESTIONS} questions, each with at most {MAX_OPTIONS} options."
        )));
    }
    if turn.session.mode() == Mode::DontAsk {
        return Ok(Done::error(NOBODY));
    }
    let mut lines = Vec::new();
    for (index, question) in questions.iter().enumerate() {
        let place =
            if questions.len() > 1 { format!(" ({} of {})", index + 1, questions.len()) } else { String::new() };
        let Some(answers) = ask(turn, call, question, &place).await? else { return Ok(Done::error(NOBODY)) };
        let answer = if answers.is_empty() { "(skipped)".to_owned() } else { answers.join("; ") };
        lines.push(format!("{}\nThe user's answer: {answer}", question.question));
    }
    Ok(Done::ok(lines.join("\n\n")))
}

/// With `multiSelect` the question comes back after each pick, until the user is done.
async fn ask(turn: &Turn, call: &ToolCall, question: &Question, place: &str) -> Result<Option<Vec<String>>> {
    let mut picked = Vec::new();
    loop {
        let approval = Approval { item: Some(call.item.clone()), ..approval(question, &picked, place) };
        let Some(answer) = turn.ask(approval).await? else { return Ok(None) };
        let offer = answer.choice.parse::<usize>().ok().and_then(|number| question.options.get(number.checked_sub(1)?));
        let pick = match (offer, &*answer.choice) {
            (Some(offer), _) => offer.label.clone(),
            (None, "other") => answer.text.unwrap_or_default().trim().to_owned(),
            (None, _) => return Ok(Some(picked)),
        };
        match picked.iter().position(|known| *known == pick) {
            _ if pick.is_empty() => continue,
            Some(index) => drop(picked.remove(index)),
            None => picked.push(pick),
        }
        if !question.multi_select {
            return Ok(Some(picked));
        }
    }
}

fn approval(question: &Question, picked: &[String], place: &str) -> Approval {
    let (mut choices, mut lines) = (Vec::new(), Vec::new());
    for (offer, number) in question.options.iter().zip(1..) {
        let (number, label) = (format!("{number}"), text::line(&offer.label, 80));
        let mark = if picked.contains(&offer.label) { "✓ " } else { "" };
        choices.push(choice(&number, &number, &format!("{mark}{label}"), None));
        if !offer.description.trim().is_empty() {
            lines.push(format!("- {}: {}", text::code(label), text::line(&offer.description, 1_000)));
        }
    }
    choices.push(choice("other", "o", "Something else…", Some(Field::line("Your answer", ""))));
    if question.multi_select {
        let chosen = if picked.is_empty() { "nothing".to_owned() } else { text::code(picked.join("; ")) };
        lines.push(format!("\nPick any number of them, then Done. So far: {chosen}."));
        choices.push(choice("done", "d", "Done", None));
    } else {
        choices.push(choice("skip", "n", "Skip", None));
    }
    let title = format!("{}{place}", text::line(&question.question, 1_000));
    Approval { title, text: lines.join("\n").trim().to_owned(), choices, ..Approval::default() }
}
