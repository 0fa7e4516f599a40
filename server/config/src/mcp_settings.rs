//! Adding MCP servers to Tine's own settings, and removing them.

use std::path::PathBuf;

use serde_json::{Map, Value};
use tine_platform::access::Access;

use crate::settings::edit::{self, Table};
use crate::settings::piece::Piece;
use crate::trust::{self, Entry};
use crate::{Config, Result, Scope, mcp, text};

const KEY: &str = "mcpServers";

impl Config {
    /// Whether Tine's own file for `scope` has this server, trusted or not.
    pub fn has_mcp_server(&self, scope: Scope, name: &str) -> Result<bool> {
        let file: Table = text::read_json(&self.settings_file(scope)?)?;
        Ok(file.get(KEY).is_some_and(|servers| servers.get(name).is_some()))
    }

    /// Writes a server as `.mcp.json` would have it, or with `None` removes it. Returns the file's path.
    pub fn set_mcp_server(&self, scope: Scope, name: &str, definition: Option<Value>) -> Result<PathBuf> {
        let path = self.settings_file(scope)?;
        let _lock = edit::lock(&self.home)?;
        if scope != Scope::User {
            self.check_inside(&path)?;
            self.prepare_project_dir(scope)?;
        }
        let access = if scope == Scope::Project { Access::Readable } else { Access::Private };
        edit::change(&path, access, |file| {
            let servers = edit::table(file, KEY, &path)?;
            let old = match &definition {
                Some(new) => servers.insert(name.to_owned(), new.clone()),
                None => servers.shift_remove(name),
            };
            if scope == Scope::User {
                return Ok(());
            }
            // What the user writes through Tine needs no question of trust.
            let entry = |value: &Value| Entry::setting(self, &path, &Piece::mcp_server(name, value.clone()));
            if let Some(old) = &old {
                trust::set_saved(self, &entry(old), false)?;
            }
            if let Some(new) = &definition {
                let servers = mcp::definitions(Map::from_iter([(name.to_owned(), new.clone())]), "", false);
                for entry in servers.iter().flat_map(|server| server.scripts(self)).chain([entry(new)]) {
                    trust::set_saved(self, &entry, true)?;
                }
            }
            Ok(())
        })?;
        Ok(path)
    }
}
