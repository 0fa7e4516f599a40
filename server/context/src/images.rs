//! The images that a request carries. They take few tokens, but most of its bytes.

use tine_model::Image;
use tine_store::record::{Note, Record};
use tine_store::{EntryId, State};

/// The size of all images that are still sent.
pub fn bytes(state: &State) -> usize {
    sent(state).iter().map(|(_, bytes)| bytes).sum()
}

/// The entry up to which images have to go to save half their bytes. The newest go only once no others are left.
pub fn older_half(state: &State) -> Option<EntryId> {
    let sent = sent(state);
    let (newest, older) = sent.split_last()?;
    let half = bytes(state) / 2;
    let mut saved = 0;
    for (entry, bytes) in older {
        saved += bytes;
        if saved >= half {
            return Some(*entry);
        }
    }
    Some(older.last().unwrap_or(newest).0)
}

/// Each entry whose images are still sent, oldest first, with their size.
fn sent(state: &State) -> Vec<(EntryId, usize)> {
    let sizes = state.live.iter().skip(state.images_from).map(|entry| (entry.id(), size(&entry.record)));
    sizes.filter(|(_, bytes)| *bytes > 0).collect()
}

fn size(record: &Record) -> usize {
    let of_images = |images: &[Image]| images.iter().map(|image| image.data.len()).sum::<usize>();
    let of_notes = |notes: &[Note]| notes.iter().map(|note| of_images(&note.images)).sum();
    match record {
        Record::Note(note) => of_images(&note.images),
        Record::Prompt(prompt) => of_notes(&prompt.attached),
        Record::Result(result) => of_images(&result.output.images),
        Record::Compaction(compaction) => of_notes(&compaction.notes),
        _ => 0,
    }
}
