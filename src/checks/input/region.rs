//! A range of a file or of memory, read in place. Offsets and sizes that come from a file are
//! checked here, once, before anything is read or allocated.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use object::{ReadCache, ReadRef};

use crate::input::MIB;

/// The largest size of one table of sections or of names.
const TABLE_LIMIT: u64 = 64 * MIB;

/// Returns an error that is reported with the advice to build or fetch the file again.
pub fn damaged(problem: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.to_string())
}

/// Returns an error that is reported without the advice to build or fetch the file again. Use it
/// when a limit is exceeded, or when the message has its own remedy.
pub fn refused(problem: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, problem.to_string())
}

/// Returns `error`, prefixed with the part of the file in which the error arose.
pub fn within(part: impl std::fmt::Display, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{part}: {error}"))
}

#[derive(Clone, Copy)]
enum Store<'a> {
    File(&'a File),
    Memory(&'a [u8]),
}

/// A range of bytes. As with a slice, `Read` advances the start of the range.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    store: Store<'a>,
    start: u64,
    len: u64,
}

impl<'a> Region<'a> {
    /// Returns the first `len` bytes of `file`.
    pub fn of_file(file: &'a File, len: u64) -> Self {
        Self {
            store: Store::File(file),
            start: 0,
            len,
        }
    }

    pub fn of_bytes(bytes: &'a [u8]) -> Self {
        Self {
            store: Store::Memory(bytes),
            start: 0,
            len: bytes.len() as u64,
        }
    }

    pub fn len(self) -> u64 {
        self.len
    }

    pub fn slice(self, offset: u64, len: u64) -> io::Result<Self> {
        if offset.checked_add(len).is_none_or(|end| end > self.len) {
            return Err(damaged(format!(
                "truncated: {len} bytes are expected at offset {offset}, but the data ends at {}",
                self.len
            )));
        }
        Ok(Self {
            store: self.store,
            start: self.start + offset,
            len,
        })
    }

    pub fn after(self, offset: u64) -> io::Result<Self> {
        self.slice(offset, self.len.saturating_sub(offset))
    }

    /// Returns the first `most` bytes, or all the bytes if the region is shorter.
    pub fn head(self, most: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.len.min(most as u64) as usize];
        { self }.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Returns the text before the first NUL. Only names are read this way, so 256 bytes are
    /// enough.
    pub fn string(self) -> io::Result<String> {
        let bytes = self.head(256)?;
        let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(String::from_utf8_lossy(text).into_owned())
    }

    /// Returns the little-endian integer at `offset`. Its `size` is at most 8 bytes.
    pub fn integer(self, offset: u64, size: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.slice(offset, size as u64)?
            .read_exact(&mut bytes[..size])?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// Returns the region in the form that the `object` crate reads.
    pub fn tables(self) -> Tables<'a> {
        Tables(ReadCache::new(Cursor {
            region: self,
            position: 0,
        }))
    }
}

impl Read for Region<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.len.min(buffer.len() as u64) as usize;
        let buffer = &mut buffer[..wanted];
        let read = match self.store {
            Store::File(file) => file.read_at(buffer, self.start)?,
            Store::Memory(bytes) => Read::read(&mut &bytes[self.start as usize..], buffer)?,
        };
        *self = self.after(read as u64)?;
        Ok(read)
    }
}

struct Cursor<'a> {
    region: Region<'a>,
    position: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.region.after(self.position)?.read(buffer)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Cursor<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::End(delta) => self.region.len.saturating_add_signed(delta),
            SeekFrom::Current(delta) => self.position.saturating_add_signed(delta),
        };
        Ok(self.position)
    }
}

/// A `ReadCache` that refuses to load more than `TABLE_LIMIT` at once.
pub struct Tables<'a>(ReadCache<Cursor<'a>>);

impl<'a> ReadRef<'a> for &'a Tables<'_> {
    fn len(self) -> Result<u64, ()> {
        self.0.len()
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'a [u8], ()> {
        if size > TABLE_LIMIT {
            return Err(());
        }
        self.0.read_bytes_at(offset, size)
    }

    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'a [u8], ()> {
        self.0.read_bytes_at_until(range, delimiter)
    }
}

impl rawzip::ReaderAt for Region<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.after(offset.min(self.len))?.read(buffer)
    }
}
