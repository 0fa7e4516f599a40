//! Guessing token counts without a tokenizer. The guess is scaled to what the provider reports.

use std::io;

/// Providers charge about this much for an image at their largest size.
pub const IMAGE: u64 = 1_600;
/// The framing around each block.
pub const BLOCK: u64 = 4;

/// Hundredths of a token for each byte.
const WEIGHTS: [u8; 256] = {
    let mut weights = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        weights[byte] = match byte as u8 {
            b'a'..=b'z' => 23,
            b'A'..=b'Z' => 42,
            b'0'..=b'9' => 55,
            b' ' => 8,
            b'\n' | b'\t' => 50,
            0x80.. => 36,
            _ => 68,
        };
        byte += 1;
    }
    weights
};

fn weight(bytes: &[u8]) -> u64 {
    bytes.iter().map(|&byte| u64::from(WEIGHTS[usize::from(byte)])).sum()
}

pub fn tokens(text: &str) -> u64 {
    weight(text.as_bytes()).div_ceil(100)
}

pub fn json(value: &impl serde::Serialize) -> u64 {
    struct Scales(u64);
    impl io::Write for Scales {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += weight(bytes);
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut scales = Scales(0);
    serde_json::to_writer(&mut scales, value).map_or(0, |()| scales.0.div_ceil(100))
}

/// How many of `bytes` fit in `limit` tokens.
fn fitting(bytes: impl Iterator<Item = u8>, limit: u64) -> usize {
    let mut sum = 0;
    let fits = |byte: &u8| {
        sum += u64::from(WEIGHTS[usize::from(*byte)]);
        sum <= limit.saturating_mul(100)
    };
    bytes.take_while(fits).count()
}

/// The longest start of `text` within `limit` tokens.
pub fn start(text: &str, limit: u64) -> &str {
    &text[..text.floor_char_boundary(fitting(text.bytes(), limit))]
}

/// The longest end of `text` within `limit` tokens.
pub fn end(text: &str, limit: u64) -> &str {
    &text[text.ceil_char_boundary(text.len() - fitting(text.bytes().rev(), limit))..]
}

/// `text`, or its start and end if it is over `limit` tokens.
pub fn shorten(text: &str, limit: u64) -> String {
    if start(text, limit).len() == text.len() {
        return text.to_owned();
    }
    const GAP: &str = "\n[… shortened …]\n";
    let room = limit.saturating_sub(tokens(GAP) + 1);
    [start(text, room - room / 3), GAP, end(text, room / 3)].concat()
}

/// The largest size such that `sizes`, each cut to it, sum to at most `budget`.
pub fn fair_share(mut sizes: Vec<u64>, mut budget: u64) -> u64 {
    sizes.sort_unstable();
    for (index, &size) in sizes.iter().enumerate() {
        let share = budget / (sizes.len() - index) as u64;
        if size > share {
            return share;
        }
        budget -= size;
    }
    u64::MAX
}
