//! The contents of one file, whether they can be read in place or only as a stream.

use std::fs::File;
use std::io::{self, Read, Write};

use crate::checks::input::{Region, refused};
use crate::input::MIB;

pub enum FileContents<'a, 'b> {
    Region(Region<'a>),
    /// A stream and its size. The size is zero if it is not known.
    Stream(&'a mut (dyn Read + 'b), u64),
}

impl FileContents<'_, '_> {
    pub fn size(&self) -> u64 {
        match self {
            Self::Region(region) => region.len(),
            Self::Stream(_, size) => *size,
        }
    }

    pub fn in_place<T>(self, read: impl FnOnce(Region) -> io::Result<T>) -> io::Result<T> {
        match self {
            Self::Region(region) => read(region),
            Self::Stream(stream, size) => read(Spool::fill(stream, size)?.region()),
        }
    }

    pub fn streamed<T>(self, read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> io::Result<T> {
        match self {
            Self::Region(mut region) => read(&mut region),
            Self::Stream(stream, _) => read(stream),
        }
    }
}

const IN_MEMORY: u64 = 16 * MIB;

/// A copy of a stream that can be read in any order. The readers need that, because an ELF file's
/// section headers come after its sections, and a zip's directory comes after its members.
enum Spool {
    Memory(Vec<u8>),
    /// The temporary file has no name, so it disappears even if the program is killed.
    File(File, u64),
}

impl Spool {
    /// `size` is the size that the archive states for the stream, or zero if the size is not known.
    pub fn fill(mut stream: impl Read, size: u64) -> io::Result<Self> {
        let first = if size > IN_MEMORY { MIB } else { IN_MEMORY };
        let mut bytes = Vec::with_capacity(size.min(first) as usize + 1);
        if ((&mut stream).take(first).read_to_end(&mut bytes)? as u64) < first {
            return Ok(Self::Memory(bytes));
        }

        let unwritable = |e| {
            refused(format!(
                "cannot write a temporary file: {e}; set TMPDIR to a directory with enough free space"
            ))
        };
        let mut file = tempfile::tempfile().map_err(unwritable)?;
        let mut len = 0;
        let mut filled = bytes.len();
        while filled > 0 {
            file.write_all(&bytes[..filled]).map_err(unwritable)?;
            len += filled as u64;
            filled = stream.read(&mut bytes[..MIB as usize / 4])?;
        }
        Ok(Self::File(file, len))
    }

    pub fn region(&self) -> Region<'_> {
        match self {
            Self::Memory(bytes) => Region::of_bytes(bytes),
            Self::File(file, len) => Region::of_file(file, *len),
        }
    }
}

/// A reader that passes the result of each read through a function. The function can count the
/// bytes, or replace the result with an error.
pub struct Inspected<R, F>(pub R, pub F);

impl<R: Read, F: FnMut(io::Result<usize>) -> io::Result<usize>> Read for Inspected<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1(self.0.read(buffer))
    }
}
