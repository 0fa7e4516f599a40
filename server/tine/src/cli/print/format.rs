//! The three output formats. The JSON ones have Claude Code's field names, so that scripts written for it work.

use std::collections::HashMap;
use std::time::Instant;

use serde_json::{Map, Value, json};
use tine_engine::tools::unwrapped;
use tine_engine::{Ending, Report};
use tine_model::{Block, Stop, Usage};
use tine_session::{Event, Result, Session, blocking};
use tine_store::record::Record;
use tine_store::{Entry, Family};
use tine_tools::Part;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::cli::arguments::Format;
use crate::cli::output;

pub struct Printer {
    format: Format,
    verbose: bool,
    started: Instant,
    session: Option<Session>,
    events: Option<UnboundedReceiver<Event>>,
    activity: String,
    /// By the id of each running call that was shown as several, their ids.
    shown_as: HashMap<String, Vec<String>>,
}

fn usage(usage: Usage) -> Value {
    json!({
        "input_tokens": usage.input,
        "cache_creation_input_tokens": usage.cache_write,
        "cache_read_input_tokens": usage.cache_read,
        "output_tokens": usage.output,
    })
}

/// In the words of Anthropic's API. A reply that was interrupted has none.
fn stop_reason(reply: &tine_model::Reply) -> Option<&'static str> {
    match reply.stop {
        Stop::Length => Some("max_tokens"),
        Stop::Refusal => Some("refusal"),
        Stop::Pause => Some("pause_turn"),
        Stop::Interrupted => None,
        Stop::End if reply.calls().next().is_some() => Some("tool_use"),
        Stop::End => Some("end_turn"),
    }
}

impl Printer {
    pub fn new(format: Format, verbose: bool) -> Self {
        Self {
            format,
            verbose,
            started: Instant::now(),
            session: None,
            events: None,
            activity: String::new(),
            shown_as: HashMap::new(),
        }
    }

    pub async fn start(&mut self, session: &Session) -> Result<()> {
        self.session = Some(session.clone());
        self.events = Some(session.subscribe());
        if self.format != Format::StreamJson {
            return Ok(());
        }
        let reader = session.clone();
        let state = blocking(move || tine_engine::measured(&reader)).await?;
        let info = tine_commands::view::info(&session.view());
        let servers = tine_commands::mcp_status(session).into_iter();
        let servers = servers.map(|(name, status)| json!({ "name": name, "status": status }));
        let commands = tine_commands::table::all().filter(|command| !command.about.is_empty());
        self.event(json!({
            "type": "system",
            "subtype": "init",
            "cwd": info.folder,
            "model": info.model,
            "tools": state.carried.setup.tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
            "mcp_servers": servers.collect::<Vec<_>>(),
            "permissionMode": info.mode,
            "slash_commands": commands.map(|command| command.name).collect::<Vec<_>>(),
            "tine_version": env!("CARGO_PKG_VERSION"),
        }))
    }

    /// The command has moved on to another session, whose id is the one to report.
    pub fn switch(&mut self, session: Session) {
        self.session = Some(session);
    }

