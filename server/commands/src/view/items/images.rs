//! The images of a prompt. They are too large to go with every page of items, so a frontend asks for them.

use tine_protocol::{AttachedImage, Images, ItemId};
use tine_session::{Error, Result, Session};
use tine_store::EntryId;
use tine_store::record::Record;

/// This blocks.
pub fn images(session: &Session, item: &ItemId) -> Result<Images> {
    let no_prompt = || Error::usage("That is not one of this session's prompts.");
    let entry = session.history().entry(EntryId::of(item).ok_or_else(no_prompt)?)?;
    let Some(Record::Prompt(prompt)) = entry.map(|entry| entry.record) else { return Err(no_prompt()) };
    let mut images = Vec::new();
    for (attachment, note) in prompt.attached.into_iter().enumerate() {
        for image in note.images {
            images.push(AttachedImage { attachment, media_type: image.media_type, data: image.data });
        }
    }
    Ok(Images { images })
}
