//! What the checks of a call found, and what each mode makes of it.

use tine_protocol::Mode;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Allow,
    /// The reason is for the model and the user.
    Deny(String),
    /// `rules` together would allow the call from now on. It is empty when no rule can.
    Ask {
        reason: String,
        rules: Vec<String>,
    },
}

/// The more serious comes later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Concern {
    /// Nothing allows it yet.
    Unapproved,
    /// It reads a file that may hold secrets, which only a rule that names the file allows.
    Secret,
    /// No rule can allow it; only `bypassPermissions` does.
    Sensitive,
    /// Every mode asks.
    Guarded,
    Denied,
}

#[derive(Default)]
pub(super) struct Verdict {
    worst: Option<(Concern, String)>,
    rules: Vec<String>,
    secret_rules: Vec<String>,
}

impl Verdict {
    pub fn raise(&mut self, concern: Concern, reason: String) {
        if self.worst.as_ref().is_none_or(|(worst, _)| concern > *worst) {
            self.worst = Some((concern, reason));
        }
    }

    pub fn needs(&mut self, rule: String, reason: String) {
        self.raise(Concern::Unapproved, reason);
        if !self.rules.contains(&rule) {
            self.rules.push(rule);
        }
    }

    pub fn needs_for_secret(&mut self, rule: String, reason: String) {
        self.raise(Concern::Secret, reason);
        if !self.secret_rules.contains(&rule) {
            self.secret_rules.push(rule);
        }
    }

    /// Replaces the rules found so far.
    pub fn needs_only(&mut self, rule: String, reason: String) {
        self.rules.clear();
        self.needs(rule, reason);
    }

    pub fn waive_approval(&mut self) {
        self.worst.take_if(|(concern, _)| *concern == Concern::Unapproved);
        self.rules.clear();
    }

    pub fn decide(mut self, mode: Mode) -> Decision {
        self.secret_rules.retain(|rule| !self.rules.contains(rule));
        self.rules.append(&mut self.secret_rules);
        match (self.worst, mode) {
            (None, _)
            | (Some((Concern::Unapproved | Concern::Secret | Concern::Sensitive, _)), Mode::BypassPermissions) => {
                Decision::Allow
            }
            (Some((Concern::Denied, reason)), _) => Decision::Deny(reason),
            (Some((_, reason)), Mode::DontAsk) => {
                Decision::Deny(format!("{reason} Mode dontAsk refuses what would ask."))
            }
            (Some((Concern::Unapproved | Concern::Secret, reason)), _) => Decision::Ask { reason, rules: self.rules },
            (Some((_, reason)), _) => Decision::Ask { reason, rules: Vec::new() },
        }
    }
}