    /// Prints what is appended while `work` runs.
    pub async fn follow<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let Some(mut events) = self.events.take() else { return work.await };
        let mut work = std::pin::pin!(work);
        loop {
            tokio::select! {
                biased;
                Some(event) = events.recv() => self.hear(&event)?,
                result = &mut work => {
                    while let Ok(event) = events.try_recv() {
                        self.hear(&event)?;
                    }
                    return result;
                }
            }
        }
    }

    /// The session that is being run, once there is one.
    pub fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    fn hear(&mut self, event: &Event) -> Result<()> {
        match (event, &self.session) {
            (Event::Appended(entry), _) => return self.entry(entry),
            (Event::DraftChanged, Some(session)) if session.view().activity() != self.activity => {
                self.activity = session.view().activity().to_owned();
                if !self.activity.is_empty() {
                    output::warn(&self.activity);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn event(&self, mut event: Value) -> Result<()> {
        let session = self.session.as_ref();
        event["session_id"] =
            session.map(|session| session.state().facts.alias.clone().unwrap_or(session.id().0.clone())).into();
        event["uuid"] = Family::generate().new_session().0.into();
        output::json(&event)
    }

    /// A call that holds several changes is shown as one ordinary call for each.
    fn content(&mut self, blocks: &[Block]) -> Vec<Value> {
        let tool_use = |id: &str, name: &str, input: &Map<String, Value>| json!({ "type": "tool_use", "id": id, "name": name, "input": input });
        let mut content = Vec::new();
        for block in blocks {
            match block {
                Block::Text { text, .. } => content.push(json!({ "type": "text", "text": text })),
                Block::Thinking(thinking) => content.push(json!({ "type": "thinking", "thinking": thinking.text })),
                Block::Call(call) => {
                    let (name, input) = unwrapped(call);
                    let Ok(Some(parts)) = tine_tools::split(name, input) else {
                        content.push(tool_use(&call.id, name, input));
                        continue;
                    };
                    let ids: Vec<_> = (0..parts.len()).map(|index| Part::id(&call.id, index)).collect();
                    content.extend(ids.iter().zip(&parts).map(|(id, part)| tool_use(id, part.name, &part.input)));
                    self.shown_as.insert(call.id.clone(), ids);
                }
                Block::Image(_) | Block::Result(_) => {}
            }
        }
        content
    }

    fn entry(&mut self, entry: &Entry) -> Result<()> {
        match &entry.record {
            Record::Notice(notice) if !notice.error => output::warn(&notice.text),
            Record::Reply(reply) if self.verbose && self.format != Format::StreamJson => {
                let folder = self.session.as_ref().map(|session| session.folder()).unwrap_or_default();
                let calls = reply.message.calls().map(unwrapped);
                calls.for_each(|(name, input)| output::warn(&tine_tools::title(name, input, &folder)));
            }
            _ => {}
        }
        let event = match &entry.record {
            _ if self.format != Format::StreamJson => return Ok(()),
            Record::Reply(reply) if !reply.message.blocks.is_empty() => {
                let message = json!({
                    "id": entry.id(),
                    "type": "message",
                    "role": "assistant",
                    "model": reply.model,
                    "content": self.content(&reply.message.blocks),
                    "stop_reason": stop_reason(&reply.message),
                    "usage": usage(reply.message.usage.unwrap_or_default()),
                });
                json!({ "type": "assistant", "message": message, "parent_tool_use_id": null })
            }
            Record::Result(result) => {
                let output = &result.output;
                for id in self.shown_as.remove(&output.call).unwrap_or_else(|| vec![output.call.clone()]) {
                    let content = json!([{ "type": "tool_result", "tool_use_id": id, "content": output.text, "is_error": output.is_error }]);
                    let message = json!({ "role": "user", "content": content });
                    self.event(json!({ "type": "user", "message": message, "parent_tool_use_id": null }))?;
                }
                return Ok(());
            }
            Record::Compaction(compaction) => {
                let trigger = if compaction.automatic { "auto" } else { "manual" };
                let metadata = json!({ "trigger": trigger, "pre_tokens": compaction.tokens_before, "post_tokens": compaction.tokens_after });
                json!({ "type": "system", "subtype": "compact_boundary", "compact_metadata": metadata })
            }
            _ => return Ok(()),
        };
        self.event(event)
    }

    pub fn finish(&self, report: &Report) -> Result<()> {
        let (subtype, error) = match &report.ending {
            Ending::Answered => ("success", None),
            Ending::Cancelled => ("error_during_execution", Some("The turn was stopped.")),
            Ending::MaxTurns => ("error_max_turns", Some("Stopped at --max-turns. Resume the session to go on.")),
            Ending::MaxBudget => {
                ("error_max_budget_usd", Some("Stopped at --max-budget-usd. Resume the session to go on."))
            }
            Ending::Failed(error) => ("error_during_execution", Some(error.as_str())),
        };
        for denial in &report.denials {
            output::warn(&format!("Denied: {}. {}", denial.title, denial.reason));
        }
        let answer = report.structured.as_ref().map_or_else(|| report.answer.clone(), Value::to_string);
        error.inspect(|error| output::warn(error));
        if self.format == Format::Text {
            return if error.is_some() || answer.is_empty() { Ok(()) } else { output::say(&answer) };
        }
        let total = report.total_spent();
        let by_model = report.spent.iter().map(|(model, spent)| {
            let usage = json!({
                "inputTokens": spent.usage.input,
                "outputTokens": spent.usage.output,
                "cacheReadInputTokens": spent.usage.cache_read,
                "cacheCreationInputTokens": spent.usage.cache_write,
                "costUSD": spent.price(),
            });
            (model.clone(), usage)
        });
        let mut result = json!({
            "type": "result",
            "subtype": subtype,
            "is_error": error.is_some(),
            "result": error.unwrap_or(&answer),
            "duration_ms": self.started.elapsed().as_millis() as u64,
            "duration_api_ms": total.millis,
            "num_turns": report.requests,
            "total_cost_usd": total.price(),
            "usage": usage(total.usage),
            "modelUsage": by_model.collect::<Map<_, _>>(),
            "permission_denials": report.denials,
        });
        if let Some(error) = error {
            result["errors"] = json!([error]);
        }
        if let Some(structured) = &report.structured {
            result["structured_output"] = structured.clone();
        }
        if !report.attempts.is_empty() {
            result["attempts"] = json!(report.attempts);
        }
        self.event(result)
    }
}
