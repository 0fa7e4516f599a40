//! The `Cron` tools, with which the model schedules prompts for itself.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use tine_model::ToolSpec;
use tine_session::{Result, Session, text};
use tine_store::record::work::{Schedule, Timing};
use tine_tools::Workspace;

use super::{CONDITIONS, add, cancel, times};
use crate::Turn;
use crate::tools::{Done, Listing, Tool, ToolCall, spec};

pub(crate) enum Cron {
    Create,
    List,
    Delete,
}

#[async_trait]
impl Tool for Cron {
    fn name(&self) -> &'static str {
        match self {
            Self::Create => "CronCreate",
            Self::List => "CronList",
            Self::Delete => "CronDelete",
        }
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let name = self.name();
        match self {
            Self::Create => {
                let properties = json!({
                    "cron": { "type": "string", "description": "Minute, hour, day of month, month and weekday, in local time" },
                    "prompt": { "type": "string" },
                    "recurring": { "type": "boolean", "description": "Default true; false fires once" },
                });
                spec(
                    name,
                    &format!("Schedule a prompt (also CronList, CronDelete). {CONDITIONS}"),
                    properties,
                    &["cron", "prompt"],
                )
            }
            Self::List => spec(name, "List the scheduled prompts.", json!({}), &[]),
            Self::Delete => spec(name, "Cancel a scheduled prompt.", json!({ "id": { "type": "string" } }), &["id"]),
        }
    }

    /// The line for `CronCreate` names the other two.
    fn listing(&self, _: &Session) -> Listing {
        Listing::on_demand_if(matches!(self, Self::Create))
    }

    fn is_harmless(&self) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        let session = &turn.session;
        Ok(Done::ok(match self {
            Self::Create => create(session, call).await?,
            Self::List => list(session),
            Self::Delete => delete(session, call).await?,
        }))
    }
}

async fn create(session: &Session, call: &ToolCall) -> Result<String> {
    #[derive(Deserialize)]
    struct Arguments {
        cron: String,
        prompt: String,
        recurring: Option<bool>,
    }
    let Arguments { cron, prompt, recurring } = call.arguments()?;
    let schedule = add(session, Timing::Cron { pattern: cron, recurring: recurring.unwrap_or(true) }, &prompt).await?;
    Ok(format!("Scheduled as {}: {}. {CONDITIONS} The user can cancel it with /loop.", schedule.id, times(&schedule)))
}

fn list(session: &Session) -> String {
    let line = |one: &Schedule| format!("{}: {}: {}", one.id, times(one), one.prompt);
    let lines: Vec<_> = session.state().facts.work.schedules.iter().map(line).collect();
    if lines.is_empty() { "Nothing is scheduled.".to_owned() } else { lines.join("\n") }
}

async fn delete(session: &Session, call: &ToolCall) -> Result<String> {
    #[derive(Deserialize)]
    struct Arguments {
        id: String,
    }
    let Arguments { id } = call.arguments()?;
    let cancelled = cancel(session, (id != "all").then_some(id)).await?;
    Ok(format!("Cancelled {}.", text::count(cancelled, "scheduled prompt")))
}
