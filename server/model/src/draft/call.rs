//! Makes a call of what was streamed: a valid id and name, and arguments that can be stored and sent back.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::Part;
use crate::{Call, deferred};

const MAX_NAME_LENGTH: usize = 64;

pub fn finish(part: Part, cut: bool, ids: &mut HashSet<String>) -> Call {
    let mut id = part.id;
    while id.is_empty() || !ids.insert(id.clone()) {
        // Nine letters and digits, which even the strictest server takes.
        id = uuid::Uuid::new_v4().simple().to_string()[..9].to_owned();
    }
    // A history that holds any other name is refused from then on.
    let valid = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let name: String = part.name.trim().chars().map(valid).take(MAX_NAME_LENGTH).collect();
    let input = if cut {
        // Even arguments that parse may be a server's repair of half of them.
        Err("The reply was cut off during this call, so it was not run. Send it again, in smaller pieces.".into())
    } else if name.is_empty() {
        Err("The call named no tool, so it was not run.".into())
    } else {
        arguments(&part.text)
    };
    let (input, broken) = input.map_or_else(|why| (Map::new(), Some(why)), |input| (input, None));
    let name = if name.is_empty() { "unnamed".into() } else { name };
    let mut call = Call { id, name, input, broken, opaque: part.opaque };
    deferred::decode_input(&mut call);
    call
}

/// Leaves room for the log record and the request around them within what a JSON parser takes.
const MAX_ARGUMENT_DEPTH: usize = 64;

/// Reads a call's arguments. The error is worded for the model.
pub fn arguments(json: &str) -> Result<Map<String, Value>, String> {
    let why = match one_value(json) {
        Ok(value) if depth(&value) > MAX_ARGUMENT_DEPTH => format!("nested over {MAX_ARGUMENT_DEPTH} levels deep"),
        Ok(Value::Object(input)) => return Ok(input),
        Ok(Value::Null) => return Ok(Map::new()),
        Ok(_) => "not a JSON object".into(),
        Err(error) => format!("not valid JSON ({error})"),
    };
    Err(format!("The arguments were {why}, so the call was not run. Send it again."))
}

/// Some servers send `{}` before the arguments, send them again whole after their pieces, or encode them twice.
fn one_value(json: &str) -> serde_json::Result<Value> {
    let mut values = serde_json::Deserializer::from_str(json).into_iter().collect::<Result<Vec<Value>, _>>()?;
    values.retain(|value| !value.is_null() && !value.as_object().is_some_and(Map::is_empty));
    values.dedup();
    if values.len() > 1 {
        return Err(serde::de::Error::custom("several different values"));
    }
    match values.pop().unwrap_or_default() {
        Value::String(text) => Ok(serde_json::from_str(&text).unwrap_or(Value::String(text))),
        value => Ok(value),
    }
}

/// Whether `later` is the call `earlier`, sent once more.
pub fn repeats(later: &Part, earlier: &Part) -> bool {
    let has_same_id = !later.id.is_empty() && later.id == earlier.id;
    has_same_id && later.name == earlier.name && arguments(&later.text) == arguments(&earlier.text)
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
