//! Opening and reading input, always within a limit.

mod ar;
mod decompress;
mod region;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use ar::{MEMBER_LIMIT, ar_members};
pub use decompress::{Cores, decompress};
pub use region::{Region, damaged};

use crate::diagnostic::{Error, Result};

pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;

/// A FILE on the command line, where `-` is standard input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Stdin,
    File(PathBuf),
}

impl Input {
    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Stdin => Box::new(io::stdin()),
            Self::File(path) => Box::new(File::open(path)?),
        })
    }

    pub fn read_text(&self, limit: u64) -> Result<String> {
        let text = self.open().and_then(|reader| text_within(reader, limit));
        text.map_err(|e| Error::at(self, e))
    }
}

impl From<&Path> for Input {
    fn from(path: &Path) -> Self {
        Self::File(path.to_owned())
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// All of `reader` as text, unless it is longer than `limit` bytes.
pub fn text_within(reader: impl Read, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        let limit = limit / MIB;
        return Err(io::Error::other(format!(
            "larger than the limit of {limit} MiB; is this the right file?"
        )));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Whether nothing at all is at `path`. A dangling link or a locked folder is not absence:
/// taking it for that would pass over a list that someone meant to be used.
pub fn is_absent(path: &Path) -> bool {
    use io::ErrorKind::{NotADirectory, NotFound};
    path.symlink_metadata()
        .is_err_and(|e| matches!(e.kind(), NotFound | NotADirectory))
}

/// The lines of `text`, without a byte order mark or line endings.
pub fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    split_lines(text.trim_start_matches('\u{feff}'))
}

/// A lone CR ends a line too, or a comment at the top would hide the whole file.
pub fn split_lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// Turns byte offsets into line numbers, which start at 1.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at).collect())
    }

    pub fn line_at(&self, offset: impl Into<usize>) -> usize {
        let offset = offset.into();
        self.0.partition_point(|&newline| newline < offset) + 1
    }
}
