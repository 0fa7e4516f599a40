//! Telling a real key from the word that a local server takes in place of one.

/// A shorter value would garble ordinary text if it were masked.
const SHORTEST_SECRET: usize = 8;
/// A longer run of letters is more likely made up at random than a word.
const LONGEST_WORD: usize = 13;

/// What the manuals of local servers build their stand-ins from, as in `lm-studio` and `sk-no-key-required`.
const FILLERS: &str = "ai anything api apikey cpp dummy empty fake here is key litellm llama llm lm lmstudio local \
    localai localhost needed no none not ollama optional placeholder proxy required server sk studio unused used vllm \
    your";

/// Whether `value` is to be kept out of output and out of children's variables.
pub fn is_secret(value: &str) -> bool {
    value.len() >= SHORTEST_SECRET && !is_word(value) && !is_filler(value) && !names_a_folder(value)
}

fn is_word(value: &str) -> bool {
    value.len() <= LONGEST_WORD && value.bytes().all(|letter| letter.is_ascii_lowercase())
}

fn is_filler(value: &str) -> bool {
    let mut words = value.split(['-', '_', '.', ' ']);
    words.all(|word| FILLERS.split(' ').any(|filler| filler.eq_ignore_ascii_case(word)))
}

/// Every program is told these folders, so a part of their names is no secret.
fn names_a_folder(value: &str) -> bool {
    ["PATH", "HOME"].into_iter().any(|name| std::env::var(name).is_ok_and(|folders| folders.contains(value)))
}

#[cfg(test)]
mod tests {
    use super::is_secret;

    #[test]
    fn a_local_servers_stand_in_is_no_secret() {
        for word in ["ollama", "lmstudio", "LMStudio", "lm-studio", "not-needed", "sk-no-key-required", "llama.cpp"] {
            assert!(!is_secret(word), "{word}");
        }
        for key in ["sk-ant-api03-Zx9", "hunter2hunter2", "qwhzkvbnrtyplmdx", "sk-local-8f3a", "KqPzVwNxTb"] {
            assert!(is_secret(key), "{key}");
        }
    }
}
