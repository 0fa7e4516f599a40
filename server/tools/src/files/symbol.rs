//! Which lines Read's `symbol` stands for.

use std::ops::RangeInclusive;

use tine_text::symbols::{self, Symbol};

pub(super) const MAX_OUTLINE_BYTES: usize = 1_500;
/// Several definitions of one name, such as overloads, are shown together if they lie within so many lines.
const MAX_JOINT_LINES: usize = 200;
const MAX_LISTED: usize = 20;

/// The lines of `name`, and a note on its namesakes, which starts a new line or is empty.
pub(super) fn locate(all: &[Symbol], name: &str) -> Result<(RangeInclusive<usize>, String), String> {
    let named = symbols::named(all, name);
    let full_name = symbols::dotted(name);
    let mut meant: Vec<&Symbol> = named.iter().copied().filter(|symbol| symbol.name == full_name).collect();
    if meant.is_empty() {
        meant.clone_from(&named);
    }
    let (Some(first), Some(last)) = (meant.first(), meant.iter().map(|symbol| symbol.last).max()) else {
        let outline = symbols::outline(all, MAX_OUTLINE_BYTES);
        let advice = if outline.is_empty() { "Use Grep".to_owned() } else { format!("Use Grep, or one of: {outline}") };
        return Err(format!("no definition of {name} was found. {advice}"));
    };
    if meant.len() > 1 && last - first.first >= MAX_JOINT_LINES {
        return Err(format!("{name} is defined as {}. Give a full name, or offset and limit", list(&named)));
    }
    let note = if named.len() > 1 { format!("\n[Of that name: {}]", list(&named)) } else { String::new() };
    Ok((first.first..=last, note))
}

fn list(symbols: &[&Symbol]) -> String {
    let mut entries: Vec<_> = symbols.iter().take(MAX_LISTED).map(|symbol| symbol.to_string()).collect();
    if symbols.len() > MAX_LISTED {
        entries.push(format!("and {} more", symbols.len() - MAX_LISTED));
    }
    entries.join(", ")
}
