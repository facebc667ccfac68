//! Opening files.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::text::{bytes_within, text_within, without_bom};
use crate::diagnostic::{Error, Result};

/// A FILE on the command line, which may be a pipe, and where `-` is standard input.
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

/// Opening a FIFO would wait for a writer, so the kind of file is asked first.
pub fn open_regular(path: &Path) -> io::Result<File> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    File::open(path)
}

/// The contents of a regular file.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let bytes = open_regular(path).and_then(|file| bytes_within(file, limit));
    bytes.map_err(|e| Error::at(path.display(), e))
}

/// The text of a regular file, without a byte order mark.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(without_bom(&String::from_utf8_lossy(&read_bytes(path, limit)?)).to_owned())
}

/// Whether nothing at all is at `path`. A dangling link or a locked directory is not absence:
/// taking it for that would pass over a list that someone meant to be used.
pub fn is_absent(path: &Path) -> bool {
    use io::ErrorKind::{NotADirectory, NotFound};
    path.symlink_metadata()
        .is_err_and(|e| matches!(e.kind(), NotFound | NotADirectory))
}
