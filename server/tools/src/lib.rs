//! Built-in tools, permissions, MCP and hooks.

pub mod hooks;
pub mod mcp;
pub mod process;
pub mod web;
