//! A file's bytes beside the text that the model sees, so that a change to the text touches no other byte.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::DiffTag;
use tine_text::bom;

pub(super) struct Document {
    pub bytes: Vec<u8>,
    /// With no BOM, LF for CRLF, and U+FFFD for bytes that are not text.
    pub text: String,
    pub is_lossy: bool,
    has_crlf: bool,
    encoding: &'static Encoding,
}

/// New text for a range of [`Document::text`].
#[derive(Debug, PartialEq)]
pub(super) struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Document {
    pub fn new(bytes: Vec<u8>) -> Self {
        let (decoded, encoding, is_lossy) = UTF_8.decode(&bytes);
        let text = decoded.replace("\r\n", "\n");
        Self { has_crlf: text.len() != decoded.len(), text, is_lossy, encoding, bytes }
    }

    pub fn is_binary(&self) -> bool {
        self.text.contains('\0')
    }

    /// Names this version. A buffer and its saved file agree on it, though editors add a last line end.
    pub fn stamp(&self) -> String {
        blake3::hash(self.text.strip_suffix('\n').unwrap_or(&self.text).as_bytes()).to_hex()[..16].to_owned()
    }

    /// The bytes after `splices`, which are in order. New lines end as the line where they go does.
    pub fn spliced(&self, splices: &[Splice]) -> Result<Vec<u8>, String> {
        let mut cursor = Cursor { document: self, text: 0, byte: self.bom(), after_crlf: false };
        let (mut bytes, mut copied) = (Vec::with_capacity(self.bytes.len()), 0);
        // A second cursor finds each line's end once, however many splices the line has.
        let mut line_end = cursor.clone();
        for Splice { range, text } in splices.iter().flat_map(|splice| self.narrowed(splice)) {
            if self.is_lossy && self.encoding == UTF_8 && !text.is_ascii() {
                return Err("its encoding is not UTF-8, so only ASCII can be added to it safely. Use ASCII, or \
                            convert the file with iconv first"
                    .to_owned());
            }
            bytes.extend(&self.bytes[copied..cursor.seek(range.start)]);
            copied = cursor.seek(range.end);
            if line_end.text <= range.start {
                line_end.seek(self.text[range.start..].find('\n').map_or(self.text.len(), |at| range.start + at + 1));
            }
            bytes.extend(self.encode(&if line_end.after_crlf { text.replace('\n', "\r\n") } else { text }));
        }
        bytes.extend(&self.bytes[copied..]);
        Ok(bytes)
    }

    /// The bytes that show as `text`.
    pub fn rewritten(&self, text: &str) -> Result<Vec<u8>, String> {
        self.spliced(&[Splice { range: 0..self.text.len(), text: text.to_owned() }])
    }

    /// The parts of a splice that really differ. Text that it only repeats keeps its bytes.
    fn narrowed(&self, splice: &Splice) -> Vec<Splice> {
        let text = if self.has_crlf { splice.text.replace("\r\n", "\n") } else { splice.text.clone() };
        let text = if splice.range.start == 0 && self.bom() > 0 { bom::strip(&text) } else { &text };
        let whole = Splice { range: splice.range.clone(), text: text.to_owned() };
        if !self.has_crlf && !self.is_lossy {
            return vec![whole];
        }
        let hunks = self.differences(&whole, |text| text.split_inclusive('\n').collect());
        let characters: fn(&str) -> Vec<&str> = |text| text.split_inclusive(|_| true).collect();
        let narrow = |hunk: Splice| match hunk.text.contains('\u{fffd}') || (self.is_lossy && !hunk.text.is_ascii()) {
            true => self.differences(&hunk, characters),
            false => vec![self.keeping_line_end(hunk)],
        };
        hunks.into_iter().flat_map(narrow).collect()
    }

    fn keeping_line_end(&self, mut hunk: Splice) -> Splice {
        if hunk.text.ends_with('\n') && self.text[hunk.range.clone()].ends_with('\n') {
            hunk.text.pop();
            hunk.range.end -= 1;
        }
        hunk
    }

    fn differences(&self, splice: &Splice, split: fn(&str) -> Vec<&str>) -> Vec<Splice> {
        let (old, new) = (split(&self.text[splice.range.clone()]), split(&splice.text));
        let [before, after] =
            [&old, &new].map(|pieces| pieces.iter().map(|piece| piece.as_bytes()).collect::<Vec<_>>());
        let (mut at, mut splices) = (splice.range.start, Vec::new());
        for (tag, old_range, new_range) in
            tine_checkpoint::diff_pieces(&before, &after).iter().map(|op| op.as_tag_tuple())
        {
            let end = at + old[old_range].iter().map(|piece| piece.len()).sum::<usize>();
            if tag != DiffTag::Equal {
                splices.push(Splice { range: at..end, text: new[new_range].concat() });
            }
            at = end;
        }
        splices
    }

    fn bom(&self) -> usize {
        Encoding::for_bom(&self.bytes).map_or(0, |(_, length)| length)
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into()
        }
    }
}

/// One place in both the text and the bytes. It only moves forward.
#[derive(Clone)]
struct Cursor<'a> {
    document: &'a Document,
    text: usize,
    byte: usize,
    /// Whether the last line end passed was CRLF.
    after_crlf: bool,
}

impl Cursor<'_> {
    /// Moves to an offset in the text, and gives its offset in the bytes.
    fn seek(&mut self, to: usize) -> usize {
        let Document { bytes, text, encoding, .. } = self.document;
        let crlf = self.document.encode("\r\n");
        for character in text[self.text..to].chars() {
            let rest = &bytes[self.byte..];
            if character == '\n' {
                self.after_crlf = rest.starts_with(&crlf);
            }
            let width = match character {
                '\n' if self.after_crlf => crlf.len(),
                _ if *encoding != UTF_8 => character.len_utf16() * 2,
                '\u{fffd}' => match rest[..rest.len().min(4)].utf8_chunks().next() {
                    Some(chunk) if chunk.valid().is_empty() => chunk.invalid().len(),
                    _ => character.len_utf8(),
                },
                _ => character.len_utf8(),
            };
            self.byte += width.min(rest.len());
        }
        self.text = to;
        self.byte
    }
}
