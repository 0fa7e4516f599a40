//! The header of a Markdown file. Users write it as loose YAML, such as `argument-hint: [file] [line]`.

use serde_json::{Map, Value};

use crate::launch::{split_outside, split_tools};

#[derive(Debug, Default)]
pub struct FrontMatter(Map<String, Value>);

/// The front matter and the body of a text that has `\n` line ends.
pub fn split(text: &str) -> (FrontMatter, &str) {
    let Some((_, rest)) = text.trim_start().split_once('\n').filter(|(first, _)| first.trim_end() == "---") else {
        return (FrontMatter::default(), text);
    };
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        if line.trim_end() == "---" {
            let header = &rest[..length];
            // Text between two rules, with no key in it, is part of the body.
            let keys = parse(header);
            let blank = header.lines().all(|line| line.trim().is_empty() || line.starts_with("# "));
            return if keys.is_empty() && !blank { break } else { (FrontMatter(keys), &rest[length + line.len()..]) };
        }
        length += line.len();
    }
    (FrontMatter::default(), text)
}

/// Each key is parsed alone, so that one loose value does not cost the others.
fn parse(header: &str) -> Map<String, Value> {
    let mut blocks: Vec<(&str, String)> = Vec::new();
    for line in header.lines() {
        let is_key = |key: &str| {
            key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        };
        match (line.split_once(':').filter(|(key, _)| is_key(key.trim_end())), blocks.last_mut()) {
            (Some((key, value)), _) => blocks.push((key.trim_end(), value.trim().to_owned())),
            (None, Some((_, value))) => value.extend(["\n", line]),
            (None, None) => {}
        }
    }
    let named = blocks.iter().map(|(key, written)| (normal(key), written));
    named.map(|(key, written)| (key.clone(), value(&key, written.trim_end()))).collect()
}

/// Skills write `disallowed-tools` and agents `disallowedTools`. Mixing them up must not cost a restriction.
fn normal(key: &str) -> String {
    key.to_lowercase().replace(['-', '_'], "")
}

fn value(key: &str, written: &str) -> Value {
    // Most values are one line of prose, where `: ` and ` #` are meant as text.
    let prose = matches!(key, "description" | "whentouse" | "argumenthint");
    let one_line = !written.contains('\n');
    let plain = one_line && written.starts_with(char::is_alphabetic) && (prose || !written.contains('#'));
    let hint = key == "argumenthint" && one_line && written.starts_with('[');
    if plain && written != "null" || hint {
        return written.into();
    }
    let yaml = serde_saphyr::from_str::<Map<String, Value>>(&format!("value: {written}\n"));
    if let Some(value) = yaml.ok().and_then(|mut map| map.remove("value")).filter(|value| !(prose && value.is_object()))
    {
        return value;
    }
    let lines = written.lines().map(str::trim).filter(|line| !line.is_empty() && !matches!(*line, "|" | ">"));
    let unquoted = |text: &str| Value::from(text.trim().trim_matches(['"', '\'']));
    let items: Option<Vec<_>> = lines.clone().map(|line| line.strip_prefix("- ").map(unquoted)).collect();
    match (items, written.strip_prefix('[').and_then(|list| list.strip_suffix(']'))) {
        (Some(items), _) => items.into(),
        (None, Some(list)) if !prose => {
            split_outside(list, ['{', '}'], |c| c == ',').iter().map(|item| unquoted(item)).collect()
        }
        (None, _) => lines.collect::<Vec<_>>().join(" ").into(),
    }
}

impl FrontMatter {
    pub fn has(&self, key: &str) -> bool {
        self.0.get(&normal(key)).is_some_and(|value| !value.is_null())
    }

    pub fn text(&self, key: &str) -> Option<String> {
        let text = self.items(key).join(" ");
        (!text.is_empty()).then_some(text)
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        match self.text(key)?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    pub fn number(&self, key: &str) -> Option<u32> {
        self.text(key)?.parse().ok()
    }

    /// A value that names one of an enum's variants.
    pub fn choice<T: serde::de::DeserializeOwned>(&self, key: &str) -> Option<T> {
        let text = self.text(key)?;
        [text.clone(), text.to_lowercase()].into_iter().find_map(|text| serde_json::from_value(text.into()).ok())
    }

    /// Tools or names, as a list or in one string.
    pub fn words(&self, key: &str) -> Vec<String> {
        split_tools(&self.items(key).join(", "))
    }

    /// Globs, as a list or in one string with commas.
    pub fn globs(&self, key: &str) -> Vec<String> {
        split_outside(&self.items(key).join(","), ['{', '}'], |character| character == ',')
    }

    fn items(&self, key: &str) -> Vec<String> {
        let items = match self.0.get(&normal(key)) {
            Some(Value::Array(items)) => items.as_slice(),
            Some(item) => std::slice::from_ref(item),
            None => &[],
        };
        let text = |item: &Value| item.as_str().map_or_else(|| item.to_string(), |text| text.trim().to_owned());
        items.iter().filter(|item| !item.is_null()).map(text).collect()
    }
}
