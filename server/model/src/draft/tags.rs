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
}

/// Sorts a whole text, or gives `None` if it holds no thinking. A tag that is never closed opens thinking only if
/// the model had `more_to_say`; otherwise it is the first word of the answer.
pub fn sort(text: &str, more_to_say: bool) -> Option<Sorted> {
    let mut sorted = Sorted::default();
    let mut collect = |kind, piece: &str| match kind {
        Kind::Thinking => sorted.thinking.push_str(piece),
        _ => sorted.answer.push_str(piece),
    };
    let mut sorter = Sorter::default();
    sorter.push(text, &mut collect);
    sorter.flush(&mut collect);
    if sorted.answer == text {
        return sort_without_opening_tag(text);
    }
    if sorter.is_in_thought() && !more_to_say {
        return None;
    }
    Some(Sorted { thinking: sorted.thinking.trim().to_owned(), ..sorted })
}

/// Some chat templates put the opening tag in the prompt, so the reply has only the closing one, on a line of its own.
fn sort_without_opening_tag(text: &str) -> Option<Sorted> {
    let (before, after) = text.split_once("</think>")?;
    let has_own_line = (before.is_empty() || before.ends_with('\n')) && after.starts_with('\n');
    let is_quoted = before.contains("<think>") || before.matches("```").count() % 2 == 1;
    if !has_own_line || is_quoted {
        return None;
    }
    Some(Sorted { thinking: before.trim().to_owned(), answer: after.trim_start().to_owned() })
}
