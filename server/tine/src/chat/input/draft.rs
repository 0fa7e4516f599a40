//! The prompt that is being written. A long paste or an image stands in it as a placeholder.

use crossterm::event::{KeyCode, KeyEvent};
use tine_engine::prompt::split_command;
use tine_protocol::Attachment;
use tine_session::text::count;

use super::vim::Vim;
use super::{Input, images, with_plain_line_ends};

/// A paste with more lines or characters than this is folded.
const PASTE_LINES: usize = 8;
const PASTE_LETTERS: usize = 1_000;
/// Text that comes back to be edited is folded only if the box would be slow with it.
const EDITABLE_BYTES: usize = 20_000;

#[derive(Default)]
pub struct Draft {
    pub input: Input,
    /// Those that a command has put here.
    pub attachments: Vec<Attachment>,
    /// Each with its placeholder. They outlast the prompt, since an undo or the history can bring a placeholder back.
    pastes: Vec<(String, String)>,
    images: Vec<(String, Attachment)>,
    pub vim: Option<Vim>,
}

impl Draft {
    pub fn use_vim(&mut self, wanted: bool) {
        if wanted != self.vim.is_some() {
            self.vim = wanted.then(Vim::default);
        }
    }

    pub fn is_in_normal_mode(&self) -> bool {
        self.vim.as_ref().is_some_and(|vim| vim.is_normal)
    }

    /// Gives vim its turn. Returns the key that is still to be handled, if any.
    pub fn vim_key(&mut self, key: KeyEvent) -> Option<KeyEvent> {
        match &mut self.vim {
            Some(vim) => vim.key(&mut self.input, key),
            None => Some(key),
        }
    }

    /// False if the key means nothing here. Backspace takes a whole placeholder.
    pub fn key(&mut self, key: KeyEvent) -> bool {
        if key.code == KeyCode::Backspace {
            let before = self.input.before();
            let labels = self.pastes.iter().map(|(label, _)| label).chain(self.images.iter().map(|(label, _)| label));
            if let Some(start) = labels.filter_map(|label| before.strip_suffix(label)).next() {
                self.input.replace(start.len()..before.len(), "");
                return true;
            }
        }
        self.input.key(key)
    }

    pub fn paste(&mut self, text: &str) {
        let is_for_command = is_command(&self.input.before());
        if !is_for_command && let Some(paths) = images::dropped(text) {
            for path in paths {
                let name = path.file_name().unwrap_or_default().display().to_string();
                self.add_image(&name, Attachment::File { path, start_line: None, end_line: None });
            }
            return;
        }
        let text = with_plain_line_ends(text);
        let is_long = text.lines().count() > PASTE_LINES || text.chars().count() > PASTE_LETTERS;
        let shown = if is_long { self.folded(text) } else { text };
        self.input.insert(&shown);
    }

    pub fn add_image(&mut self, name: &str, image: Attachment) {
        let label = format!("[Image #{}: {name}]", self.images.len() + 1);
        self.input.insert(&format!("{label} "));
        self.images.push((label, image));
    }

    /// The placeholder for `text`. What would make it a command stays in view, so that nothing runs unseen.
    fn folded(&mut self, mut text: String) -> String {
        let mut shown = String::new();
        if is_command(&text) {
            let start = text.len() - text.trim_start().len();
            let end = text[start..].find('\n').map_or(text.len(), |end| start + end + 1);
            shown = text.drain(..text.floor_char_boundary(end.min(start + PASTE_LETTERS))).collect();
        }
        let label = format!("[Pasted text #{}, {}]", self.pastes.len() + 1, count(text.lines().count(), "line"));
        shown += &label;
        self.pastes.push((label, text));
        shown
    }

    pub fn set_text(&mut self, text: &str) {
        let shown = if text.len() > EDITABLE_BYTES { self.folded(text.to_owned()) } else { text.to_owned() };
        self.input.set_text(&shown);
    }

    /// With each paste in the place of its placeholder.
    pub fn text(&self) -> String {
        self.pastes.iter().fold(self.input.text(), |text, (label, pasted)| text.replace(label, pasted))
    }

    /// Empties the box, and returns the prompt with its images and the other attachments.
    pub fn take(&mut self) -> (String, Vec<Attachment>) {
        let text = self.text();
        let shown = self.input.text();
        let mut attachments = std::mem::take(&mut self.attachments);
        attachments
            .extend(self.images.iter().filter(|(label, _)| shown.contains(label)).map(|(_, image)| image.clone()));
        let yanked = self.input.area.yank_text();
        self.input = Input::default();
        self.input.area.set_yank_text(yanked);
        self.vim = self.vim.is_some().then(Vim::default);
        (text, attachments)
    }

    /// Attachments that came back. An image is left out, since it goes wherever its placeholder does.
    pub fn attach(&mut self, attachments: Vec<Attachment>) {
        let is_new = |attachment: &Attachment| self.images.iter().all(|(_, image)| image != attachment);
        self.attachments.extend(attachments.into_iter().filter(is_new));
    }
}

pub fn is_command(text: &str) -> bool {
    text.starts_with('!') || split_command(text).is_some()
}
