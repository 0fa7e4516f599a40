//! What the model is told about the built-in tools. It goes with every request, so each byte counts.

use serde_json::{Value, json};
use tine_model::ToolSpec;

use crate::Builtin;

impl Builtin {
    /// Under `--bare`, Bash cannot run in the background.
    pub fn spec(self, bare: bool) -> ToolSpec {
        let text = json!({"type": "string"});
        let number = json!({"type": "integer"});
        let flag = json!({"type": "boolean"});
        match self {
            Self::Read => spec(
                self.name(),
                "Read a text file, with line numbers, or view an image. Returns up to 2000 lines or 50 kB.",
                json!({"file_path": text, "offset": about("integer", "First line, from 1"), "limit": number}),
                &["file_path"],
            ),
            Self::Write => spec(
                self.name(),
                "Create a file and its folders, or replace a file that you have read. Use Edit to change a part.",
                json!({"file_path": text, "content": text}),
                &["file_path", "content"],
            ),
            Self::Edit => spec(
                self.name(),
                "Replace exact text in a file. old_string must occur once, unless replace_all. Leave out line numbers.",
                json!({"file_path": text, "old_string": text, "new_string": text, "replace_all": flag}),
                &["file_path", "old_string", "new_string"],
            ),
            Self::Bash => {
                let mut bash = json!({
                    "command": text,
                    "description": about("string", "What it does, in a few words"),
                    "timeout": about("integer", "Milliseconds; default 120000, at most 600000"),
                });
                if !bare {
                    bash["run_in_background"] =
                        about("boolean", "Return at once with a job id; for servers and long builds");
                }
                spec(
                    self.name(),
                    "Run a bash command, with no stdin or terminal. The directory carries over to the next call; variables \
             do not. Long output is saved to a file.",
                    bash,
                    &["command"],
                )
            }
            Self::Grep => spec(
                self.name(),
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
            ),
            Self::Glob => spec(
                self.name(),
                "List files that match a pattern such as src/**/*.rs, newest first. Skips ignored files.",
                json!({"pattern": text, "path": about("string", "Folder; default the project")}),
                &["pattern"],
            ),
        }
    }
}

fn about(kind: &str, description: &str) -> Value {
    json!({"type": kind, "description": description})
}

fn spec(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolSpec {
    let schema = json!({"type": "object", "properties": properties, "required": required});
    ToolSpec { name: name.to_owned(), description: description.to_owned(), schema }
}
