//! MCP servers: their tools, prompts and resources.
