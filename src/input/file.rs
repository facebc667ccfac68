//! Opening files.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::text::{bytes_within, text_within, without_bom};
use crate::diagnostic::{Error, Result};

/// A file that was named on the command line. The file may be a pipe, and `-` means standard input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Stdin,
    File(PathBuf),
}

impl Input {
    pub fn named(path: &Path) -> Self {
        if path == Path::new("-") {
            Self::Stdin
        } else {
            Self::File(path.to_owned())
        }
    }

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

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// Opens a regular file. The file's type is checked first, because opening a FIFO would wait for a
/// writer.
pub fn open_regular(path: &Path) -> io::Result<File> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    File::open(path)
}

/// Reads a regular file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let bytes = open_regular(path).and_then(|file| bytes_within(file, limit));
    bytes.map_err(|e| Error::at(path.display(), e))
}

/// Reads the text of a regular file, and removes any byte order mark.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(without_bom(&String::from_utf8_lossy(&read_bytes(path, limit)?)).to_owned())
}

/// True if nothing at all is at `path`. A dangling link or an unreadable directory does not count
/// as absent, because the program would then skip a list that someone meant it to use.
pub fn is_absent(path: &Path) -> bool {
    use io::ErrorKind::{NotADirectory, NotFound};
    path.symlink_metadata()
        .is_err_and(|e| matches!(e.kind(), NotFound | NotADirectory))
}
