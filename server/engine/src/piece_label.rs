//! What a part of the context is called.

use tine_context::transcript::{self, Opening};
use tine_context::{Piece, Source};
use tine_session::text;
use tine_store::State;
use tine_store::record::Topic;

use crate::tools::unwrapped;

pub fn piece_label(piece: &Piece<'_>, state: &State) -> String {
    let folder = &state.facts.place.folder;
    match piece.source {
        Source::System => "System prompt".to_owned(),
        Source::Tool(tool) => tool.name.clone(),
        Source::Note(note) if note.topic == Topic::Pin => {
            match transcript::opening(note.text.split_once('\n').map_or("", |(_, body)| body)) {
                Opening::Call { name, input } => format!("Pinned: {}", tine_tools::title(name, &input, folder)),
                Opening::Text(said) => format!("Pinned: {}", text::line(said, 60)),
            }
        }
        Source::Note(note) if note.topic == Topic::Skill => format!("{} (loaded)", note.label),
        Source::Note(note) => {
            let path = std::path::Path::new(&note.label);
            path.strip_prefix(folder).unwrap_or(path).display().to_string()
        }
        Source::Prompt(prompt) => format!("You: {}", text::line(&prompt.text, 60)),
        Source::Paste(pasted) => {
            format!("Pasted, {}: {}", text::count(pasted.lines().count(), "line"), text::line(pasted, 40))
        }
        Source::Answer(answer) => format!("Answer: {}", text::line(answer, 60)),
        Source::Thinking => "Thinking".to_owned(),
        Source::Call(call) | Source::Result(call, _) => {
            let (name, input) = unwrapped(call);
            tine_tools::title(name, input, folder)
        }
        Source::Summary => "Summary".to_owned(),
    }
}
