//! What Tine found of the user's set-up, and what of it has no effect, for `tine doctor`.

use std::path::Path;

use crate::{Config, agents, memory, skills, text, unused};

const UNSUPPORTED_PLUGIN_FILES: [&str; 2] = ["output-styles", "settings.json"];

/// Each string is one printable line.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub found: Vec<String>,
    pub unsupported: Vec<String>,
    /// What was skipped because it is broken, missing or not trusted.
    pub warnings: Vec<String>,
}

pub fn survey(config: &Config) -> Survey {
    let (memory, skills, agents) = (memory::root(config), skills::load(config), agents::load(config));
    let mut found = Vec::new();
    let mut list = |what: &str, names: Vec<String>| {
        if !names.is_empty() {
            found.push(format!("{what} ({}): {}", names.len(), names.join(", ")));
        }
    };
    list("Settings", config.layers.iter().map(|layer| layer.source.to_string()).collect());
    list("Permission rules", config.rules.iter().map(|rule| format!("{} {}", rule.effect.name(), rule.text)).collect());
    list("Memory files", memory.items.iter().map(|file| file.path.display().to_string()).collect());
    list("Skills and commands", skills.items.iter().map(|skill| format!("/{}", skill.name)).collect());
    list("Agents", agents.items.iter().map(|agent| agent.name.clone()).collect());
    list("Hooks", config.hooks.iter().map(|hook| hook.event.name()).collect());
    list("MCP servers", config.mcp_servers.iter().map(|server| server.name.clone()).collect());
    list("Language servers", config.lsp_servers.iter().map(|(name, _)| name.clone()).collect());
    list("Plugins", config.plugins.iter().map(|plugin| plugin.name.clone()).collect());

    let mut unsupported = config.unsupported.clone();
    unsupported.extend(unused::variables(config));
    for layer in &config.layers {
        let keys: Vec<_> = layer.ignored.iter().map(String::as_str).filter(|key| *key != "$schema").collect();
        if !keys.is_empty() {
            unsupported.push(format!("{}: {}", layer.source, keys.join(", ")));
        }
    }
    let in_skills = skills.items.iter().map(|skill| (&skill.path, &skill.unsupported));
    let headers = in_skills.chain(agents.items.iter().map(|agent| (&agent.path, &agent.unsupported)));
    unsupported.extend(
        headers
            .filter(|(_, keys)| !keys.is_empty())
            .map(|(path, keys)| format!("{}: {}", path.display(), keys.join(", "))),
    );
    let holders = [config.home.claude_dir.clone(), config.folder.join(".claude")];
    let files =
        holders.iter().map(|dir| dir.join("output-styles")).chain([config.home.claude_dir.join("keybindings.json")]);
    let in_plugins =
        config.plugins.iter().flat_map(|plugin| UNSUPPORTED_PLUGIN_FILES.map(|name| plugin.root.join(name)));
    unsupported
        .extend(files.chain(in_plugins).filter(|path| Path::exists(path)).map(|path| path.display().to_string()));

    let printable = |lines: Vec<String>| lines.iter().map(|line| text::printable(line)).collect();
    Survey {
        found: printable(found),
        unsupported: printable(unsupported),
        warnings: [config.warnings.clone(), memory.warnings, skills.warnings, agents.warnings].concat(),
    }
}
