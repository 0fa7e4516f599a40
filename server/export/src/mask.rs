//! Hiding the keys that Tine is configured with, what files of secrets hold, and strings that look like anyone's.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use secrecy::ExposeSecret;
use serde_json::Value;
use tine_engine::bookkeeping::is_gone;
use tine_protocol::SessionId;
use tine_session::{Result, Session};
use tine_store::Entry;
use tine_text::Secrets;

use crate::secret_files::Screen;

const MASK: &str = "[masked]";
/// A known secret shorter than this is masked only as a whole word.
const SHORT_SECRET: usize = 12;
/// The fields that give a bundle its structure. A password may be a word such as `text`.
const STRUCTURE: [&str; 8] = ["id", "item", "kind", "origin", "state", "stop", "topic", "type"];

/// In each pattern, the first group is the secret.
static SHAPES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.)*?-----END [A-Z ]*-----|(?:\s+(?:\d+\t)?[A-Za-z0-9+/=]{16,})+))",
        r"(?x-u) (?:\b|_|\\[nt]) (
              (?:sk|xai|glpat|pypi|xox[abeoprs]|xapp|pplx|nvapi)-[\w-]{16,}
            | (?:[sr]k_(?:live|test)|gh[opsur]|github_pat|whsec|dop_v1)_\w{16,}
            | (?:hf|npm|gsk|r8)_[A-Za-z0-9]{30,}
            | (?:AKIA|ASIA)[A-Z0-9]{16}\b
            | AIza[\w-]{30,} | ya29\.[\w-]{20,} | SG\.[\w-]{16,}\.[\w-]{16,}
            | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}
        )",
        r#"://[^\s/:@"']*:([^\s/@"'$<{\[]{3,})@"#,
        r#"(?i-u)authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token)\s+([\w.~+/=-]{8,})"#,
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

/// Full lines of base64 as PEM and OpenSSH write them, for a key that was read or searched from its middle, and the
/// short one that ends it.
static KEY_LINES: LazyLock<Regex> = LazyLock::new(|| {
    let line = r"(?mR)(^|[\t:])([A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{70})($)";
    let last = r"(^|[\t:])([A-Za-z0-9+/=]+)(\s+(?:\d+\t)?-----END [A-Z ]*PRIVATE KEY)";
    Regex::new(&format!("{line}|{last}")).expect("the pattern is valid")
});

const SECRET_NAME: &str = r"(?i-u:[\w-]*(?:[_-]key|apikey|accesskey|secretkey|secret|token|password|passwd))";

/// A name such as `API_KEY`, what joins it to its value, and the value.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        r#"({SECRET_NAME})(\\?["']?[ \t]*[:=][ \t]*\\?["']?)([!#%&*+./0-9=?@A-Z^_a-z~-][!#$%&*+./0-9=?@A-Z^_a-z~-]{{7,}})(\(?)"#
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

static FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("^{SECRET_NAME}$")).expect("the pattern is valid"));

pub struct Masker {
    /// `None` when nothing is to be masked.
    configured: Option<Secrets>,
    screen: Option<Screen>,
    found: HashSet<blake3::Hash>,
}

impl Masker {
    pub fn off() -> Self {
        Self { configured: None, screen: None, found: HashSet::new() }
    }

    fn knowing(secrets: Vec<String>) -> Self {
        Self { configured: Some(secrets.into_iter().collect()), ..Self::off() }
    }

    pub fn for_session(session: &Session, subagents: &[SessionId]) -> Result<Self> {
        let host = session.host();
        let folder = session.folder();
        let folder = if is_gone(&folder) { &host.home.data_dir } else { &folder };
        let (screen, values) = Screen::survey(session, subagents)?;
        let configured = host.config(folder)?.secrets();
        let mut secrets: Vec<_> = configured.iter().map(|secret| secret.expose_secret().to_owned()).collect();
        for value in values {
            let in_url: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let in_json = Value::from(value.as_str()).to_string();
            secrets.extend([in_url, in_json[1..in_json.len() - 1].to_owned(), value]);
        }
        Ok(Self { screen: Some(screen), ..Self::knowing(secrets) })
    }

    /// Takes out of an entry what came from a file of secrets.
    pub fn screen(&mut self, mut entry: Entry) -> Entry {
        if let Some(screen) = &mut self.screen {
            screen.pass(&mut entry);
        }
        entry
    }

    /// How many different strings it has masked.
    pub fn count(&self) -> usize {
        self.found.len() + self.screen.as_ref().map_or(0, |screen| screen.taken.len())
    }

