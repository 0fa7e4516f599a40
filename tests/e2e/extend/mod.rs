//! Hooks, MCP servers, plugins and the web.
