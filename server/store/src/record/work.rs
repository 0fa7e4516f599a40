//! Work that goes on by itself: a goal, and scheduled prompts. A branch does not inherit it.

use serde::{Deserialize, Serialize};

use super::is_default;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Work {
    pub goal: Option<Goal>,
    pub schedules: Vec<Schedule>,
    /// The kind of subagent that this session is.
    pub agent_type: Option<String>,
    /// The user has been told how mode `auto` works.
    pub auto_explained: bool,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    pub condition: String,
    /// How often it has been judged since it was set or resumed.
    pub rounds: u32,
    pub max_rounds: u32,
    pub budget_usd: Option<f64>,
    /// What the session had cost when the goal was set or resumed.
    pub usd_before: f64,
    /// Why it did not hold when it was last judged.
    pub reason: String,
    pub paused: bool,
}

/// Times are milliseconds since 1970.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Schedule {
    pub id: String,
    pub prompt: String,
    pub timing: Timing,
    pub due: i64,
    pub expires: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Timing {
    /// The user's `/loop`.
    Every { seconds: u32 },
    /// The model's `CronCreate`, in local time.
    Cron { pattern: String, recurring: bool },
}
