//! `tine serve` as a language server: its life, its frames, its documents, and requests that overlap.

mod concurrency;
mod documents;
mod example;
mod frames;
mod fuzz;
mod lifecycle;

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const INTERNAL_ERROR: i64 = -32603;
const NOT_INITIALIZED: i64 = -32002;
pub const CANCELLED: i64 = -32800;
