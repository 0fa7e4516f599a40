//! What of a source could not be brought, for the report.

use std::collections::BTreeMap;
use std::fmt;

#[derive(Debug, Default)]
pub struct LeftOut {
    remarks: Vec<String>,
    counts: BTreeMap<String, usize>,
}

impl LeftOut {
    pub fn is_empty(&self) -> bool {
        self.remarks.is_empty() && self.counts.is_empty()
    }

    pub(super) fn remark(&mut self, remarks: impl IntoIterator<Item = String>) {
        self.remarks.extend(remarks);
    }

    /// `what` is in the plural.
    pub(super) fn count(&mut self, what: &str, number: usize) {
        if number > 0 {
            *self.counts.entry(what.to_owned()).or_default() += number;
        }
    }

    /// Counts something by the name that the source gives its kind.
    pub(super) fn of_kind(&mut self, kind: &str) {
        let name: String = kind.chars().filter(|letter| !letter.is_control()).take(40).collect();
        self.count(&format!("items of the kind `{name}`"), 1);
    }

    pub(super) fn unreadable(&mut self) {
        self.count("messages in a form that Tine cannot read", 1);
    }

    pub(super) fn stray_result(&mut self) {
        self.count("results whose call is missing", 1);
    }

    pub(super) fn rewound(&mut self, prompts: usize) {
        match prompts {
            0 => {}
            1 => self.remarks.push("1 prompt that was rewound".to_owned()),
            _ => self.remarks.push(format!("{prompts} prompts that were rewound")),
        }
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.counts.iter().map(|(what, number)| format!("{what}: {number}"));
        self.remarks.iter().cloned().chain(counts).collect::<Vec<_>>().join("; ").fmt(formatter)
    }
}
