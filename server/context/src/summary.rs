//! Asking a model for a summary.

use std::ops::Range;

use tine_store::State;
use tine_store::record::{Note, Topic};

use crate::estimate;
use crate::transcript::{self, Passage};

/// The most of one tool call or output that a summary is written from, when the history is sent as text.
const OUTPUT_TOKENS: u64 = 2_000;

pub const SYSTEM: &str =
    "You write working notes that let a coding agent carry on a conversation it can no longer see.";

/// What to ask for. `tokens` is the most that the summary may take.
pub fn instruction(focus: Option<&str>, tokens: u64) -> String {
    let focus =
        focus.map(|focus| format!("\nThe user asks that the summary focus on this: {focus}")).unwrap_or_default();
    format!(
        "<summary-request>\n\
         Summarize the conversation above for the agent that continues it and will see only your summary. Call no \
         tools. Cover the goal, decisions and their reasons, what was learned about the code, what is done, errors and \
         how they were fixed, and the exact next step. Keep names, paths, commands and numbers exact. The user's own \
         messages, the todo list and the list of changed files are kept apart, so do not repeat them. Long pastes \
         are not, so keep what matters of those, above all any requirements. Follow whatever \
         the instruction files say about compacting or summarizing. Use at most {} words, and write nothing but the \
         summary.{focus}\n\
         </summary-request>",
        tokens / 2
    )
}

/// A part of the history as text, to be folded into a summary a chunk at a time.
pub fn transcript(state: &State, range: Range<usize>) -> String {
    let passages = state.live[range].iter().flat_map(|entry| {
        let passages = transcript::passages(entry, state).into_iter();
        passages.filter(|passage| !transcript::is_dropped(passage, entry, state))
    });
    transcript::join(passages.map(|passage| match passage.speaker {
        "Output" | "Call" => Passage { text: estimate::shorten(&passage.text, OUTPUT_TOKENS), ..passage },
        _ => passage,
    }))
}

/// One step of the fold: the request's text, and the part of `transcript` that it leaves for the next.
///
/// `budget` bounds the request's estimate.
pub fn step<'a>(
    briefing: &[Note],
    so_far: &str,
    transcript: &'a str,
    instruction: &str,
    budget: u64,
) -> (String, &'a str) {
    let memory: Vec<_> = briefing.iter().filter(|note| note.topic == Topic::Memory).map(|note| &*note.text).collect();
    let mut text = String::new();
    let mut section = |tag: &str, body: &str| {
        if !body.is_empty() {
            text.push_str(&format!("<{tag}>\n{body}\n</{tag}>\n"));
        }
        estimate::tokens(&text)
    };
    section("instruction-files", &estimate::shorten(&memory.join("\n\n"), budget / 2));
    let used = section("summary-of-what-came-before", so_far) + estimate::tokens(instruction);
    let chunk = estimate::start(transcript, budget.saturating_sub(used).max(budget / 8).max(64));
    section("conversation", chunk);
    (text + instruction, &transcript[chunk.len()..])
}
