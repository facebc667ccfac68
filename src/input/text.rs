//! Turns bytes into text, and offsets into line numbers.

use std::io::{self, Read};

pub const MIB: u64 = 1 << 20;

/// Reads all of `reader`. More than `limit` bytes is an error.
pub fn bytes_within(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        let limit = limit / MIB;
        return Err(io::Error::new(
            io::ErrorKind::Unsupported,
            format!("larger than the limit of {limit} MiB; is this the right file?"),
        ));
    }
    Ok(bytes)
}

pub fn text_within(reader: impl Read, limit: u64) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&bytes_within(reader, limit)?).into_owned())
}

/// Returns `bytes` as text with the same offsets as the file, so that an edit can be applied to the
/// file. Each byte that is not UTF-8 becomes one question mark.
pub fn with_same_offsets(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks();
    chunks
        .map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len()))
        .collect()
}

pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Turns byte offsets into line numbers, which start at 1.
#[derive(Debug, Default)]
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at).collect())
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.0.partition_point(|&newline| newline < offset) + 1
    }
}
