//! `--json-schema`: the model hands in its answer through a tool, and Tine checks it.

use std::sync::atomic::Ordering;

use serde_json::{Value, json};
use tine_model::ToolSpec;
use tine_store::record::{Note, Topic};

use crate::turn::{self, AgentTool, Done, ToolCall};
use crate::{Ending, Error, Result, Session, Turn, lock};

pub(super) const NAME: &str = "StructuredOutput";
const ABOUT: &str = "Hand in your final answer. Call it once, when the work is done.";
const MAX_MISFITS: u32 = 5;

pub(super) const TOOL: AgentTool = AgentTool {
    name: NAME,
    spec: || turn::spec(NAME, ABOUT, json!({}), &[]),
    deferred: true,
    parallel: false,
    harmless: true,
    run: |turn, call| Box::pin(async move { run(turn, call) }),
};

/// A tool's input is always an object, so any other answer goes in its field `value`.
fn is_object(schema: &Value) -> bool {
    schema.get("type").map_or(schema.get("properties").is_some(), |kind| kind == "object")
}

/// The tool with the user's schema as its input. A broken schema fails here, before any request.
pub(super) fn spec(session: &Session) -> Result<Option<ToolSpec>> {
    let Some(schema) = &session.agent.options.json_schema else { return Ok(None) };
    misfit(schema, &Value::Null)?;
    let mut spec = turn::spec(NAME, ABOUT, json!({ "value": schema }), &["value"]);
    if is_object(schema) {
        spec.schema = schema.clone();
        spec.schema["type"] = "object".into();
    }
    Ok(Some(spec))
}

/// What is wrong with `answer`, if anything.
fn misfit(schema: &Value, answer: &Value) -> Result<Option<String>> {
    const ADDRESS: &str = "tine:/json-schema";
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
    let invalid = |error| Error::usage(format!("--json-schema is not a valid JSON Schema: {error:#}"));
    compiler.add_resource(ADDRESS, schema.clone()).map_err(invalid)?;
    let compiled = compiler.compile(ADDRESS, &mut schemas).map_err(invalid)?;
    Ok(schemas
        .validate(answer, compiled)
        .err()
        .map(|error| error.causes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")))
}

fn run(turn: &Turn, call: &ToolCall) -> Result<Done> {
    let Some(schema) = &turn.session.agent.options.json_schema else {
        return Ok(Done::error("No structured answer was asked for. Answer in words."));
    };
    let input = Value::Object(call.input.clone());
    let answer = if is_object(schema) { input } else { input["value"].clone() };
    if let Some(misfit) = misfit(schema, &answer)? {
        let ending = count_misfit(turn, &misfit).err().map(|error| Ending::Failed(error.to_string()));
        return Ok(Done { ending, ..Done::error(format!("That does not fit the schema. Call it again.\n{misfit}")) });
    }
    lock(&turn.report).structured = Some(answer);
    Ok(Done::ok("The answer is recorded. End your turn with one short sentence."))
}

fn count_misfit(turn: &Turn, why: &str) -> Result<()> {
    if turn.work.misfits.fetch_add(1, Ordering::Relaxed) + 1 < MAX_MISFITS {
        return Ok(());
    }
    Err(Error::failed(format!(
        "The model gave no answer that fits --json-schema in {MAX_MISFITS} tries. Simplify the schema, or use another \
         model. The last fault: {why}"
    )))
}

pub(super) fn on_stop(turn: &Turn) -> Result<bool> {
    let Some(schema) = &turn.session.agent.options.json_schema else { return Ok(false) };
    {
        let mut report = lock(&turn.report);
        if report.structured.is_none()
            && let Ok(answer) = serde_json::from_str(&report.answer)
            && misfit(schema, &answer)?.is_none()
        {
            report.structured = Some(answer);
        }
        if report.structured.is_some() {
            return Ok(false);
        }
    }
    count_misfit(turn, &format!("it did not call {NAME}."))?;
    turn.session.tell(Note::new(Topic::Event, "Answer format", format!("Hand in your answer by calling {NAME}.")))?;
    Ok(true)
}