    pub fn text(&mut self, mut text: String) -> String {
        let Some(configured) = &self.configured else { return text };
        let mut note = |secret: &str| _ = self.found.insert(blake3::hash(secret.as_bytes()));
        let hides = |before: &str, secret: &str, after: &str| {
            let hides = !is_chance(before, secret, after);
            if hides {
                note(secret);
            }
            hides
        };
        text = configured.mask_where(&text, MASK, hides).into_owned();
        for shape in SHAPES.iter() {
            let hide = |found: &Captures<'_>| {
                note(&found[1]);
                let (before, after) = found[0].rsplit_once(&found[1]).unwrap_or_default();
                format!("{before}{MASK}{after}")
            };
            text = shape.replace_all(&text, hide).into_owned();
        }
        let hide = |found: &Captures<'_>| match found.extract() {
            (checksum, [_, line, ""]) if line.bytes().all(|byte| byte.is_ascii_hexdigit()) => checksum.to_owned(),
            (_, [before, line, after]) => {
                note(line);
                format!("{before}{MASK}{after}")
            }
        };
        text = KEY_LINES.replace_all(&text, hide).into_owned();
        let hide = |found: &Captures<'_>| {
            let (whole, [name, joint, value, call]) = found.extract();
            // `token = self.next` is code; a line of a `.env` file or a value with a digit is more likely a secret.
            let in_env = joint.starts_with('=') && !joint.contains(' ') && !name.contains(char::is_lowercase);
            let quoted_password = joint.ends_with(['"', '\'']) && name.to_lowercase().contains("passw");
            if !call.is_empty() || !(in_env || quoted_password || looks_random(value)) {
                return whole.to_owned();
            }
            note(value);
            format!("{name}{joint}{MASK}")
        };
        ASSIGNMENT.replace_all(&text, hide).into_owned()
    }

    /// For the arguments of a call.
    pub fn value(&mut self, value: &mut Value) {
        self.walk(value, &[]);
    }

    /// For a line of a bundle.
    pub fn line(&mut self, value: &mut Value) {
        self.walk(value, &STRUCTURE);
    }

    fn walk(&mut self, value: &mut Value, spared: &[&str]) {
        if self.configured.is_none() {
            return;
        }
        match value {
            Value::String(text) => *text = self.text(std::mem::take(text)),
            Value::Array(values) => {
                for value in values {
                    self.walk(value, spared);
                }
            }
            // An image's base64 holds no text, and one changed letter would ruin it.
            Value::Object(fields)
                if fields.len() <= 3 && fields.contains_key("mediaType") && fields.contains_key("data") => {}
            Value::Object(fields) => {
                for (name, value) in fields {
                    match value.as_str().filter(|text| looks_random(text) && FIELD.is_match(name)) {
                        Some(secret) => {
                            self.found.insert(blake3::hash(secret.as_bytes()));
                            *value = MASK.into();
                        }
                        None if name == "input" => self.value(value),
                        None if value.is_string() && spared.contains(&name.as_str()) => {}
                        None => self.walk(value, spared),
                    }
                }
            }
            _ => {}
        }
    }
}

/// Whether a short, plain secret is here only a part of a longer word.
fn is_chance(before: &str, secret: &str, after: &str) -> bool {
    let is_word = |letter: char| letter.is_ascii_alphanumeric();
    // `mysql -pSECRET` joins a password to its option.
    let is_joined = before.trim_end_matches("-p").ends_with(is_word) || after.starts_with(is_word);
    is_joined && secret.len() < SHORT_SECRET && !looks_random(secret)
}

fn looks_random(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| value.as_bytes().iter().any(kind);
    value.len() >= 8 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) && !has(u8::is_ascii_whitespace)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_masked_and_counted_once_each() {
        let tail = "Ab1".repeat(12);
        let mut masker = Masker::knowing(vec!["plain-configured".into()]);
        let cases = [
            (format!("密钥是sk-ant-{tail}。"), "密钥是[masked]。"),
            (format!("again sk-ant-{tail}"), "again [masked]"),
            (format!("git clone https://me:{tail}@example.com/a"), "git clone https://me:[masked]@example.com/a"),
            (format!("-H 'Authorization: Bearer x{tail}'"), "-H 'Authorization: Bearer [masked]'"),
            ("3\tDB_PASSWORD=correcthorse\r\n".to_owned(), "3\tDB_PASSWORD=[masked]\r\n"),
            (format!("{{\"apiKey\": \"y{tail}\"}}"), "{\"apiKey\": \"[masked]\"}"),
            (format!("-----BEGIN PRIVATE KEY-----\n{tail}\n-----END PRIVATE KEY-----\nok"), "[masked]\nok"),
            (
                format!("7\t{}\r\n8\tAb==\n9\t-----END RSA PRIVATE KEY-----", "Zz9+".repeat(16)),
                "7\t[masked]\r\n8\t[masked]\n9\t-----END RSA PRIVATE KEY-----",
            ),
            ("it is plain-configured".to_owned(), "it is [masked]"),
        ];
        for (text, masked) in cases {
            assert_eq!(masker.text(text), masked);
        }
        assert_eq!(masker.count(), 9);
    }

    #[test]
    fn code_is_left_alone() {
        let mut masker = Masker::knowing(Vec::new());
        for code in [
            "let token = self.next_token;",
            "secret = base64_decode(text)",
            "task-runner-with-a-long-name",
            "API_KEY=$OTHER_VARIABLE",
            "http://localhost:8080/a@b",
            "max_token = 100000000",
            &"0f".repeat(32),
        ] {
            assert_eq!(masker.text(code.to_owned()), code);
        }
    }
}
