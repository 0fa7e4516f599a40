//! Telling the secrets in a file such as `.env` from its plain settings, such as `true` and `3000`.

use std::sync::LazyLock;

use regex::Regex;

/// A shorter value cannot be told from other text.
const SHORTEST: usize = 3;
const LONGEST: usize = 8_192;
/// A name with one of these in it holds a secret, unless it ends in one of `SETTING_WORDS`.
const SECRET_WORDS: &str = "pass pwd secret key token salt pepper auth cred private sign seed mnemonic phrase licen";
const SHORT_SECRET_WORDS: &str = "pw pin otp psk sid";
const SETTING_WORDS: &str = "age alg algorithm bits count days dir domain driver email enabled endpoint env expiration \
    expire expires expiry file header host in issuer length lifetime limit method minutes mode ms name path port prefix \
    provider region rounds seconds size strategy timeout ttl type uri url user username version";
const PLAIN_VALUES: &str = "true false yes off null none nil undefined";

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A name and what joins it to its value, in `.env`, INI, YAML, JSON and `.netrc` files.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"(?-u)([A-Za-z_][\w.-]*)["']?(?:[ \t]*=|:[ \t]|":)[ \t]*|\b(password)[ \t]+"#));
/// The password in a URL, and in a line of `.pgpass`.
static PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?mR)://[^\s/:@]*:(\S+)@|(?:^|\t)[^\s:]+:(?:\d+|\*):[^\s:]+:[^\s:]+:(\S+)$"));
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| compile(r"[A-Za-z0-9+/_-]{20,}={0,2}"));

/// The secrets in the text of such a file, or in a diff of it.
pub fn in_file(text: &str) -> Vec<String> {
    let mut found = assigned(text);
    // The lines of a key, and a token that stands alone.
    let words = LONG_WORD.find_iter(text).map(|word| word.as_str());
    found.extend(words.filter(|word| !word.starts_with('/') && pieces(word).any(is_random)).map(Into::into));
    found
}

/// The secrets that a text gives a name to. It may hold other things too.
pub fn assigned(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for name in NAME.captures_iter(text) {
        let (_, [word]) = name.extract();
        let rest = &text[name.get(0).map_or(0, |whole| whole.end())..];
        for value in values(&rest[..rest.floor_char_boundary(LONGEST)]) {
            if is_secret(word, value) {
                found.push(value.to_owned());
                // The part that matters in `base64:…` or in a webhook's URL may turn up alone.
                let parts =
                    value.split([':', '@', '?', '&', ',', ' ', '\n', '\r']).chain(value.split([':', '/', '@', '=']));
                found.extend(parts.filter(|part| part.len() >= 16 && pieces(part).any(is_random)).map(Into::into));
            }
        }
    }
    let passwords = PASSWORD.captures_iter(text).map(|password| password.extract::<1>().1[0]);
    found.extend(passwords.filter(|password| is_secret("password", password)).map(Into::into));
    found
}

/// What `rest` may start with: a quoted value, or else the rest of the line as a file and as a shell would read it.
fn values(rest: &str) -> Vec<&str> {
    if let Some(quote) = rest.chars().next().filter(|first| "\"'`".contains(*first)) {
        let inside = &rest[1..];
        let end = inside.match_indices(quote).map(|(at, _)| at).find(|&at| !inside[..at].ends_with('\\'));
        return vec![end.map_or_else(|| inside.lines().next().unwrap_or_default(), |end| &inside[..end])];
    }
    let line = rest.lines().next().unwrap_or_default();
    let in_file = line.split(" #").next().unwrap_or_default().trim();
    match in_file.split_once(['"', '\'', '\\']).or_else(|| in_file.split_once(' ').filter(|(word, _)| word.len() >= 8))
    {
        Some((in_shell, _)) => vec![in_file, in_shell],
        None => vec![in_file],
    }
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_secret(name: &str, value: &str) -> bool {
    let is_reference = value.starts_with("${") || value.strip_prefix('$').is_some_and(is_variable_name);
    if value.len() < SHORTEST || is_reference || is_among(value, PLAIN_VALUES) {
        return false;
    }
    let name = name.to_lowercase();
    let last_word = name.rsplit(['_', '-', '.']).next().unwrap_or_default();
    let is_named_so =
        SECRET_WORDS.split(' ').any(|word| name.contains(word)) || is_among(last_word, SHORT_SECRET_WORDS);
    if is_named_so && !is_among(last_word, SETTING_WORDS) {
        // `MAX_TOKENS=4096` is a setting, and `DB_PASS=4096` is not.
        let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
        return !is_number || value.len() >= 6 || name.contains("pass") || is_among(last_word, SHORT_SECRET_WORDS);
    }
    let is_one_word = !value.contains(char::is_whitespace);
    let has_symbols = value.len() >= 8 && !value.contains("://") && value.contains(['!', '#', '$', '%', '^', '&']);
    is_one_word && (has_symbols || pieces(value).any(is_random))
}

fn is_variable_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

fn pieces(value: &str) -> impl Iterator<Item = &str> {
    value.split(|letter: char| !letter.is_ascii_alphanumeric())
}

/// For letters and digits that stand together.
fn is_random(piece: &str) -> bool {
    let has_digit = piece.contains(|letter: char| letter.is_ascii_digit());
    let has_letter = piece.contains(|letter: char| letter.is_ascii_alphabetic());
    let capitals = piece.bytes().filter(u8::is_ascii_uppercase).count();
    let mixes_cases = capitals >= 4 && piece.len() - capitals >= 4;
    piece.len() >= 20 || piece.len() >= 8 && (has_digit && has_letter || mixes_cases)
}
