//! A settings file cut into the smallest parts that are checked, trusted and merged on their own:
//! one rule, one hook group, one variable, one profile, one plain value.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Settings;

/// Keys whose members are pieces of their own.
const TABLES: [&str; 9] = [
    "profiles",
    "mcpServers",
    "lspServers",
    "env",
    "permissions",
    "hooks",
    "checkpoints",
    "worktree",
    "enabledPlugins",
];

#[derive(Clone, Debug)]
pub struct Piece {
    pub key: String,
    pub member: Option<String>,
    pub value: Value,
    /// The value is one item of a list.
    listed: bool,
}

impl Piece {
    pub fn split(file: Map<String, Value>) -> Vec<Self> {
        let mut pieces = Vec::new();
        let mut add = |key: &str, member: Option<&str>, value| {
            let piece = |value, listed| Self { key: key.to_owned(), member: member.map(str::to_owned), value, listed };
            match value {
                Value::Null => {}
                Value::Array(items) => pieces.extend(items.into_iter().map(|item| piece(item, true))),
                value => pieces.push(piece(value, false)),
            }
        };
        for (key, value) in file {
            match value {
                Value::Object(table) if TABLES.contains(&key.as_str()) => {
                    table.into_iter().for_each(|(member, value)| add(&key, Some(&member), value));
                }
                value => add(&key, None, value),
            }
        }
        pieces
    }

    pub fn rule(list: &str, text: &str) -> Self {
        Self { key: "permissions".into(), member: Some(list.into()), value: text.into(), listed: true }
    }

    pub fn mcp_server(name: &str, definition: Value) -> Self {
        Self { key: "mcpServers".into(), member: Some(name.into()), value: definition, listed: false }
    }

    /// Later pieces replace earlier values and extend earlier lists.
    pub fn merge<'a>(pieces: impl IntoIterator<Item = &'a Self>) -> serde_json::Result<Settings> {
        let mut merged = Value::Object(Map::new());
        for piece in pieces {
            if piece.member.is_none() && TABLES.contains(&piece.key.as_str()) {
                return Err(serde::de::Error::custom("expected an object"));
            }
            let mut slot = &mut merged[&piece.key];
            if let Some(member) = &piece.member {
                slot = &mut slot[member];
            }
            match slot {
                Value::Array(items) if piece.listed => items.push(piece.value.clone()),
                _ if piece.listed => *slot = Value::Array(vec![piece.value.clone()]),
                _ => *slot = piece.value.clone(),
            }
        }
        Settings::deserialize(merged)
    }

    pub fn name(&self) -> String {
        self.member.as_ref().map_or_else(|| self.key.clone(), |member| format!("{}.{member}", self.key))
    }

    /// Whether it is a deny or ask rule, which needs no trust.
    pub fn restricts(&self) -> bool {
        self.key == "permissions" && matches!(self.member.as_deref(), Some("deny" | "ask"))
    }

    /// The name and value, for the user to judge. A value that may be a key is left out.
    pub fn describe(&self) -> String {
        let own_name = self.member.as_ref().unwrap_or(&self.key);
        format!("{} {}", self.name(), crate::trust::without_secrets(own_name, &self.value))
    }
}
