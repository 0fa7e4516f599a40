//! `--json-schema`: the model hands in its answer through a tool, and Tine checks it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use serde_json::{Value, json};
use tine_model::ToolSpec;
use tine_session::{Error, Result, Session, lock};
use tine_store::record::{Note, Setup, Topic};
use tine_tools::Workspace;

use crate::tools::{self, Done, Listing, Tool, ToolCall};
use crate::turn_hooks::TurnHook;
use crate::{Ending, Turn, subagents, tasks};

pub(crate) const NAME: &str = "StructuredOutput";
const ABOUT: &str = "Hand in your final answer. Call it once, when the work is done.";
const MAX_FAILURES: u32 = 5;

/// How often in this turn the model has failed to give an answer that fits.
#[derive(Default)]
struct Failures(AtomicU32);

fn schema(session: &Session) -> Option<&Value> {
    session.client.options.json_schema.as_ref()
}

/// A tool's input is always an object, so any other answer goes in its field `value`.
fn is_object(schema: &Value) -> bool {
    schema.get("type").map_or(schema.get("properties").is_some(), |kind| kind == "object")
}

/// What is wrong with `answer`, if anything. It fails if the schema itself is broken.
fn faults(schema: &Value, answer: &Value) -> Result<Option<String>> {
    const ADDRESS: &str = "tine:/json-schema";
    let invalid = |error| Error::usage(format!("--json-schema is not a valid JSON Schema: {error:#}"));
    let mut compiler = boon::Compiler::new();
    compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
    compiler.add_resource(ADDRESS, schema.clone()).map_err(invalid)?;
    let mut schemas = boon::Schemas::new();
    let compiled = compiler.compile(ADDRESS, &mut schemas).map_err(invalid)?;
    let Err(error) = schemas.validate(answer, compiled) else { return Ok(None) };
    Ok(Some(error.causes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")))
}

/// Fails once the model has had all its tries.
fn count_failure(turn: &Turn, why: &str) -> Result<()> {
    if turn.part::<Failures>().0.fetch_add(1, Ordering::Relaxed) + 1 < MAX_FAILURES {
        return Ok(());
    }
    Err(Error::failed(format!(
        "The model gave no answer that fits --json-schema in {MAX_FAILURES} tries. Simplify the schema, or use another \
         model. The last fault: {why}"
    )))
}

pub(crate) struct StructuredOutput;

#[async_trait]
impl Tool for StructuredOutput {
    fn name(&self) -> &'static str {
        NAME
    }

    /// The user's schema is its input.
    fn checks_own_arguments(&self) -> bool {
        true
    }

    fn spec(&self, session: &Session) -> ToolSpec {
        let Some(schema) = schema(session) else { return tools::spec(NAME, ABOUT, json!({}), &[]) };
        let mut spec = tools::spec(NAME, ABOUT, json!({ "value": schema }), &["value"]);
        if is_object(schema) {
            spec.schema = schema.clone();
            spec.schema["type"] = "object".into();
        }
        spec
    }

    fn listing(&self, session: &Session) -> Listing {
        if schema(session).is_some() { Listing::Essential } else { Listing::Unlisted }
    }

    fn is_harmless(&self) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        let Some(schema) = schema(&turn.session) else {
            return Ok(Done::error("No structured answer was asked for. Answer in words."));
        };
        let input = Value::Object(call.input.clone());
        let answer = if is_object(schema) { input } else { input["value"].clone() };
        if let Some(faults) = faults(schema, &answer)? {
            let ending = count_failure(turn, &faults).err().map(|error| Ending::Failed(error.to_string()));
            return Ok(Done {
                ending,
                ..Done::error(format!("That does not fit the schema. Call it again.\n{faults}"))
            });
        }
        lock(&turn.report).structured = Some(answer);
        Ok(Done::ok("The answer is recorded. End your turn with one short sentence."))
    }
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    /// A broken schema fails here, before any request.
    fn adapt_setup(&self, session: &Session, _: &mut Setup) -> Result<()> {
        if let Some(schema) = schema(session) {
            faults(schema, &Value::Null)?;
        }
        Ok(())
    }

    async fn keeps_going(&self, turn: &Arc<Turn>) -> Result<bool> {
        let session = &turn.session;
        let Some(schema) = schema(session) else { return Ok(false) };
        if subagents::is_subagent(session) || tasks::awaits_report(session) || has_answer(turn, schema)? {
            return Ok(false);
        }
        count_failure(turn, &format!("it did not call {NAME}."))?;
        let reminder = Note::new(Topic::Event, "Answer format", format!("Hand in your answer by calling {NAME}."));
        session.tell(reminder).await?;
        Ok(true)
    }
}

/// An answer in words counts too, if it is JSON that fits.
fn has_answer(turn: &Turn, schema: &Value) -> Result<bool> {
    let mut report = lock(&turn.report);
    if report.structured.is_none()
        && let Ok(answer) = serde_json::from_str(&report.answer)
        && faults(schema, &answer)?.is_none()
    {
        report.structured = Some(answer);
    }
    Ok(report.structured.is_some())
}
