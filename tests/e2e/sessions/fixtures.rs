//! Small transcripts in the formats of Claude Code and Codex.

use tine_tests::*;

const TIME: &str = "2025-03-04T05:06:07.000Z";
pub const MILLIS: i64 = 1_741_064_767_000;

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// Each record follows the one before, unless `after` says otherwise.
#[derive(Clone)]
pub struct Claude {
    id: String,
    folder: Value,
    parent: Value,
    records: Vec<Value>,
}

impl Claude {
    pub fn new(project: &Project, id: &str) -> Self {
        Self { id: id.to_owned(), folder: json!(project.folder), parent: Value::Null, records: Vec::new() }
    }

    pub fn node(mut self, uuid: &str, fields: Value) -> Self {
        let mut record = json!({ "uuid": uuid, "parentUuid": self.parent, "sessionId": self.id, "cwd": self.folder,
            "gitBranch": "main", "timestamp": TIME });
        record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.records.push(record);
        self.after(uuid)
    }

    pub fn after(self, uuid: &str) -> Self {
        Self { parent: json!(uuid), ..self }
    }

    pub fn user(self, uuid: &str, content: impl Into<Value>) -> Self {
        self.node(uuid, json!({ "type": "user", "message": { "role": "user", "content": content.into() } }))
    }

    pub fn block(self, uuid: &str, message: &str, block: Value) -> Self {
        self.node(
            uuid,
            json!({ "type": "assistant", "message": { "id": message, "model": "their-model", "content": [block] } }),
        )
    }

    pub fn say(self, uuid: &str, text: &str) -> Self {
        self.block(uuid, uuid, json!({ "type": "text", "text": text }))
    }

    pub fn call(self, uuid: &str, message: &str, name: &str, input: Value) -> Self {
        self.block(
            uuid,
            message,
            json!({ "type": "tool_use", "id": format!("call-{uuid}"), "name": name, "input": input }),
        )
    }

    pub fn result(self, call: &str, text: &str) -> Self {
        let block = json!({ "type": "tool_result", "tool_use_id": format!("call-{call}"), "content": text });
        self.after(call).user(&format!("{call}-result"), json!([block]))
    }

    pub fn named(mut self, name: &str) -> Self {
        self.records.push(json!({ "type": "custom-title", "customTitle": name }));
        self
    }

    /// Adds fields to the last record.
    pub fn with(mut self, fields: Value) -> Self {
        self.records.last_mut().unwrap().as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self
    }

    pub fn sidechain(mut self) -> Self {
        self.records.iter_mut().for_each(|record| record["isSidechain"] = json!(true));
        self
    }

    pub fn fork(&self, id: &str) -> Self {
        let mut fork = Self { id: id.to_owned(), ..self.clone() };
        for record in &mut fork.records {
            record["sessionId"] = json!(id);
            record["forkedFrom"] = json!({ "sessionId": self.id });
        }
        fork
    }

    pub fn text(&self) -> String {
        lines(&self.records)
    }

    /// Into Claude Code's usual folder.
    pub fn save(&self, project: &Project) {
        project.write(project.home.join(format!(".claude/projects/-key/{}.jsonl", self.id)), self.text());
    }
}

/// Parallel calls, injected text, a rewind, a task, a subagent and a compaction.
pub fn eventful(project: &Project) -> Claude {
    let boundary = json!({ "type": "system", "subtype": "compact_boundary", "parentUuid": null, "logicalParentUuid": "a5",
        "compactMetadata": { "trigger": "manual", "preservedMessages": { "uuids": ["a5"] } } });
    Claude::new(project, "eventful")
        .user("u1", json!([{ "type": "text", "text": "<system-reminder>Injected.</system-reminder>" }, { "type": "text", "text": "读 both" }]))
        .node("x1", json!({ "type": "attachment", "attachment": { "type": "date" } }))
        .block("a1", "m1", json!({ "type": "thinking", "thinking": "Two files.", "signature": "theirs" }))
        .call("a2", "m1", "Read", json!({ "file_path": "a.txt" }))
        .call("a3", "m1", "Agent", json!({ "description": "look" }))
        .result("a2", "text of a")
        .result("a3", "the helper's report")
        .call("a4", "m2", "TaskCreate", json!({ "subject": "Ship it" }))
        .result("a4", "created")
        .say("a5", "Both read.")
        .user("u2", "A wrong turn")
        .say("a6", "Abandoned.")
        .node("b1", boundary)
        .node("s1", json!({ "type": "user", "isCompactSummary": true, "message": { "content": "Files were read." } }))
        .user("u3", "<command-name>/compact</command-name><command-args></command-args>")
        .user("u4", "<local-command-stdout>Done</local-command-stdout>")
        .user("u5", "<command-message>review</command-message><command-name>/review</command-name><command-args>all</command-args>")
        .say("a7", "Reviewed.")
        .node("a8", json!({ "type": "assistant", "message": { "model": "<synthetic>", "content": [{ "type": "text", "text": "Filler." }] } }))
        .named("Eventful")
}

pub fn message(role: &str, text: &str) -> (&'static str, Value) {
    ("response_item", json!({ "type": "message", "role": role, "content": [{ "type": "input_text", "text": text }] }))
}

pub fn rollout(first: usize, records: &[(&str, Value)]) -> String {
    let record = |(index, (kind, payload)): (usize, &(&str, Value))| json!({ "timestamp": TIME, "ordinal": first + index, "type": kind, "payload": payload });
    lines(&records.iter().enumerate().map(record).collect::<Vec<_>>())
}

/// A thread with a call and a compaction, and a fork from before that compaction.
pub fn codex(project: &Project) -> [String; 2] {
    let kept = [message("user", "List the files").1];
    let root = [
        ("session_meta", json!({ "id": "thread-root", "cwd": project.folder })),
        message("developer", "Their rules."),
        message("user", "<environment_context>Injected.</environment_context>"),
        ("turn_context", json!({ "model": "their-model" })),
        message("user", "List the files"),
        (
            "response_item",
            json!({ "type": "function_call", "call_id": "c1", "name": "shell", "arguments": r#"{"command":["ls"]}"# }),
        ),
        ("response_item", json!({ "type": "function_call_output", "call_id": "c1", "output": "a.txt" })),
        message("assistant", "One file."),
        ("event_msg", json!({ "type": "agent_message", "message": "One file." })),
        message("assistant", "Files were listed."),
        ("compacted", json!({ "message": "So far: Files were listed.", "replacement_history": kept })),
        message("user", "Thanks"),
        message("assistant", "Welcome."),
    ];
    let base = json!({ "thread_id": "thread-root", "end_ordinal_exclusive": 9 });
    let fork = [
        (
            "session_meta",
            json!({ "id": "thread-fork", "cwd": project.folder, "forked_from_id": "thread-root", "history_base": base }),
        ),
        message("user", "Count them"),
        message("assistant", "One."),
    ];
    [rollout(0, &root), rollout(9, &fork)]
}
