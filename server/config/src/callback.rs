//! A way to ask the program that started Tine, which may have hooks, MCP servers and an approver of its own.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use serde_json::Value;

type Reply = Pin<Box<dyn Future<Output = Result<Value, String>> + Send>>;

/// Clones are equal to each other, and to no other.
#[derive(Clone)]
pub struct Callback(Arc<dyn Fn(Value) -> Reply + Send + Sync>);

impl Callback {
    pub fn new<F>(ask: impl Fn(Value) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Value, String>> + Send + 'static,
    {
        Self(Arc::new(move |question| Box::pin(ask(question))))
    }

    /// The program's answer, or why there is none. Dropping the future takes the question back.
    pub fn call(&self, question: Value) -> Reply {
        (self.0)(question)
    }
}

impl PartialEq for Callback {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Callback {}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Callback")
    }
}
