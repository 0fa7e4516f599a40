//! What the model is told about the built-in tools. It goes with every request, so each byte counts.

use serde_json::{Value, json};
use tine_model::ToolSpec;

/// Read, Write, Edit and Bash; unless `bare`, also Grep and Glob.
pub fn specs(bare: bool) -> Vec<ToolSpec> {
    let (text, number, flag) = (json!({"type": "string"}), json!({"type": "integer"}), json!({"type": "boolean"}));
    let mut bash = json!({
        "command": text,
        "description": about("string", "What it does, in a few words"),
        "timeout": about("integer", "Milliseconds; default 120000, at most 600000"),
    });
    if !bare {
        bash["run_in_background"] = about("boolean", "Return at once with a job id; for servers and long builds");
    }
    let mut specs = vec![
        spec(
            "Read",
            "Read a text file, with line numbers, or view an image. Returns up to 2000 lines or 50 kB.",
            json!({"file_path": text, "offset": about("integer", "First line, from 1"), "limit": number}),
            &["file_path"],
        ),
        spec(
            "Write",
            "Create a file and its folders, or replace a file that you have read. Use Edit to change a part.",
            json!({"file_path": text, "content": text}),
            &["file_path", "content"],
        ),
        spec(
            "Edit",
            "Replace exact text in a file. old_string must occur once, unless replace_all. Leave out line numbers.",
            json!({"file_path": text, "old_string": text, "new_string": text, "replace_all": flag}),
            &["file_path", "old_string", "new_string"],
        ),
        spec(
            "Bash",
            "Run a bash command, with no stdin or terminal. The directory carries over to the next call; variables \
             do not. Long output is saved to a file.",
            bash,
            &["command"],
        ),
    ];
    if !bare {
        specs.push(spec(
            "Grep",
            "Search file contents with a ripgrep regex. Skips ignored and binary files.",
            json!({
                "pattern": text,
                "path": about("string", "File or folder; default the project"),
                "glob": about("string", "Such as *.{ts,tsx}"),
                "type": about("string", "Such as rust or py"),
                "output_mode": {"type": "string", "enum": ["files_with_matches", "content", "count"],
                    "description": "Default files_with_matches"},
                "-i": flag, "-A": number, "-B": number, "-C": number, "multiline": flag,
                "head_limit": about("integer", "Default 250"), "offset": number,
            }),
            &["pattern"],
        ));
        specs.push(spec(
            "Glob",
            "List files that match a pattern such as src/**/*.rs, newest first. Skips ignored files.",
            json!({"pattern": text, "path": about("string", "Folder; default the project")}),
            &["pattern"],
        ));
    }
    specs
}

/// Tools that are described only once they are needed.
pub fn deferred_specs() -> Vec<ToolSpec> {
    let id = json!({"type": "string"});
    vec![
        spec(
            "TaskOutput",
            "Get a background job's state and its output since you last asked.",
            json!({
                "task_id": id,
                "block": about("boolean", "Wait for it to end; default true"),
                "timeout": about("integer", "Milliseconds to wait; default 30000"),
            }),
            &["task_id"],
        ),
        spec("TaskStop", "Stop a background job.", json!({"task_id": id}), &["task_id"]),
    ]
}

fn about(kind: &str, description: &str) -> Value {
    json!({"type": kind, "description": description})
}

fn spec(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolSpec {
    let schema = json!({"type": "object", "properties": properties, "required": required});
    ToolSpec { name: name.to_owned(), description: description.to_owned(), schema }
}
