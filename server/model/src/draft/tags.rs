//! Thinking that a server leaves in the answer, between tags such as `<think>` and `</think>`.

use super::Kind;

const TAGS: [(&str, &str); 3] = [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<thought>", "</thought>")];

/// Sorts a reply's text into thinking and answer as it arrives. Only a tag that opens the text counts, so that an
/// answer can speak of these tags.
#[derive(Default)]
pub struct Sorter {
    place: Place,
    /// Text that may be the start of a tag.
    held: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Thought {
        closing_tag: &'static str,
    },
    /// The blank lines between the closing tag and the answer.
    Gap,
    Answer,
}

impl Sorter {
    pub fn push(&mut self, piece: &str, emit: &mut impl FnMut(Kind, &str)) {
        self.held.push_str(piece);
        loop {
            match self.place {
                Place::Start => {
                    let text = self.held.trim_start();
                    if let Some((opening_tag, closing_tag)) = TAGS.iter().find(|(tag, _)| text.starts_with(tag)) {
                        self.held = text[opening_tag.len()..].to_owned();
                        self.place = Place::Thought { closing_tag };
                    } else if self.held.len() <= MAX_HELD_BYTES && TAGS.iter().any(|(tag, _)| tag.starts_with(text)) {
                        return;
                    } else {
                        self.place = Place::Answer;
                    }
                }
                Place::Thought { closing_tag } => {
                    let Some(end) = self.held.find(closing_tag) else {
                        let partial_tag = self.held.rfind('<').filter(|at| closing_tag.starts_with(&self.held[*at..]));
                        return self.release(partial_tag.unwrap_or(self.held.len()), Kind::Thinking, emit);
                    };
                    self.release(end, Kind::Thinking, emit);
                    self.held.drain(..closing_tag.len());
                    self.place = Place::Gap;
                }
                Place::Gap => {
                    self.held = self.held.trim_start().to_owned();
                    if self.held.is_empty() {
                        return;
                    }
                    self.place = Place::Answer;
                }
                Place::Answer => return self.release(self.held.len(), Kind::Text, emit),
            }
        }
    }

    /// Gives out what was held back, since no more text will come.
    pub fn flush(&mut self, emit: &mut impl FnMut(Kind, &str)) {
        let kind = if self.is_in_thought() { Kind::Thinking } else { Kind::Text };
        self.release(self.held.len(), kind, emit);
    }

    fn is_in_thought(&self) -> bool {
        matches!(self.place, Place::Thought { .. })
    }

    fn release(&mut self, length: usize, kind: Kind, emit: &mut impl FnMut(Kind, &str)) {
        if length > 0 {
            emit(kind, self.held.drain(..length).as_str());
        }
    }
}

/// Text that starts with more white space than this is an answer.
const MAX_HELD_BYTES: usize = 256;

#[derive(Default)]
pub struct Sorted {
    pub thinking: String,
    pub answer: String,
    pub is_unclosed: bool,
}

/// Sorts a whole text, or gives `None` if it holds no thinking.
pub fn sort(text: &str) -> Option<Sorted> {
    if starts_sentence_with_tag(text) {
        return None;
    }
    let mut sorted = Sorted::default();
    let mut collect = |kind, piece: &str| match kind {
        Kind::Thinking => sorted.thinking.push_str(piece),
        _ => sorted.answer.push_str(piece),
    };
    let mut sorter = Sorter::default();
    sorter.push(text, &mut collect);
    sorter.flush(&mut collect);
    if sorted.answer == text {
        return None;
    }
    Some(Sorted { thinking: sorted.thinking.trim().to_owned(), is_unclosed: sorter.is_in_thought(), ..sorted })
}

/// Whether a tag is the subject of the first sentence, as in `<think> opens it` or `<think>this</think> is a tag`.
fn starts_sentence_with_tag(text: &str) -> bool {
    TAGS.iter().any(|(opening_tag, closing_tag)| {
        let Some(rest) = text.trim_start().strip_prefix(opening_tag) else { return false };
        let after_tag = match rest.split_once(closing_tag) {
            Some((thought, _)) if thought.contains('\n') => return false,
            Some((_, after)) => after,
            None => rest,
        };
        after_tag.strip_prefix(' ').is_some_and(|words| words.starts_with(char::is_lowercase))
    })
}
