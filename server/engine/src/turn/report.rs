//! How a turn went.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tine_session::{Session, lock};
use tine_store::record::Spent;

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub ending: Ending,
    /// The last thing that the model said.
    pub answer: String,
    /// The answer in the form that `--json-schema` asked for.
    pub structured: Option<serde_json::Value>,
    pub requests: u32,
    /// By model, with summaries and subagents.
    pub spent: BTreeMap<String, Spent>,
    pub denials: Vec<Denial>,
    /// Those of a `/try`.
    pub attempts: Vec<crate::attempts::Summary>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Answered,
    Cancelled,
    MaxTurns,
    MaxBudget,
    Failed(String),
}

/// A call that was not allowed.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Denial {
    pub tool_name: String,
    pub tool_use_id: String,
    pub tool_input: serde_json::Map<String, serde_json::Value>,
    #[serde(skip)]
    pub title: String,
    #[serde(skip)]
    pub reason: String,
}

#[derive(Default)]
struct LastReport(Mutex<Arc<Mutex<Report>>>);

impl Report {
    /// How the last turn that this process ran in `session` went, or has gone so far.
    pub fn last(session: &Session) -> Self {
        let last = lock(&session.part::<LastReport>().0).clone();
        lock(&last).clone()
    }

    /// Makes this the session's last report. What is written to the result is seen there too.
    pub fn keep_as_last(self, session: &Session) -> Arc<Mutex<Self>> {
        let shared = Arc::new(Mutex::new(self));
        *lock(&session.part::<LastReport>().0) = shared.clone();
        shared
    }

    pub fn total_spent(&self) -> Spent {
        let mut total = Spent::default();
        for spent in self.spent.values() {
            total.add(spent);
        }
        total
    }
}
