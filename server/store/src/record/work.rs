//! Work that goes on by itself: a goal, scheduled prompts, an attempt. A branch does not inherit it.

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
    /// It was given a worktree so that it would leave its parent's folder alone: it is an attempt, or such a subagent.
    pub isolated: bool,
    pub attempt: Option<Attempt>,
}

/// One of the branches that a `/try` started.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// Which of its parent's `/try` commands started it, from 1.
    pub round: u32,
    /// Its place among the attempts of that round, from 1.
    pub number: u32,
    /// The start of what all of them were asked.
    pub request: String,
    /// The instruction that only this one got.
    pub approach: Option<String>,
    /// Absent while it runs, and if its process was killed.
    pub end: Option<AttemptEnd>,
    pub check: Option<Check>,
    pub millis: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum AttemptEnd {
    Finished,
    Stopped,
    MaxTurns,
    MaxBudget,
    Failed(String),
}

/// How the command that judges an attempt ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub command: String,
    /// Absent if it ran out of time.
    pub exit_code: Option<i32>,
    /// How many prompts the session had by then. It says nothing of what later ones changed.
    pub prompts: u32,
}

impl Check {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }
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
